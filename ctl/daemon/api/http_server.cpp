#include "ctl/daemon/api/http_server.h"

#include <fcntl.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <nlohmann/json.hpp>

#include "plant/coding/json.h"
#include "plant/link/local_socket.h"

namespace penstock::ctl {
namespace {

/// A request on TCP has this long to arrive, and as long again for each further 10 MiB.
constexpr Duration kTimeToAsk = std::chrono::seconds{10};
constexpr std::size_t kBytesInThatTime = 10 << 20;

/// A page may use nothing but this server, and no other site's page may use it.
constexpr auto kHeadersForBrowsers = std::to_array<std::pair<const char*, const char*>>(
    {{"Content-Security-Policy",
      "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
     {"Cross-Origin-Resource-Policy", "same-origin"},
     {"X-Content-Type-Options", "nosniff"},
     {"Cache-Control", "no-store"}});

/// A request whose body is still arriving. libmicrohttpd holds it between calls.
struct Upload {
  Request request;
  bool too_large = false;
};

std::string decoded(std::string_view encoded) {
  std::string text{encoded};
  text.resize(MHD_http_unescape(text.data()));
  return text;
}

// Decoding the whole path first would let a name's own '/' or NUL change what it names.
std::size_t leave_encoded(void* /*context*/, MHD_Connection* /*connection*/, char* text) {
  return std::strlen(text);
}

std::vector<std::string> segments_of(std::string_view path) {
  std::vector<std::string> segments;
  while (path.starts_with('/')) {
    path.remove_prefix(1);
    const std::string_view segment = path.substr(0, path.find('/'));
    segments.push_back(decoded(segment));
    path.remove_prefix(segment.size());
  }
  return segments;
}

MHD_Result add_to_query(void* request, MHD_ValueKind /*kind*/, const char* key, const char* value) {
  static_cast<Request*>(request)->query[decoded(key)] = decoded(value != nullptr ? value : "");
  return MHD_YES;
}

std::string_view header_of(MHD_Connection* connection, const char* name) {
  const char* value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
  return value != nullptr ? value : "";
}

int socket_of(MHD_Connection* connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

std::string origin_of(MHD_Connection* connection) {
  sockaddr_in peer{};
  socklen_t size = sizeof peer;
  getpeername(socket_of(connection), reinterpret_cast<sockaddr*>(&peer), &size);
  if (peer.sin_family == AF_INET) return to_string(Ipv4{ntohl(peer.sin_addr.s_addr)});
  ucred process{};
  size = sizeof process;
  getsockopt(socket_of(connection), SOL_SOCKET, SO_PEERCRED, &process, &size);
  return fmt::format("uid {}", process.uid);
}

std::size_t limit_for(std::string_view path) {
  return path == kImportPath  ? kMaxImportBody
         : path == kPlantPath ? kMaxPlantBody
                              : kMaxRequestBody;
}

Outcome<Response> too_large(std::size_t limit) {
  return refuse(Refusal::Kind::kTooLarge,
                fmt::format("the request is over the limit of {} bytes", limit));
}

MHD_Result respond(MHD_Connection* connection, Outcome<Response> outcome) {
  const unsigned status = outcome ? MHD_HTTP_OK : static_cast<unsigned>(outcome.error().kind);
  std::string body = outcome ? std::move(outcome->body)
                             : plant::json_text({{"error", outcome.error().message}}) + '\n';
  const std::unique_ptr<MHD_Response, void (*)(MHD_Response*)> response{
      MHD_create_response_from_buffer(body.size(), body.data(), MHD_RESPMEM_MUST_COPY),
      MHD_destroy_response};
  if (!response) return MHD_NO;
  MHD_add_response_header(response.get(), "Content-Type",
                          outcome ? outcome->type : Response{}.type);
  for (const auto& [name, value] : kHeadersForBrowsers)
    MHD_add_response_header(response.get(), name, value);
  if (status == MHD_HTTP_UNAUTHORIZED) {
    MHD_add_response_header(response.get(), "WWW-Authenticate", "Bearer");
  }
  return MHD_queue_response(connection, status, response.get());
}

// An exception must not unwind through libmicrohttpd, which is C.
template <typename Function>
auto guarded(Function function) -> decltype(function()) {
  try {
    return function();
  } catch (const std::exception& error) {
    return refuse(Refusal::Kind::kInternal, fmt::format("internal error: {}", error.what()));
  }
}

/// An answer this early leaves the body unread, and closes the connection.
MHD_Result take_head(const HttpServer::Service& service, MHD_Connection* connection,
                     Request& request, std::size_t limit) {
  MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_to_query, &request);
  request.caller.origin = origin_of(connection);
  if (service.gate) {
    const Outcome<> admitted =
        guarded([&] { return service.gate(request, header_of(connection, "Authorization")); });
    if (!admitted) return respond(connection, tl::make_unexpected(admitted.error()));
  }
  const std::size_t length =
      std::strtoull(header_of(connection, "Content-Length").data(), nullptr, 10);
  if (length > limit) return respond(connection, too_large(limit));
  if (service.deadlines)
    service.deadlines->set(socket_of(connection),
                           Clock::now() + kTimeToAsk * (1 + length / kBytesInThatTime));
  return MHD_YES;
}

/// Called once for a request's head, once for each piece of its body, and once at its end.
MHD_Result advance(void* context, MHD_Connection* connection, const char* path, const char* method,
                   const char* /*version*/, const char* piece, std::size_t* size, void** state) {
  const auto& service = *static_cast<const HttpServer::Service*>(context);
  const std::size_t limit = limit_for(path);
  if (*state == nullptr) {
    *state = new Upload{{.method = method, .path = segments_of(path)}};
    return take_head(service, connection, static_cast<Upload*>(*state)->request, limit);
  }
  Upload& upload = *static_cast<Upload*>(*state);
  if (*size != 0) {
    upload.too_large |= upload.request.body.size() + *size > limit;
    if (!upload.too_large) upload.request.body.append(piece, *size);
    *size = 0;
    return MHD_YES;
  }
  if (service.deadlines) service.deadlines->clear(socket_of(connection));
  if (upload.too_large) return respond(connection, too_large(limit));
  return respond(connection, guarded([&]() -> Outcome<Response> {
                   // Again, since a token may have been revoked while the body was on its way.
                   if (service.gate)
                     TRY(service.gate(upload.request, header_of(connection, "Authorization")));
                   return service.handler(upload.request);
                 }));
}

void finish(void* context, MHD_Connection* connection, void** state,
            MHD_RequestTerminationCode why) {
  delete static_cast<Upload*>(std::exchange(*state, nullptr));
  const auto& deadlines = static_cast<const HttpServer::Service*>(context)->deadlines;
  if (deadlines && why == MHD_REQUEST_TERMINATED_COMPLETED_OK)
    deadlines->set(socket_of(connection), Clock::now() + kTimeToAsk);
}

void note_connection(void* context, MHD_Connection* connection, void** /*state*/,
                     MHD_ConnectionNotificationCode what) {
  const auto& deadlines = static_cast<const HttpServer::Service*>(context)->deadlines;
  if (!deadlines) return;
  what == MHD_CONNECTION_NOTIFY_STARTED
      ? deadlines->set(socket_of(connection), Clock::now() + kTimeToAsk)
      : deadlines->clear(socket_of(connection));
}

Result<FileDescriptor> listen_on_tcp(Endpoint where) {
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(where.port),
                            .sin_addr = {htonl(where.address.value)}};
  const int on = 1;
  FileDescriptor listener{socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  // Without SO_REUSEADDR, a restart would wait a minute for the last one's closed connections.
  if (listener && setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
      bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
      listen(listener.get(), SOMAXCONN) == 0) {
    return listener;
  }
  return fail("[api] cannot listen at {}: {}", to_string(where), errno_text());
}

}  // namespace

Result<std::unique_ptr<HttpServer>> HttpServer::start(std::filesystem::path socket,
                                                      Handler handler) {
  TRY_ASSIGN(const FileDescriptor listener, plant::listen_at(socket));
  std::unique_ptr<HttpServer> server{new HttpServer{{.handler = std::move(handler)}}};
  server->socket_ = std::move(socket);
  if (server->serve(listener, kLocalLimits)) return server;
  return fail("cannot serve {}: {}", server->socket_.string(), errno_text());
}

Result<std::unique_ptr<HttpServer>> HttpServer::start(Endpoint address, std::optional<Tls> tls,
                                                      Gate gate, Handler handler) {
  TRY_ASSIGN(const FileDescriptor listener, listen_on_tcp(address));
  std::unique_ptr<HttpServer> server{new HttpServer{
      {std::move(handler), std::move(gate), std::move(tls), std::make_unique<RequestDeadlines>()}}};
  if (server->serve(listener, kTcpLimits)) return server;
  if (server->service_.tls) {
    return fail(
        "[api] certificate_file and key_file must hold a certificate and its own key, in PEM and "
        "with no password");
  }
  return fail("cannot serve {}: {}", to_string(address), errno_text());
}

HttpServer::~HttpServer() {
  if (!socket_.empty()) unlink(socket_.c_str());
  if (daemon_ != nullptr) MHD_stop_daemon(daemon_);
}

bool HttpServer::serve(const FileDescriptor& listener, ConnectionLimits limits) {
  std::array<MHD_OptionItem, 4> tls{};  // which ends the list at once
  if (service_.tls) {
    tls = {
        {{MHD_OPTION_HTTPS_MEM_CERT, 0, service_.tls->certificate.data()},
         {MHD_OPTION_HTTPS_MEM_KEY, 0, service_.tls->key.data()},
         {MHD_OPTION_HTTPS_PRIORITIES, 0, const_cast<char*>("NORMAL:-VERS-TLS1.0:-VERS-TLS1.1")}}};
  }
  // clang-format off
  daemon_ = MHD_start_daemon(
      MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC |
          (service_.tls ? MHD_USE_TLS : MHD_NO_FLAG),
      /*port=*/0, nullptr, nullptr, advance, &service_,
      MHD_OPTION_LISTEN_SOCKET, fcntl(listener.get(), F_DUPFD_CLOEXEC, 0),  // it closes its own
      MHD_OPTION_CONNECTION_LIMIT, limits.most,
      MHD_OPTION_PER_IP_CONNECTION_LIMIT, limits.most_of_one_host,
      MHD_OPTION_CONNECTION_TIMEOUT, limits.idle_seconds,
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, kMaxRequestHead,
      MHD_OPTION_UNESCAPE_CALLBACK, leave_encoded, nullptr,
      MHD_OPTION_NOTIFY_COMPLETED, finish, &service_,
      MHD_OPTION_NOTIFY_CONNECTION, note_connection, &service_,
      MHD_OPTION_ARRAY, tls.data(),
      MHD_OPTION_END);
  // clang-format on
  return daemon_ != nullptr;
}

}  // namespace penstock::ctl

#include "client/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "plant/link/local_socket.h"

namespace penstock::client {
namespace {

constexpr std::size_t kMaxReply = std::size_t{1} << 30;
constexpr int kLongestPollMs = 1000;

using Transfer = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;
using Transfers = std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)>;
using Headers = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

std::size_t append(const char* data, std::size_t /*one*/, std::size_t size, std::string* reply) {
  if (reply->size() + size > kMaxReply) return 0;
  reply->append(data, size);
  return size;
}

void aim_at_host(CURL* curl, const HttpRequest& request) {
  const bool is_secure = request.address.starts_with("https://");
  const std::string url = fmt::format("{}://{}{}", is_secure ? "https" : "http",
                                      without_scheme(request.address), request.path);
  if (const char* authority = secure_getenv("PENSTOCK_CA_FILE");
      authority != nullptr && *authority != '\0') {
    curl_easy_setopt(curl, CURLOPT_CAINFO, authority);
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request.token.c_str());
  curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);  // or a silent name server outlasts the timeout
}

void aim_at_socket(CURL* curl, const plant::SocketName& socket, const HttpRequest& request) {
  curl_easy_setopt(curl, CURLOPT_URL, fmt::format("http://localhost{}", request.path).c_str());
  curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, socket.text().c_str());
}

void prepare(CURL* curl, const HttpRequest& request, const Headers& headers, HttpReply& reply) {
  const long milliseconds = std::chrono::ceil<std::chrono::milliseconds>(request.timeout).count();
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, milliseconds);
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (!request.body.empty()) {
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.c_str());
  }
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply.body);
}

/// `curl_easy_perform`, but another thread can cut it short.
CURLcode perform(CURL* curl, const std::stop_token& stop) {
  const Transfers owner{curl_multi_init(), curl_multi_cleanup};
  CURLM* multi = owner.get();
  if (curl_multi_add_handle(multi, curl) != CURLM_OK) return CURLE_FAILED_INIT;
  const std::stop_callback wake{stop, [multi] { curl_multi_wakeup(multi); }};
  int left = 0;
  while (curl_multi_perform(multi, &left) == CURLM_OK && left != 0 && !stop.stop_requested()) {
    curl_multi_poll(multi, nullptr, 0, kLongestPollMs, nullptr);
  }
  const CURLMsg* done = curl_multi_info_read(multi, &left);
  const CURLcode outcome = done != nullptr ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
  curl_multi_remove_handle(multi, curl);
  return outcome;
}

Failure unreachable(CURL* curl, const std::string& address) {
  if (is_tcp_address(address)) {
    long error = 0;
    curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &error);
    return fail("cannot reach penstockd at {}: {}", address,
                std::generic_category().message(static_cast<int>(error)));
  }
  // Here libcurl does not keep the system's reason.
  const auto retry = plant::connect_to(address);
  return fail("cannot reach penstockd at {}; start it, or name its socket in PENSTOCK_SOCKET",
              retry ? address : retry.error().message);
}

Failure failure_of(CURL* curl, CURLcode outcome, const HttpRequest& request) {
  switch (outcome) {
    case CURLE_OPERATION_TIMEDOUT:
      return fail("timed out: no answer from penstockd at {} within {}{}", request.address,
                  format_duration(request.timeout),
                  request.method == "GET" ? "" : "; the change may still be made");
    case CURLE_COULDNT_CONNECT: return unreachable(curl, request.address);
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_URL_MALFORMAT:
      return fail("cannot reach penstockd at {}: there is no such host and port", request.address);
    case CURLE_PEER_FAILED_VERIFICATION:
      return fail(
          "the certificate of penstockd at {} is not for that name, or not from an authority "
          "that is trusted; name that in PENSTOCK_CA_FILE",
          request.address);
    case CURLE_SSL_CACERT_BADFILE:
      return fail("PENSTOCK_CA_FILE names no file of certificates that can be read");
    case CURLE_SSL_CONNECT_ERROR:
      return fail("cannot speak TLS with {}; does it have a certificate_file?", request.address);
    default:
      const bool is_plain_tcp =
          is_tcp_address(request.address) && !request.address.starts_with("https://");
      return fail("lost penstockd at {}: {}{}", request.address, curl_easy_strerror(outcome),
                  is_plain_tcp ? "; if it speaks TLS, begin the address with https://" : "");
  }
}

}  // namespace

std::string_view without_scheme(std::string_view address) {
  for (const std::string_view scheme : {"https://", "http://"}) {
    if (address.starts_with(scheme)) return address.substr(scheme.size());
  }
  return address;
}

bool is_tcp_address(std::string_view address) {
  address = without_scheme(address);
  const std::size_t colon = address.rfind(':');
  if (colon == std::string_view::npos || colon == 0 || colon + 1 == address.size()) return false;
  const auto is_of_host = [](unsigned char each) {
    return std::isalnum(each) != 0 || each == '.' || each == '-' || each == '_';
  };
  return std::ranges::all_of(address.substr(0, colon), is_of_host) &&
         address.find_first_not_of("0123456789", colon + 1) == std::string_view::npos;
}

Result<HttpReply> exchange(const HttpRequest& request, const std::stop_token& stop) {
  const Transfer owner{curl_easy_init(), curl_easy_cleanup};
  const Headers headers{curl_slist_append(nullptr, "Content-Type: application/json"),
                        curl_slist_free_all};
  CURL* curl = owner.get();
  if (curl == nullptr) return fail("cannot start libcurl");

  plant::SocketName socket;
  if (is_tcp_address(request.address)) {
    aim_at_host(curl, request);
  } else {
    TRY_ASSIGN(socket, plant::SocketName::of(request.address));
    aim_at_socket(curl, socket, request);
  }
  HttpReply reply;
  prepare(curl, request, headers, reply);
  if (const CURLcode outcome = perform(curl, stop); outcome != CURLE_OK) {
    return failure_of(curl, outcome, request);
  }
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  return reply;
}

}  // namespace penstock::client

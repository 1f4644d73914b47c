#include "plant/server.h"

#include <poll.h>
#include <sys/socket.h>

#include <tuple>

#include "plant/codec.h"
#include "plant/connection.h"
#include "plant/local_socket.h"

namespace penstock::plant {
namespace {

using Kind = Message::Kind;

/// The longest that a client may take to send its request, and again to take the reply.
constexpr Duration kTransferTime = std::chrono::seconds{10};

Result<std::string> perform(const Message& request, Service& service) {
  if (request.version != kProtocolVersion) {
    return fail("the data plane speaks version {} of its protocol, not {}", kProtocolVersion,
                request.version);
  }
  switch (request.kind) {
    case Kind::kHello: return "";
    case Kind::kReport: return serialize(service.report());
    case Kind::kApply: {
      TRY_ASSIGN(const auto change, deserialize<Change>(request.body));
      TRY(service.apply(change));
      return "";
    }
    case Kind::kReconcile: {
      TRY_ASSIGN(const auto plant, deserialize<Plant>(request.body));
      TRY(service.reconcile(plant));
      return "";
    }
    default: return fail("message kind {} is not a request", static_cast<unsigned>(request.kind));
  }
}

void answer(Connection connection, Service& service) {
  const Result<Message> request = connection.receive();
  // A client that gave up waiting has told its user that nothing changed.
  if (connection.abandoned()) return;
  Result<std::string> outcome =
      request.and_then([&](const Message& message) { return perform(message, service); });
  connection.set_deadline(Clock::now() + kTransferTime);
  // A client that misses its reply reconciles.
  std::ignore = connection.send(outcome ? Message{Kind::kDone, std::move(*outcome)}
                                        : Message{Kind::kRefused, outcome.error().message});
}

}  // namespace

Result<Server> Server::open(const std::filesystem::path& socket) {
  TRY_ASSIGN(FileDescriptor listener, listen_at(socket));
  return Server{std::move(listener)};
}

void Server::serve(Service& service, int stop) {
  // `stop` is the one awaited, so that it wins over a queue of clients.
  while (!await(stop, POLLIN, {.cancel = listener_.get()})) {
    FileDescriptor socket{accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
    if (socket) answer({std::move(socket), {Clock::now() + kTransferTime, stop}}, service);
  }
}

}  // namespace penstock::plant

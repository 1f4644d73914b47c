#include "plant/link/server.h"

#include <poll.h>
#include <sys/socket.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <tuple>

#include "plant/coding/codec.h"
#include "plant/coding/lines.h"
#include "plant/link/connection.h"
#include "plant/link/local_socket.h"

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
    case Kind::kInspect: {
      TRY_ASSIGN(const auto inquiry, deserialize<Inquiry>(request.body));
      return serialize(service.inspect(inquiry));
    }
    case Kind::kCapture: {
      TRY_ASSIGN(const auto order, deserialize<CaptureOrder>(request.body));
      return service.capture(order);
    }
    case Kind::kApply: {
      TRY_ASSIGN(const auto change, change_from_lines(request.body));
      TRY(service.apply(change));
      return "";
    }
    case Kind::kReconcile: {
      TRY_ASSIGN(const auto plant, plant_from_lines(request.body));
      TRY(service.reconcile(plant));
      return "";
    }
    default: return fail("message kind {} is not a request", static_cast<unsigned>(request.kind));
  }
}

struct Call {
  Connection connection;
  Result<Message> request;

  [[nodiscard]] bool can_jump_the_queue() const {
    return !request || request->kind == Kind::kHello || request->kind == Kind::kInspect ||
           request->kind == Kind::kCapture;
  }
};

void answer(Call call, Service& service) {
  auto& [connection, request] = call;
  // A client that gave up waiting has told its user that nothing changed.
  if (connection.abandoned()) return;
  Result<std::string> outcome =
      request.and_then([&](const Message& message) { return perform(message, service); });
  connection.set_deadline(Clock::now() + kTransferTime);
  // A client that misses its reply reconciles.
  std::ignore = connection.send(outcome ? Message{Kind::kDone, std::move(*outcome)}
                                        : Message{Kind::kRefused, outcome.error().message});
}

/// Answers calls in their order, on a thread of its own.
class CallQueue {
 public:
  explicit CallQueue(Service& service)
      : thread_{[this, &service](const std::stop_token& stop) { run(service, stop); }} {}

  void add(Call call) {
    const std::scoped_lock lock{mutex_};
    // Behind a change that hangs, they would use up the descriptors.
    std::erase_if(calls_, [](const Call& each) { return each.connection.abandoned(); });
    calls_.push_back(std::move(call));
    arrival_.notify_one();
  }

 private:
  void run(Service& service, const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    while (arrival_.wait(lock, stop, [&] { return !calls_.empty(); }) && !stop.stop_requested()) {
      Call call = std::move(calls_.front());
      calls_.pop_front();
      lock.unlock();
      answer(std::move(call), service);
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any arrival_;
  std::deque<Call> calls_;
  std::jthread thread_;
};

}  // namespace

Result<Server> Server::open(const std::filesystem::path& socket) {
  TRY_ASSIGN(FileDescriptor listener, listen_at(socket));
  return Server{std::move(listener)};
}

void Server::serve(Service& service, int stop) {
  CallQueue changes{service};
  // `stop` is the one awaited, so that it wins over a queue of clients.
  while (!await(stop, POLLIN, {.cancel = listener_.get()})) {
    FileDescriptor socket{accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
    if (!socket) continue;
    Call call{{std::move(socket), {Clock::now() + kTransferTime, stop}}};
    call.request = call.connection.receive();
    call.can_jump_the_queue() ? answer(std::move(call), service) : changes.add(std::move(call));
  }
}

}  // namespace penstock::plant

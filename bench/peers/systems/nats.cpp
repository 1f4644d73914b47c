// Core NATS, with a subject for each symbol and no JetStream. Nothing limits what may be pending,
// in the server or the client. The library batches what is published, unless it is urgent.
//
// One thread of the library's calls all readers: a thread for each subject would lose the order
// between subjects. The library's threads cannot be made to spin.
#include <fmt/core.h>
#include <nats/nats.h>

#include <future>
#include <stdexcept>
#include <vector>

#include "bench/peers/process.h"
#include "bench/peers/system.h"

namespace penstock::peers {
namespace {

constexpr int kNatsBuffer = 256 << 10;

void check(natsStatus status) {
  if (status != NATS_OK) throw std::runtime_error{natsStatus_GetText(status)};
}

using NatsConnection = std::unique_ptr<natsConnection, decltype(&natsConnection_Destroy)>;

NatsConnection connect_to_nats(std::uint16_t port, const Tuning& tuning) {
  natsOptions* options = nullptr;
  check(natsOptions_Create(&options));
  const std::shared_ptr<natsOptions> owner{options, natsOptions_Destroy};
  check(natsOptions_SetURL(options, fmt::format("nats://127.0.0.1:{}", port).c_str()));
  check(natsOptions_SetAllowReconnect(options, false));
  check(natsOptions_SetIOBufSize(options, kNatsBuffer));
  check(natsOptions_UseGlobalMessageDelivery(options, true));
  check(natsOptions_SetSendAsap(options, tuning.is_urgent));
  natsConnection* connection = nullptr;
  check(natsConnection_Connect(&connection, options));
  return {connection, natsConnection_Destroy};
}

class NatsPublisher final : public Publisher {
 public:
  explicit NatsPublisher(NatsConnection connection) : connection_{std::move(connection)} {}

  void publish(Bytes message) override {
    check(natsConnection_Publish(connection_.get(), symbol_of(message).data(), message.data(),
                                 static_cast<int>(message.size())));
  }

 private:
  NatsConnection connection_;
};

class NatsSubscription final : public Subscription {
 public:
  NatsSubscription(NatsConnection connection, Reader& reader)
      : connection_{std::move(connection)}, reader_{reader} {}
  NatsSubscription(const NatsSubscription&) = delete;
  NatsSubscription& operator=(const NatsSubscription&) = delete;

  /// Subjects complete in turn on the delivering thread, which after the last has left the reader.
  ~NatsSubscription() override {
    std::promise<void> done;
    const auto complete = [](void* promise) {
      static_cast<std::promise<void>*>(promise)->set_value();
    };
    const bool will_complete =
        !subjects_.empty() &&
        natsSubscription_SetOnCompleteCB(subjects_.back(), complete, &done) == NATS_OK;
    for (natsSubscription* subject : subjects_) natsSubscription_Destroy(subject);
    if (will_complete) done.get_future().wait();
  }

  void add(std::span<const Symbol> symbols) {
    subjects_.reserve(symbols.size());
    for (const Symbol& symbol : symbols) {
      natsSubscription* subject = nullptr;
      check(natsConnection_Subscribe(&subject, connection_.get(), symbol.letters.data(), deliver,
                                     &reader_));
      check(natsSubscription_SetPendingLimits(subjects_.emplace_back(subject), -1, -1));
    }
    check(natsConnection_Flush(connection_.get()));
  }

 private:
  static void deliver(natsConnection* /*connection*/, natsSubscription* /*subject*/,
                      natsMsg* message, void* closure) {
    Reader& reader = *static_cast<Reader*>(closure);
    try {
      reader.take({reinterpret_cast<const std::byte*>(natsMsg_GetData(message)),
                   static_cast<std::size_t>(natsMsg_GetDataLength(message))});
    } catch (const std::exception& error) {
      reader.fail(error.what());
    }
    natsMsg_Destroy(message);
  }

  NatsConnection connection_;
  Reader& reader_;
  std::vector<natsSubscription*> subjects_;
};

class Nats final : public System {
 public:
  Nats() {
    server_.wait_until([this] { return is_listening(port_); });
    check(nats_SetMessageDeliveryPoolSize(1));
  }

  std::unique_ptr<Subscription> subscribe(std::span<const Symbol> symbols, const Tuning& /*tuning*/,
                                          Reader& reader) override {
    auto subscription = std::make_unique<NatsSubscription>(connect_to_nats(port_, {}), reader);
    subscription->add(symbols);
    return subscription;
  }

  std::unique_ptr<Publisher> open_publisher(const Tuning& tuning) override {
    return std::make_unique<NatsPublisher>(connect_to_nats(port_, tuning));
  }

 private:
  [[nodiscard]] std::string write_settings() const {
    return folder_.write(
        "nats.conf",
        fmt::format("listen: 127.0.0.1:{}\nmax_payload: 8MB\nmax_pending: 1GB\n", port_));
  }

  ScratchFolder folder_;
  std::uint16_t port_ = free_port();
  Process server_{{"nats-server", "--config", write_settings()}, folder_};
};

}  // namespace

std::unique_ptr<System> start_nats() { return std::make_unique<Nats>(); }

}  // namespace penstock::peers

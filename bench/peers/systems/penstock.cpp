// penstockd with no configuration, through the public C API. Each size of message has a schema and
// a channel, and a subscriber's filter lists its symbols.
#include <fmt/core.h>

#include <penstock.hpp>
#include <set>

#include "bench/peers/process.h"
#include "bench/peers/system.h"
#include "bench/peers/systems/polling.h"

namespace penstock::peers {
namespace {

void check(penstock_status status) {
  if (status < 0) throw std::runtime_error{penstock_error()};
}

/// The description of a message, whose size is not known until the benchmark runs.
struct MessageType {
  explicit MessageType(std::size_t size)
      : name{fmt::format("Message{}", size)}, body_size{size - kBodyOffset} {}
  MessageType(const MessageType&) = delete;
  MessageType& operator=(const MessageType&) = delete;

  [[nodiscard]] std::string idl() const {
    return fmt::format("struct {} {{ @key char symbol[8]; uint32 number; octet body[{}]; }};", name,
                       body_size);
  }

  std::string name;
  std::size_t body_size;
  penstock_type body{.version = PENSTOCK_TABLES_VERSION,
                     .kind = PENSTOCK_KIND_ARRAY,
                     .element = &type_of<std::uint8_t>(),
                     .count = body_size};
  std::array<penstock_field, 3> fields{
      {{.name = "symbol", .type = &type_of<decltype(Symbol::letters)>()},
       {.name = "number", .type = &type_of<std::uint32_t>(), .offset = kNumberOffset},
       {.name = "body", .type = &body, .offset = kBodyOffset}}};
  penstock_type whole{.version = PENSTOCK_TABLES_VERSION,
                      .kind = PENSTOCK_KIND_STRUCT,
                      .size = kBodyOffset + body_size,
                      .name = name.c_str(),
                      .fields = fields.data(),
                      .field_count = fields.size()};
};

std::string filter_for(std::span<const Symbol> symbols) {
  std::string filter = "symbol in (";
  for (const Symbol& symbol : symbols) filter += fmt::format("'{}',", symbol.text());
  filter.back() = ')';
  return filter;
}

class PenstockPublisher final : public Publisher {
 public:
  explicit PenstockPublisher(penstock_publisher* handle) : handle_{handle} {}
  PenstockPublisher(const PenstockPublisher&) = delete;
  PenstockPublisher& operator=(const PenstockPublisher&) = delete;
  ~PenstockPublisher() override { penstock_publisher_close(handle_); }

  void publish(Bytes message) override { check(penstock_publish(handle_, message.data())); }

 private:
  penstock_publisher* handle_;
};

class Penstock final : public System {
 public:
  explicit Penstock(const std::filesystem::path& programs)
      : penctl_{programs / "penctl"},
        daemon_{{programs / "penstockd", "--state-dir", folder_.path()}, folder_} {
    daemon_.wait_until([this] { return is_ready(); });
  }

  std::unique_ptr<Subscription> subscribe(std::span<const Symbol> symbols, const Tuning& tuning,
                                          Reader& reader) override {
    const MessageType type{tuning.message_size};
    const std::string channel = channel_for(type);
    const std::string filter = filter_for(symbols);
    const penstock_subscription wanted{sizeof wanted, channel.c_str(), filter.c_str()};
    penstock_subscriber* opened = nullptr;
    check(penstock_subscribe(&appliance_, &wanted, &type.whole, &opened));
    const std::shared_ptr<penstock_subscriber> handle{opened, penstock_subscriber_close};
    const std::size_t size = tuning.message_size;
    return poll_on_thread(tuning, reader, [handle, size, &reader](std::chrono::milliseconds wait) {
      const penstock_delivery* next = nullptr;
      check(penstock_poll(handle.get(), wait.count(), &next));
      if (next == nullptr) return false;
      if (next->kind != PENSTOCK_EVENT) throw std::runtime_error{next->message};
      reader.take({static_cast<const std::byte*>(next->event), size});
      return true;
    });
  }

  std::unique_ptr<Publisher> open_publisher(const Tuning& tuning) override {
    const MessageType type{tuning.message_size};
    penstock_publisher* opened = nullptr;
    check(penstock_publisher_open(&appliance_, channel_for(type).c_str(), &type.whole, &opened));
    return std::make_unique<PenstockPublisher>(opened);
  }

 private:
  void run_penctl(std::vector<std::string> words) {
    words.insert(words.begin(), {penctl_, "--socket", socket_});
    Process{std::move(words), folder_}.finish();
  }

  bool is_ready() {
    try {
      run_penctl({"status"});
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  }

  std::string channel_for(const MessageType& type) {
    std::string channel = fmt::format("body{}", type.body_size);
    if (channels_.insert(channel).second) {
      run_penctl({"schema", "add", folder_.write(channel + ".idl", type.idl())});
      run_penctl({"channel", "add", channel, "--schema", type.name});
    }
    return channel;
  }

  ScratchFolder folder_;
  std::string penctl_;
  std::string socket_ = folder_.path() / "ctl.sock";
  penstock_appliance appliance_{sizeof(penstock_appliance), socket_.c_str()};
  Process daemon_;
  std::set<std::string> channels_;
};

}  // namespace

std::unique_ptr<System> start_penstock(const std::filesystem::path& programs) {
  return std::make_unique<Penstock>(programs);
}

}  // namespace penstock::peers

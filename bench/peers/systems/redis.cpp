// Redis's publish and subscribe, with a channel for each symbol, no persistence and no limit on a
// subscriber's buffer. A publisher turns replies off, formats its commands without printf, and
// pipelines them unless they are urgent.
#include <fmt/core.h>
#include <hiredis/hiredis.h>
#include <sys/socket.h>

#include <cerrno>
#include <stdexcept>
#include <vector>

#include "bench/peers/process.h"
#include "bench/peers/system.h"
#include "bench/peers/systems/polling.h"

namespace penstock::peers {
namespace {

constexpr std::size_t kPipelineBytes = 64 << 10;
/// hiredis moves all that is unread after each kilobyte, so larger reads are slower.
constexpr std::size_t kRedisRead = 16 << 10;

class RedisConnection {
 public:
  using Reply = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

  explicit RedisConnection(std::uint16_t port)
      : context_{redisConnect("127.0.0.1", port), redisFree} {
    check(context_->err);
    context_->reader->maxbuf = 0;  // keeps its buffer
  }

  void send(std::string_view commands) const {
    while (!commands.empty()) {
      const ssize_t sent = ::send(context_->fd, commands.data(), commands.size(), MSG_NOSIGNAL);
      if (sent < 0) throw std::runtime_error{"cannot send to Redis"};
      commands.remove_prefix(sent);
    }
  }

  void limit_waits(std::chrono::microseconds wait) const {
    check(redisSetTimeout(context_.get(), {.tv_usec = wait.count()}));
  }

  /// Null if no whole reply has come.
  Reply receive(std::span<char> room, bool waits) const {
    if (Reply reply = parse()) return reply;
    const ssize_t size = recv(context_->fd, room.data(), room.size(), waits ? 0 : MSG_DONTWAIT);
    if (size > 0) {
      check(redisReaderFeed(context_->reader, room.data(), size));
    } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
      throw std::runtime_error{"Redis has closed the connection"};
    }
    return parse();
  }

 private:
  void check(int status) const {
    if (status != REDIS_OK) throw std::runtime_error{context_->errstr};
  }

  [[nodiscard]] Reply parse() const {
    void* reply = nullptr;
    check(redisGetReplyFromReader(context_.get(), &reply));
    return {static_cast<redisReply*>(reply), freeReplyObject};
  }

  std::unique_ptr<redisContext, decltype(&redisFree)> context_;
};

class RedisPublisher final : public Publisher {
 public:
  RedisPublisher(std::uint16_t port, const Tuning& tuning)
      : connection_{port},
        batch_{tuning.is_urgent ? 0 : kPipelineBytes},
        before_symbol_{fmt::format("*3\r\n$7\r\nPUBLISH\r\n${}\r\n", Symbol::kLength)},
        before_message_{fmt::format("\r\n${}\r\n", tuning.message_size)} {
    connection_.send("CLIENT REPLY OFF\r\n");
  }

  void publish(Bytes message) override {
    pipeline_.append(before_symbol_).append(symbol_of(message));
    pipeline_.append(before_message_).append(text_of(message)).append("\r\n");
    if (pipeline_.size() >= batch_) pause();
  }

  void pause() override {
    connection_.send(pipeline_);
    pipeline_.clear();
  }

 private:
  RedisConnection connection_;
  std::size_t batch_;
  std::string before_symbol_;
  std::string before_message_;
  std::string pipeline_;
};

class Redis final : public System {
 public:
  Redis() {
    server_.wait_until([this] { return is_listening(port_); });
  }

  std::unique_ptr<Subscription> subscribe(std::span<const Symbol> symbols, const Tuning& tuning,
                                          Reader& reader) override {
    RedisConnection connection{port_};
    std::vector<char> room(std::max(kRedisRead, tuning.message_size));
    std::string command = fmt::format("*{}\r\n$9\r\nSUBSCRIBE\r\n", symbols.size() + 1);
    for (const Symbol& symbol : symbols) {
      command += fmt::format("${}\r\n{}\r\n", Symbol::kLength, symbol.text());
    }
    connection.send(command);
    for (std::size_t confirmed = 0; confirmed < symbols.size();) {
      confirmed += connection.receive(room, true) ? 1 : 0;
    }
    connection.limit_waits(kLongestWait);
    auto receive = [connection = std::move(connection), room = std::move(room),
                    &reader](std::chrono::milliseconds wait) mutable {
      const RedisConnection::Reply reply = connection.receive(room, wait.count() != 0);
      if (!reply) return false;
      if (reply->elements != 3) throw std::runtime_error{"Redis has sent what is not a message"};
      reader.take(bytes_of(std::string_view{reply->element[2]->str, reply->element[2]->len}));
      return true;
    };
    return poll_on_thread(tuning, reader, std::move(receive));
  }

  std::unique_ptr<Publisher> open_publisher(const Tuning& tuning) override {
    return std::make_unique<RedisPublisher>(port_, tuning);
  }

 private:
  [[nodiscard]] std::string write_settings() const {
    return folder_.write("redis.conf", fmt::format("bind 127.0.0.1\nport {}\nsave \"\"\n"
                                                   "appendonly no\nlatency-tracking no\n"
                                                   "client-output-buffer-limit pubsub 0 0 0\n",
                                                   port_));
  }

  ScratchFolder folder_;
  std::uint16_t port_ = free_port();
  Process server_{{"redis-server", write_settings()}, folder_};
};

}  // namespace

std::unique_ptr<System> start_redis() { return std::make_unique<Redis>(); }

}  // namespace penstock::peers

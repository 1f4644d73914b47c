#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "client/os/datagram_socket.h"
#include "client/os/doorbell.h"
#include "wire/native/intake.h"
#include "wire/native/receiver.h"

namespace penstock::client {

/// A subscriber's end of a direct channel: it takes publishers' sessions as the appliance would. A
/// thread of its own answers them, so that a program which is busy holds no publisher up. What the
/// program has no room left for becomes a gap.
class DirectLine final : private wire::native::Intake::Sink {
 public:
  static constexpr std::size_t kMaxBacklog = std::size_t{64} << 20;

  /// `on_news` is called on that thread, when something has come while nothing was waiting.
  static Result<std::unique_ptr<DirectLine>> open(std::string_view channel, Ipv4 address,
                                                  std::function<void()> on_news);
  ~DirectLine() { thread_ = {}; }

  [[nodiscard]] Endpoint endpoint() const { return socket_.endpoint(); }
  [[nodiscard]] bool has_news() const;

  /// Passes on all that has come, numbered in the order in which it did.
  void drain_into(wire::native::Receiver::Sink& sink);
  /// Tells the program, in its place among the events, that publishers may have passed it over.
  /// Says nothing if nothing has come since it last did.
  void note_lapse();

 private:
  struct Entry {
    enum class Kind : std::uint8_t { kDescription, kEvent, kMissed, kDoubt, kLapse };

    Kind kind = Kind::kEvent;
    FormatId format{};
    std::uint64_t size = 0;  ///< or how many were missed
  };

  struct Backlog {
    std::vector<Entry> entries;
    std::vector<std::byte> bytes;
  };

  DirectLine(std::string_view channel, DatagramSocket socket, Doorbell doorbell,
             std::function<void()> on_news);

  void serve(const std::stop_token& stop);
  void answer(const Burst& burst, std::size_t count);
  void add(Entry::Kind kind, FormatId format, Bytes bytes);
  void add_missed(std::uint64_t count);

  void note_untaken(std::uint64_t count) override { add_missed(count); }
  wire::native::Intake::Verdict verdict_on(FormatId format) override;
  void submit(FormatId format, Bytes description) override;
  std::size_t events(FormatId format, std::span<const Bytes> events) override;
  bool other_record(const wire::native::Record& record) override;
  void fragment(wire::native::Intake::Seat /*seat*/, Bytes /*bytes*/) override {}
  bool large_event(wire::native::Intake::Seat seat,
                   const wire::native::EventLog::Entry& entry) override;
  void abandon_large_event(wire::native::Intake::Seat /*seat*/) override {}

  DatagramSocket socket_;
  Doorbell doorbell_;
  std::function<void()> on_news_;
  wire::native::EventLog log_{4 * kMaxEventSize};  ///< only to put large events together in
  wire::native::Intake intake_;
  std::map<FormatId, std::string> verdicts_;  ///< why each is refused, or empty

  mutable std::mutex mutex_;
  Backlog waiting_;
  bool is_lapse_latest_ = false;

  // The program's own.
  Backlog taken_;
  std::uint64_t next_number_ = 1;

  std::jthread thread_;
};

}  // namespace penstock::client

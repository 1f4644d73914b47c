#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "base/result.h"
#include "wire/sequencer.h"

namespace penstock::penctl {

/// The end of a feed inside penctl. It puts datagrams in order with the workers' own sequencer, and
/// tells of gaps and changes of session on standard error. A subclass says what becomes of events.
class Consumer : private wire::Sequencer::Sink {
 public:
  using Settings = wire::Sequencer::Settings;

  explicit Consumer(Settings settings);
  virtual ~Consumer() = default;

  void accept(Bytes datagram, unsigned line, Instant now);

  /// Notes an end-of-session packet that is about to be accepted, so that the end which it brings
  /// can be told from a mere change of session.
  void expect_end(const wire::Packet& packet) { expected_end_ = {packet.session, packet.first}; }

  /// Gives up the gaps that are due by `now`, or with `kNever` all of them.
  void poll(Instant now);

  /// Takes events that are in order. Those of a file with no packets come here directly.
  virtual void take(wire::Sequence first, std::span<const Bytes> events) = 0;

  /// Passes on what is buffered. Returns the first failure that there has been.
  virtual Result<> flush() = 0;

  /// Whether more input is pointless, after a failure or at a limit.
  [[nodiscard]] virtual bool is_done() const = 0;

  /// Tells how many events were left out, and why, if any were.
  void tell_totals() const;

 protected:
  /// The time of the datagram or the timeout that is being handled.
  [[nodiscard]] Instant now() const { return now_; }

  void tell_malformed(wire::Sequence number, Bytes event);
  void tell(std::string_view text);

 private:
  virtual void session_began(const wire::SessionName& name, wire::Sequence first) = 0;
  virtual void skipped(std::uint64_t /*count*/) {}
  virtual void session_ended(bool /*by_packet*/) {}

  void begin_session(const wire::SessionName& name, wire::Sequence first) final;
  void events(wire::Sequence first, std::span<const Bytes> events,
              wire::Sequencer::Origin origin) final;
  void gap(wire::Sequence first, std::uint64_t count) final;
  void end_session() final;

  wire::Sequencer sequencer_;
  Instant now_;
  std::optional<wire::SessionName> session_;
  wire::Sequence next_{};
  std::pair<wire::SessionName, wire::Sequence> expected_end_{};
  std::uint64_t notices_ = 0;
  std::uint64_t malformed_ = 0;
};

}  // namespace penstock::penctl

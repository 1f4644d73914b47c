#pragma once

#include <algorithm>
#include <span>

#include "base/clock.h"
#include "base/file_descriptor.h"
#include "base/result.h"

namespace penstock::client {

/// One descriptor to sleep on. It is readable while any socket that it watches is, while it has
/// been rung, and once its alarm is due.
class Doorbell {
 public:
  static Result<Doorbell> watching(std::span<const int> sockets);

  /// Whether one of those sockets counts.
  void watch(int socket, bool is_watched) const;

  /// Any thread may ring.
  void ring() const;
  void hush() const;

  /// Replaces the alarm, due or not. `kNever` is none.
  void set_alarm(Instant time);

  /// False if a signal or the deadline came first.
  bool wait_until(Instant deadline) const;
  /// The same, with more sockets for this once.
  bool wait_until(Instant deadline, std::span<const int> sockets) const;
  /// The same, but only a ring ends it early.
  bool nap_until(Instant deadline) const;

  [[nodiscard]] int descriptor() const { return all_.get(); }

 private:
  Doorbell() = default;

  FileDescriptor all_;
  FileDescriptor bell_;
  FileDescriptor alarm_;
  Instant alarm_time_ = kNever;
};

inline Instant deadline_after(Duration wait) {
  return Clock::now() + std::clamp(wait, Duration::zero(), kMaxDuration);
}

}  // namespace penstock::client

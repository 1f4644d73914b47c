#pragma once

#include <memory>
#include <string>

#include "client/appliance.h"

namespace penstock::client::files {

/// Offers one file on a channel, and gives it to those who subscribe. A thread of its own does the
/// work. Any thread may call it, but not a forked child.
class Sender {
 public:
  struct Settings {
    std::string channel;
    std::string path;
    std::string name;  ///< by default, the last part of the path
    std::string attributes;
    /// It fails unless so many have come within `wait`. One that has gone has as long to come back.
    std::uint64_t receivers = 1;
    Duration wait = std::chrono::seconds{10};
    /// It ends once the receivers can finish without it.
    bool leaves_early = false;
    std::uint64_t upload_rate = 0;
    Endpoint multicast;
    Ipv4 address;  ///< by default, the one that routes to the appliance
  };

  struct Progress {
    bool is_reading = true;  ///< it takes the digests first
    std::uint64_t size = 0;
    std::uint64_t done = 0;  ///< what it has read, and then what the receivers have on average
    std::uint64_t uploaded = 0;
    std::uint64_t fetching = 0;
    std::uint64_t stored = 0;
  };

  static Outcome<Sender> open(const Appliance& appliance, Settings settings);
  Sender(Sender&&) noexcept;
  Sender& operator=(Sender&&) noexcept;
  /// Breaks off, if it has not ended.
  ~Sender();

  /// False if the wait runs out or a signal comes. An error names each receiver that failed.
  Outcome<bool> wait(Duration wait);
  [[nodiscard]] Result<Progress> progress() const;

 private:
  class State;
  explicit Sender(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace penstock::client::files

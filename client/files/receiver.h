#pragma once

#include <memory>
#include <optional>
#include <string>

#include "client/appliance.h"
#include "client/files/arrival.h"

namespace penstock::client::files {

/// Fetches the files that are offered on a channel and pass a filter, and gives them on to other
/// receivers. A thread of its own does the work. Any thread may call it, but not a forked child.
class Receiver {
 public:
  struct Settings {
    std::string channel;
    std::string folder;
    std::string filter;
    std::string attributes;  ///< that a file must have, too
    /// How many files it takes. With one, a file that it cannot store ends it.
    std::optional<std::uint64_t> limit;
    std::uint64_t upload_rate = 0;
    Ipv4 address;  ///< by default, the one that routes to the appliance
  };

  /// Returns once the subscription is in force.
  static Outcome<Receiver> open(const Appliance& appliance, const Settings& settings);
  Receiver(Receiver&&) noexcept;
  Receiver& operator=(Receiver&&) noexcept;
  /// What it has of unfinished files stays for the next receiver in the folder.
  ~Receiver();

  /// Nothing if none came in `wait`, or a signal did. After a refusal no more will come. Any other
  /// error is of one file, and the next call goes on.
  Outcome<std::optional<Arrival>> next(Duration wait);
  [[nodiscard]] Result<Backlog> backlog() const;

  /// Takes no more files, and waits until no other receiver needs those that it has. False if the
  /// wait runs out or a signal comes.
  Result<bool> linger(Duration wait);

 private:
  class State;
  explicit Receiver(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace penstock::client::files

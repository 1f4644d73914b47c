#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "client/api_client.h"
#include "client/publishing/dispatch.h"

namespace penstock::client {

/// For a publisher that has not known it, and so has sent to the appliance alone.
Error has_become_direct(std::string_view channel);

/// Keeps asking penstockd what a channel wants of one publisher, on a thread of its own. Each
/// question says which answer is being followed, and a change at the appliance waits for that.
class DemandWatch {
 public:
  /// Called on that thread, or else by `start` or `refresh`.
  struct Follower {
    /// Null means everything, to the appliance.
    std::function<void(std::unique_ptr<Dispatch>)> replace;
    /// The latest is sure to hold until then.
    std::function<void(Instant)> extend;
    /// A direct channel's subscribers can no longer be known.
    std::function<void(Error)> refuse;
  };

  struct Settings {
    ApiClient api;
    std::string channel;
    ndr::FormatPtr format;
    bool is_direct = false;
  };

  /// Returns after the first answer. Only a direct channel cannot do without one.
  static Outcome<std::unique_ptr<DemandWatch>> start(Settings settings, Follower follower);
  ~DemandWatch();

  /// A publisher that is idle, and holds nothing back, has no need to ask.
  void note_event() { has_published_.store(true, std::memory_order_relaxed); }
  /// Asks at once, on the caller's thread.
  void refresh();

 private:
  DemandWatch(Settings settings, Follower follower);
  Outcome<> ask(const std::stop_token& stop);
  Outcome<> follow(const Json& reply);
  void ask_until(const std::stop_token& stop);

  Settings settings_;
  Follower follower_;
  std::string path_;
  std::mutex asking_;  ///< guards the next two
  std::uint64_t version_ = 0;
  bool is_acknowledged_ = true;
  std::atomic<bool> has_published_{false};
  std::jthread thread_;
};

}  // namespace penstock::client

#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "client/os/doorbell.h"
#include "client/os/process.h"
#include "client/peers/introductions.h"
#include "client/peers/links.h"

namespace penstock::client {

/// A process's links with every process of the other side of a channel. A caller that waits works
/// the socket itself, and a thread does so between calls. Hold `lock` for every other call; the
/// handler is called with it held.
class Mesh {
 public:
  using Lock = std::unique_lock<std::mutex>;

  static Outcome<std::unique_ptr<Mesh>> open(const Appliance& appliance, const std::string& channel,
                                             bool gives, PeerHandler& handler);
  /// Once the handler can reach it.
  Result<> start();
  /// Waits until the peers have everything. The handler hears nothing more.
  ~Mesh();

  /// Refused in a forked child.
  Result<Lock> lock();
  [[nodiscard]] bool is_inherited() const { return !birthplace_.is_here(); }

  /// What is sent leaves in the next `run_until`.
  Links& links() { return *links_; }

  /// Fails once the channel or the right to it has gone. Those who have met go on.
  [[nodiscard]] const Result<>& can_meet() const { return can_meet_; }

  /// False if the deadline or a signal came first. The condition may send.
  bool run_until(Lock& lock, const std::function<bool()>& condition, Instant deadline);

 private:
  Mesh(Introductions introductions, std::unique_ptr<Links> links, Doorbell bell,
       Doorbell threads_bell)
      : introductions_{std::move(introductions)},
        bell_{std::move(bell)},
        threads_bell_{std::move(threads_bell)},
        links_{std::move(links)} {}

  void serve(const std::stop_token& stop);
  bool receive(Instant now) { return links_->receive(received_at_ = now); }

  const Birthplace birthplace_;
  Introductions introductions_;  ///< the thread's own
  Doorbell bell_;                ///< a waiting caller's
  Doorbell threads_bell_;

  std::mutex mutex_;
  std::unique_ptr<Links> links_;
  Result<> can_meet_;
  Instant received_at_;
  bool is_caller_waiting_ = false;
  bool is_bell_rung_ = false;
  bool has_caller_worked_ = false;  ///< since the thread last looked
  bool is_thread_napping_ = false;

  std::jthread thread_;
};

}  // namespace penstock::client

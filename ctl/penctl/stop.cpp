#include "ctl/penctl/stop.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

#include "plant/process.h"

namespace penstock::penctl {
namespace {

constexpr Duration kLongestNap = std::chrono::milliseconds{50};

std::atomic<bool> requested{false};

}  // namespace

void stop_on_signals() {
  struct sigaction action {};
  action.sa_handler = [](int) { requested = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  if (!plant::hangup_is_ignored()) sigaction(SIGHUP, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

bool stop_requested() { return requested; }

bool sleep_until(Instant end) {
  for (Instant now = Clock::now(); now < end && !requested; now = Clock::now()) {
    std::this_thread::sleep_until(std::min(end, now + kLongestNap));
  }
  return !requested;
}

}  // namespace penstock::penctl

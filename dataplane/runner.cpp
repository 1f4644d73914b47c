#include "dataplane/runner.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>

#include "base/cores.h"
#include "config/config.h"
#include "nic/network.h"

namespace penstock::dataplane {
namespace {

using namespace std::chrono_literals;

/// Packets come in bunches, and waking up costs more than this.
constexpr Duration kSpinBeforeSleep = 50us;
/// Between looks at a port or a relay that cannot wake its worker.
constexpr Duration kNap = 50us;

}  // namespace

Result<std::unique_ptr<Runner>> Runner::start(Worker& worker, Settings settings) {
  FileDescriptor alarm{eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
  if (!alarm) return fail("cannot start a worker: {}", errno_text());
  std::unique_ptr<Runner> runner{new Runner{worker, settings.sleeps, std::move(alarm)}};
  pthread_setname_np(runner->thread_.native_handle(), "penstock-worker");
  if (settings.core) TRY(run_on({*settings.core}, runner->thread_.native_handle()));
  return runner;
}

Runner::Runner(Worker& worker, bool sleeps, FileDescriptor alarm)
    : worker_{worker},
      sleeps_{sleeps},
      alarm_{std::move(alarm)},
      meter_{Clock::now()},
      thread_{[this](const std::stop_token& stop) { run(stop); }} {}

void Runner::wake() const {
  if (sleeps_) eventfd_write(alarm_.get(), 1);
}

void Runner::run(const std::stop_token& stop) {
  const nic::WorkerThread caches;
  const std::stop_callback wake_to_stop{stop, [this] { wake(); }};
  Instant last_busy;
  bool was_busy = false;
  while (!stop.stop_requested()) {
    // The next poll follows a busy one at once, so one look at the clock serves both.
    const Instant now = Clock::now();
    if (was_busy) meter_.count_busy_poll(now - last_busy, worker_.had_input());
    meter_.begin_poll(now);
    was_busy = worker_.poll(now);
    if (was_busy) {
      last_busy = now;
      continue;
    }
    idle_polls_.add();
    if (!sleeps_) continue;
    if (now - last_busy >= kSpinBeforeSleep) {
      sleep(std::clamp(worker_.deadline(), now, now + plant::kLongestSleep) - now);
    } else {
      // The kernel likes to wake a local subscriber on this very core, where it would wait.
      std::this_thread::yield();
    }
  }
}

void Runner::sleep(Duration at_most) const {
  std::array<pollfd, config::kMaxPorts + 1> watched{{{.fd = alarm_.get(), .events = POLLIN}}};
  std::size_t count = 1;
  if (worker_.is_fed_by_others()) at_most = std::min(at_most, kNap);
  for (const nic::Queue* queue : worker_.queues()) {
    watched.at(count++) = {.fd = queue->wait_descriptor(), .events = POLLIN};
    if (queue->wait_descriptor() < 0) at_most = std::min(at_most, kNap);
  }
  const timespec timeout{.tv_sec = at_most / 1s, .tv_nsec = (at_most % 1s).count()};
  ppoll(watched.data(), count, &timeout, nullptr);
  eventfd_t calls = 0;
  if (watched.front().revents != 0) eventfd_read(alarm_.get(), &calls);
}

}  // namespace penstock::dataplane

#include "dataplane/appliance.h"

#include <algorithm>
#include <mutex>
#include <thread>

#include "base/cores.h"
#include "dataplane/runner.h"
#include "dataplane/updater/updater.h"

namespace penstock::dataplane {
namespace {

constexpr Duration kNudgeInterval = std::chrono::microseconds{20};
/// A worker makes no system call, so it cannot wake whoever judges the formats that it is sent.
constexpr Duration kChoreInterval = std::chrono::milliseconds{5};
/// While a change is booked, since its channel will stop and wait for it.
constexpr Duration kBookedChoreInterval = std::chrono::microseconds{100};
constexpr Duration kLinkInterval = std::chrono::milliseconds{20};
constexpr Duration kLongestDrain = std::chrono::milliseconds{500};

bool sleeps_when_idle(const config::Config& config) {
  if (config.dataplane.idle != config::Idle::kAuto) {
    return config.dataplane.idle == config::Idle::kSleep;
  }
  return std::ranges::all_of(
      config.ports, [](const config::Port& port) { return port.driver == config::Driver::kUdp; });
}

/// TBB's threads inherit this, so no index is built on a worker's core while others are free.
Result<> leave_cores(const std::vector<unsigned>& taken) {
  std::vector<unsigned> rest = allowed_cores();
  std::erase_if(rest, [&](unsigned core) { return std::ranges::count(taken, core) != 0; });
  return run_on(rest);
}

class Appliance final : public plant::Service {
 public:
  Appliance(const config::Config& config, std::unique_ptr<nic::Network> network)
      : site_{config, std::move(network)}, updater_{site_, [this] { nudge_workers(); }} {
    site_.journals_have_threads = true;
  }

  Result<> start_workers() {
    const std::vector<unsigned>& cores = site_.config.dataplane.cores;
    for (const std::unique_ptr<Worker>& worker : site_.workers) {
      Runner::Settings settings{.sleeps = sleeps_when_idle(site_.config)};
      if (!cores.empty()) settings.core = cores[runners_.size() % cores.size()];
      TRY_ASSIGN(std::unique_ptr<Runner> runner, Runner::start(*worker, settings));
      runners_.push_back(std::move(runner));
    }
    TRY(leave_cores(cores));
    clerk_ = std::jthread{[this](const std::stop_token& stop) { do_chores(stop); }};
    linesman_ = std::jthread{[this](const std::stop_token& stop) { watch_links(stop); }};
    return {};
  }

  Result<> apply(const plant::Change& change) override {
    const std::scoped_lock turn{updating_};
    return updater_.apply(change);
  }

  Result<> reconcile(const plant::Plant& plant) override {
    const std::scoped_lock turn{updating_};
    return updater_.reconcile(plant);
  }

  plant::Report inspect(const plant::Inquiry& inquiry) override {
    plant::Report report = updater_.inspect(inquiry);
    const Instant now = Clock::now();
    for (std::size_t worker = 0; worker < runners_.size(); ++worker) {
      runners_[worker]->meter().report(report.workers[worker].counters, now);
      report.workers[worker].counters.push_back(
          {"buffers_in_use", site_.network->pools(worker).in_use()});
    }
    for (std::size_t port = 0; port < report.ports.size(); ++port) {
      report.ports[port].counters.push_back(
          {"buffers_in_use", site_.network->receive_buffers_in_use(port)});
    }
    return report;
  }

  Result<std::string> capture(const plant::CaptureOrder& order) override {
    return updater_.capture(order);
  }

  /// Sessions end while all workers still run, as one may depend on another's transmit queue.
  ~Appliance() override {
    clerk_ = {};
    if (runners_.size() != site_.workers.size()) return;
    await_idle_workers();
    updater_.remove_all();
    await_idle_workers();
  }

 private:
  void do_chores(const std::stop_token& stop) {
    for (Duration pause = kChoreInterval; !stop.stop_requested();) {
      std::this_thread::sleep_for(pause);
      const std::scoped_lock turn{updating_};
      updater_.do_chores();
      pause = updater_.has_bookings() ? kBookedChoreInterval : kChoreInterval;
    }
  }

  /// On a thread of its own, since a port that is thought down sends nothing, and a change may be
  /// long.
  void watch_links(const std::stop_token& stop) const {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(kLinkInterval)) {
      site_.network->check_links();
    }
  }

  void nudge_workers() const {
    for (const std::unique_ptr<Runner>& runner : runners_) runner->wake();
    std::this_thread::sleep_for(kNudgeInterval);
  }

  void await_idle_workers() const {
    const Instant end = Clock::now() + kLongestDrain;
    for (const std::unique_ptr<Runner>& runner : runners_) {
      // The first of two may have begun before this call.
      const std::uint64_t wanted = runner->idle_polls() + 2;
      while (runner->idle_polls() < wanted && Clock::now() < end) nudge_workers();
    }
  }

  Site site_;
  Updater updater_;
  std::vector<std::unique_ptr<Runner>> runners_;
  std::mutex updating_;
  std::jthread clerk_;
  std::jthread linesman_;
};

}  // namespace

Result<std::unique_ptr<plant::Service>> start(const config::Config& config) {
  TRY_ASSIGN(std::unique_ptr<nic::Network> network, nic::Network::open(config));
  return start(config, std::move(network));
}

Result<std::unique_ptr<plant::Service>> start(const config::Config& config,
                                              std::unique_ptr<nic::Network> network) {
  auto appliance = std::make_unique<Appliance>(config, std::move(network));
  TRY(appliance->start_workers());
  return appliance;
}

}  // namespace penstock::dataplane

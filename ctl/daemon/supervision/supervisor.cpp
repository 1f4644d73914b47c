#include "ctl/daemon/supervision/supervisor.h"

#include <poll.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include <fstream>

#include "ctl/daemon/log.h"
#include "plant/process.h"

namespace penstock::ctl {
namespace {

using namespace std::chrono_literals;
using State = Health::State;

constexpr Duration kMaxStartTime = 60s;
constexpr Duration kMaxStopTime = 5s;
constexpr Duration kHelloTime = 1s;
constexpr Duration kPauseWhileInStep = 250ms;
constexpr Duration kPauseOtherwise = 10ms;
constexpr Duration kPauseAfterFailure = 500ms;

Result<> write_snapshot(const std::filesystem::path& path, const std::string& text) {
  std::ofstream file{path, std::ios::binary};
  if (file && chmod(path.c_str(), S_IRUSR | S_IWUSR) == 0 && (file << text).flush()) return {};
  return fail("cannot write {}: {}", path.string(), errno_text());
}

/// Whether the running data plane was asked the same. It has no use for `[api]`.
bool agrees_with(const plant::StateFolder& folder, const config::Config& wanted) {
  const Result<config::Config> running = last_config_in(folder);
  return running && running->dataplane == wanted.dataplane && running->ports == wanted.ports &&
         running->repairs == wanted.repairs;
}

/// A data plane that gives up says why in its last line, which DPDK's own lines would bury.
std::string last_line_first(const std::string& log) {
  const std::size_t last_break = log.rfind('\n');
  if (last_break == std::string::npos) return log;
  return fmt::format("{}\nBefore that, it logged:\n{}", log.substr(last_break + 1),
                     log.substr(0, last_break));
}

}  // namespace

Result<config::Config> last_config_in(const plant::StateFolder& folder) {
  TRY_ASSIGN(const std::string text, plant::read_config_file(folder.dataplane_config()));
  return config::parse(text, folder.dataplane_config().string());
}

Supervisor::Supervisor(Settings settings, Controller& controller, Deployment& deployment)
    : settings_{std::move(settings)},
      controller_{controller},
      deployment_{deployment},
      dataplane_{settings_.folder.dataplane_socket(), settings_.stop} {}

Result<> Supervisor::run() {
  do {
    TRY(step(Clock::now()));
  } while (!told_to_stop(in_step() ? kPauseWhileInStep : kPauseOtherwise));

  announce(State::kStopping, "the appliance is stopping");
  if (process_) retire(*process_);
  return {};
}

Result<> Supervisor::step(Instant now) {
  if (process_ && process_->ends_within(0s)) return lose(process_->reap(), now);
  if (in_step()) {
    controller_.tend(now);
    return {};
  }
  if (now < next_attempt_) return {};
  return process_ ? bring_in_step(now) : obtain(now);
}

Result<> Supervisor::obtain(Instant now) {
  obtained_ = now;
  ready_since_.reset();
  process_ = DataplaneProcess::find(settings_.folder);
  if (process_ && !agrees_with(settings_.folder, settings_.config)) {
    log::warning("the configuration has changed, so the running data plane is replaced");
    retire(*process_);
    process_.reset();
  }
  proven_ = process_.has_value();
  if (!process_) {
    Result<DataplaneProcess> launched = launch();
    if (!launched) return lose("could not start: " + launched.error().message, now);
    process_ = std::move(*launched);
  }
  log::info(
      fmt::format("{} the data plane, pid {}", proven_ ? "adopted" : "started", process_->pid()));
  announce(State::kStarting, "the data plane is starting");
  return {};
}

Result<> Supervisor::bring_in_step(Instant now) {
  const Result<std::uint16_t> version = dataplane_.hello(kHelloTime);
  if (version && *version != plant::kProtocolVersion) {
    retire(*process_);
    return lose(fmt::format("is of another release, with protocol version {}", *version), now);
  }
  if (!version && !proven_) {
    if (now - obtained_ < kMaxStartTime) return {};
    retire(*process_);
    return lose("did not answer within " + format_duration(kMaxStartTime), now);
  }
  if (version) proven_ = ever_proven_ = true;

  const Result<> done = version.and_then([&](auto) { return controller_.synchronise(); });
  if (done) {
    ready_since_ = ready_since_.value_or(Clock::now());
    log::info(fmt::format("ready on {}", settings_.folder.control_socket().string()));
  } else {
    announce(State::kUnresponsive, done.error().message);
    next_attempt_ = Clock::now() + kPauseAfterFailure;
  }
  // Either way, or systemd would give up on us and stop a data plane that may be forwarding.
  sd_notify(0, "READY=1");
  return {};
}

Result<> Supervisor::lose(const std::string& ending, Instant now) {
  std::string reason = "the data plane " + ending;
  if (process_ && !proven_) {
    reason += " while starting";
    const std::string words = last_words(settings_.folder);
    if (!words.empty()) reason += ": " + last_line_first(words);
  }
  process_.reset();
  // It may have lost the lock to one that an earlier penstockd had only just launched.
  if (!proven_ && !ever_proven_ && !DataplaneProcess::find(settings_.folder)) {
    return fail("{}", reason);
  }
  const Duration wait = backoff_.wait_after(now - ready_since_.value_or(now));
  next_attempt_ = now + wait;
  ++restarts_;
  announce(State::kDown, fmt::format("{}; restarting it in {}", reason, format_duration(wait)));
  return {};
}

Result<DataplaneProcess> Supervisor::launch() const {
  TRY(write_snapshot(settings_.folder.dataplane_config(), settings_.config_text));
  return DataplaneProcess::launch(settings_.program, settings_.folder);
}

void Supervisor::retire(const DataplaneProcess& process) const {
  if (!process.stop(kMaxStopTime)) {
    log::warning(fmt::format("the data plane did not stop within {}, so it was killed unflushed",
                             format_duration(kMaxStopTime)));
  }
  log::info(fmt::format("the data plane, pid {}, {}", process.pid(), process.reap()));
}

void Supervisor::announce(State state, std::string reason) {
  const bool bad = state == State::kDown || state == State::kUnresponsive;
  if (bad && reason != deployment_.view().health.reason) log::warning(reason);
  deployment_.set_health({.state = state,
                          .reason = std::move(reason),
                          .pid = process_ ? process_->pid() : 0,
                          .restarts = restarts_});
}

bool Supervisor::in_step() const { return deployment_.view().health.state == State::kRunning; }

// The data plane's death cuts the pause short.
bool Supervisor::told_to_stop(Duration pause) const {
  const plant::Patience patience{Clock::now() + pause, process_ ? process_->descriptor() : -1};
  return plant::await(settings_.stop, POLLIN, patience).has_value();
}

}  // namespace penstock::ctl

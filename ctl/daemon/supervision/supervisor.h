#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "config/config.h"
#include "ctl/daemon/state/controller.h"
#include "ctl/daemon/supervision/backoff.h"
#include "ctl/daemon/supervision/dataplane_process.h"

namespace penstock::ctl {

/// Keeps one data plane alive and in step, on the thread that calls `run`.
///
/// One that has stopped answering is waited for, not killed: its workers may well be forwarding.
class Supervisor {
 public:
  struct Settings {
    plant::StateFolder folder;
    std::filesystem::path program;
    std::string config_text;
    config::Config config;
    int stop = -1;  ///< a descriptor that becomes readable when it is time to stop
  };

  Supervisor(Settings settings, Controller& controller, Deployment& deployment);

  /// Returns with the data plane stopped. Fails only if the first one cannot start.
  Result<> run();

 private:
  /// These four fail as `run` does.
  Result<> step(Instant now);
  Result<> obtain(Instant now);
  Result<> bring_in_step(Instant now);
  Result<> lose(const std::string& ending, Instant now);

  Result<DataplaneProcess> launch() const;
  void retire(const DataplaneProcess& process) const;
  void announce(Health::State state, std::string reason);
  [[nodiscard]] bool in_step() const;
  [[nodiscard]] bool told_to_stop(Duration pause) const;

  Settings settings_;
  Controller& controller_;
  Deployment& deployment_;
  plant::Client dataplane_;

  std::optional<DataplaneProcess> process_;
  Instant obtained_;
  std::optional<Instant> ready_since_;  ///< so that a slow start is not taken for a sound life
  bool proven_ = false;                 ///< the present process was adopted, or has answered
  bool ever_proven_ = false;            ///< some process has answered since we began
  Backoff backoff_;
  Instant next_attempt_;
  unsigned restarts_ = 0;
};

/// That the latest data plane was started with.
Result<config::Config> last_config_in(const plant::StateFolder& folder);

}  // namespace penstock::ctl

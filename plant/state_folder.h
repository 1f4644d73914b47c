#pragma once

#include <filesystem>
#include <utility>

#include "base/result.h"

namespace penstock::plant {

/// Where one appliance keeps its files, and where its programs find each other.
class StateFolder {
 public:
  using Path = std::filesystem::path;

  explicit StateFolder(Path root) : root_{std::move(root)} {}

  /// `$XDG_STATE_HOME/penstock`, or else `~/.local/state/penstock`.
  static Result<StateFolder> of_user();

  /// Where a client looks unless told otherwise: the user's folder if it has a control socket, or
  /// else that of the system's service if there is one, or else the user's.
  static Result<StateFolder> nearest();

  /// Makes the folder, for its owner alone, unless it exists.
  [[nodiscard]] Result<> create() const;

  [[nodiscard]] const Path& root() const { return root_; }
  [[nodiscard]] Path registry() const { return root_ / "registry.db"; }
  /// Each channel's is a folder in it. `configured` takes its place, unless that is empty.
  [[nodiscard]] Path journals(const Path& configured) const {
    return configured.empty() ? root_ / "journals" : configured;
  }
  [[nodiscard]] Path queues() const { return root_ / "queues.db"; }
  [[nodiscard]] Path cluster_papers() const { return root_ / "cluster.json"; }
  [[nodiscard]] Path control_lock() const { return root_ / "ctl.lock"; }
  [[nodiscard]] Path control_socket() const { return root_ / "ctl.sock"; }
  [[nodiscard]] Path dataplane_lock() const { return root_ / "dataplane.lock"; }
  [[nodiscard]] Path dataplane_socket() const { return root_ / "dataplane.sock"; }
  [[nodiscard]] Path dataplane_log() const { return root_ / "dataplane.log"; }
  /// The configuration as it was when the running data plane started.
  [[nodiscard]] Path dataplane_config() const { return root_ / "dataplane.toml"; }

 private:
  Path root_;
};

}  // namespace penstock::plant

#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/file_descriptor.h"
#include "plant/state_folder.h"

namespace penstock::ctl {

/// A hold on a data plane's process, which no other process with its pid can be mistaken for.
/// Dropping the hold leaves the process running.
class DataplaneProcess {
 public:
  /// Starts `program` in a session of its own, with its output in the folder's log, so that it
  /// needs nothing of this process. The log of the one before is kept, with `.1` added.
  static Result<DataplaneProcess> launch(const std::filesystem::path& program,
                                         const plant::StateFolder& folder);

  /// The data plane that is already running on a folder, if there is one.
  static std::optional<DataplaneProcess> find(const plant::StateFolder& folder);

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Readable once the process has ended.
  [[nodiscard]] int descriptor() const { return handle_.get(); }
  [[nodiscard]] bool ends_within(Duration time) const;

  /// Asks it to flush and stop. Returns false if it had to be killed after `grace`.
  [[nodiscard]] bool stop(Duration grace) const;

  /// Reaps a process that has ended, and says how, as in "exited with 1".
  [[nodiscard]] std::string reap() const;

 private:
  explicit DataplaneProcess(pid_t pid);

  pid_t pid_;
  FileDescriptor handle_;
};

/// The last lines that the latest data plane wrote.
std::string last_words(const plant::StateFolder& folder);

}  // namespace penstock::ctl

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "tests/support/scratch_folder.h"

/// Brokers as child processes.
namespace penstock::peers {

using support::ScratchFolder;

/// Stopped when it is destroyed, or when the thread that started it dies.
class Process {
 public:
  /// The program is looked for on PATH. Its output goes to a file in the folder.
  Process(std::vector<std::string> command, const ScratchFolder& folder);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Each of these throws with the program's output: if it ends or takes too long,
  void wait_until(const std::function<bool()>& is_ready);
  /// and if it fails.
  void finish();

 private:
  [[noreturn]] void throw_output(std::string_view what) const;

  std::string name_;
  std::filesystem::path log_;
  pid_t id_ = 0;
};

/// A TCP port of the loopback address.
std::uint16_t free_port();
bool is_listening(std::uint16_t port);

}  // namespace penstock::peers

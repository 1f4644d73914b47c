#include "base/launch.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace penstock {

Result<pid_t> spawn(Launch launch) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (launch.input) posix_spawn_file_actions_adddup2(&files, *launch.input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, launch.output, STDOUT_FILENO);
  if (launch.is_detached) {
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_adddup2(&files, launch.output, STDERR_FILENO);
  }
  if (!launch.input)
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  const std::array<char*, 3> arguments{launch.program.data(), launch.argument.data(), nullptr};
  pid_t pid = 0;
  const int error = posix_spawn(&pid, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (error == 0) return pid;
  return fail("cannot run {}: {}", launch.program, std::generic_category().message(error));
}

}  // namespace penstock

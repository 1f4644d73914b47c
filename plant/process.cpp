#include "plant/process.h"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include <cerrno>
#include <csignal>

#include "base/files.h"
#include "config/config.h"

namespace penstock::plant {
namespace {

// A record lock, unlike flock's, names its holder and is not passed on to children.
constexpr struct flock kWholeFile { .l_type = F_WRLCK, .l_whence = SEEK_SET };

}  // namespace

Result<FileDescriptor> take_lock(const std::filesystem::path& lock, std::string_view program) {
  FileDescriptor file{open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  if (!file) return fail("cannot open {}: {}", lock.string(), errno_text());
  if (fcntl(file.get(), F_SETLK, &kWholeFile) == 0) return file;
  if (errno != EAGAIN && errno != EACCES) {
    return fail("cannot lock {}: {}", lock.string(), errno_text());
  }
  return fail(
      "another {} (pid {}) is already running on {}; stop it, or choose another "
      "--state-dir",
      program, lock_holder(lock).value_or(0), lock.parent_path().string());
}

std::optional<pid_t> lock_holder(const std::filesystem::path& lock) {
  const FileDescriptor file{open(lock.c_str(), O_RDONLY | O_CLOEXEC)};
  struct flock held = kWholeFile;
  if (!file || fcntl(file.get(), F_GETLK, &held) != 0 || held.l_type == F_UNLCK) return {};
  return held.l_pid;
}

bool hangup_is_ignored() {
  struct sigaction action {};
  return sigaction(SIGHUP, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

Result<FileDescriptor> catch_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  if (!hangup_is_ignored()) sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  FileDescriptor stop{signalfd(-1, &signals, SFD_CLOEXEC)};
  if (!stop || std::signal(SIGPIPE, SIG_IGN) == SIG_ERR) {
    return fail("cannot catch signals: {}", errno_text());
  }
  return stop;
}

Result<std::string> read_config_file(const std::filesystem::path& path) {
  return read_start_of(path, config::kMaxFileSize + 1);
}

}  // namespace penstock::plant

#include "ctl/daemon/supervision/dataplane_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <iterator>

#include "base/launch.h"
#include "plant/link/connection.h"
#include "plant/process.h"

namespace penstock::ctl {
namespace {

constexpr std::streamoff kMaxLastWords = 2000;
/// Even SIGKILL waits for a process that is stuck in a driver.
constexpr Duration kKillTime = std::chrono::seconds{2};

}  // namespace

// glibc 2.36 declares its pidfd functions without C linkage, so they are called by number.
DataplaneProcess::DataplaneProcess(pid_t pid)
    : pid_{pid}, handle_{static_cast<int>(syscall(SYS_pidfd_open, pid, 0))} {}

Result<DataplaneProcess> DataplaneProcess::launch(const std::filesystem::path& program,
                                                  const plant::StateFolder& folder) {
  const std::string log = folder.dataplane_log();
  std::error_code no_earlier_log;
  std::filesystem::rename(log, log + ".1", no_earlier_log);
  const FileDescriptor output{
      open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  if (!output) return fail("cannot write {}: {}", log, errno_text());

  // With our signal mask, a SIGTERM that comes early waits for the child to listen.
  TRY_ASSIGN(const pid_t pid, spawn({.program = program,
                                     .argument = folder.root(),
                                     .output = output.get(),
                                     .is_detached = true}));
  DataplaneProcess process{pid};
  if (process.handle_) return process;
  const std::string cause = errno_text();
  kill(pid, SIGKILL);
  waitpid(pid, nullptr, 0);
  return fail("cannot watch the data plane: pidfd_open: {}", cause);
}

std::optional<DataplaneProcess> DataplaneProcess::find(const plant::StateFolder& folder) {
  const std::optional<pid_t> holder = plant::lock_holder(folder.dataplane_lock());
  if (!holder) return {};
  DataplaneProcess process{*holder};
  // The pid might have passed to a stranger before the handle was made.
  if (!process.handle_ || plant::lock_holder(folder.dataplane_lock()) != holder) return {};
  return process;
}

bool DataplaneProcess::ends_within(Duration time) const {
  return plant::await(handle_.get(), POLLIN, {.deadline = Clock::now() + time}).has_value();
}

bool DataplaneProcess::stop(Duration grace) const {
  syscall(SYS_pidfd_send_signal, handle_.get(), SIGTERM, nullptr, 0);
  if (ends_within(grace)) return true;
  syscall(SYS_pidfd_send_signal, handle_.get(), SIGKILL, nullptr, 0);
  std::ignore = ends_within(kKillTime);
  return false;
}

std::string DataplaneProcess::reap() const {
  siginfo_t ending{};
  waitid(P_PIDFD, static_cast<id_t>(handle_.get()), &ending, WEXITED | WNOHANG);
  // Only its parent learns how a process ended, and an adopted one has another.
  if (ending.si_pid == 0) return "has ended";
  if (ending.si_code == CLD_EXITED) return fmt::format("exited with {}", ending.si_status);
  return fmt::format("was killed by signal {}", ending.si_status);
}

std::string last_words(const plant::StateFolder& folder) {
  std::ifstream log{folder.dataplane_log(), std::ios::ate};
  const std::streamoff start = std::max<std::streamoff>(0, log.tellg() - kMaxLastWords);
  log.seekg(start);
  std::string text{std::istreambuf_iterator{log}, {}};
  if (start > 0) text.erase(0, text.find('\n') + 1);
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

}  // namespace penstock::ctl

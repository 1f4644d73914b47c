#include <pthread.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_lcore.h>
#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <tuple>

#include "base/cores.h"
#include "nic/network.h"
#include "nic/sizing.h"

namespace penstock::nic {
namespace {

// Only address space until it is used. It leaves room for networks opened after the first.
constexpr std::size_t kMinMemory = std::size_t{1} << 30;

/// DPDK pins the thread that starts it, and its own threads inherit that one's signal mask.
/// This keeps signals from them, and then gives the caller back what it had.
class BorrowedThread {
 public:
  BorrowedThread() {
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGBUS);  // how DPDK learns that hugepages have run out
    pthread_sigmask(SIG_BLOCK, &all, &signals_);
  }
  BorrowedThread(const BorrowedThread&) = delete;
  BorrowedThread& operator=(const BorrowedThread&) = delete;
  ~BorrowedThread() {
    std::ignore = run_on(cores_);
    pthread_sigmask(SIG_SETMASK, &signals_, nullptr);
  }

 private:
  std::vector<unsigned> cores_ = allowed_cores();
  sigset_t signals_{};
};

std::vector<std::string> eal_arguments(const config::Config& config) {
  std::vector<std::string> arguments{"penstock", "--no-telemetry", "--log-level=*:error",
                                     fmt::format("--lcores=0@{}", sched_getcpu()),
                                     fmt::format("--file-prefix=penstock-{}", getpid())};
  if (config.dataplane.hugepages) {
    arguments.emplace_back("--in-memory");
  } else {
    const std::size_t megabytes = std::max(memory_for(config), kMinMemory) >> 20;
    arguments.insert(arguments.end(), {"--no-huge", "--no-shconf", fmt::format("-m{}", megabytes)});
  }
  const std::size_t without_devices = arguments.size();
  for (const config::Port& port : config.ports) {
    if (port.driver == config::Driver::kPci) arguments.push_back("--allow=" + port.device);
  }
  if (arguments.size() == without_devices) arguments.emplace_back("--no-pci");
  return arguments;
}

/// DPDK makes a folder in /run or /tmp even with nothing to put there, and a user who leaves one
/// in /tmp locks all others out of it. This points it to a private one while it starts.
class ScratchFolder {
 public:
  ScratchFolder() {
    if (std::getenv(kVariable) != nullptr) return;  // a service manager has provided one
    std::string path = std::filesystem::temp_directory_path(ignored_) / "penstock-XXXXXX";
    if (ignored_ || mkdtemp(path.data()) == nullptr) return;
    setenv(kVariable, path.c_str(), 1);
    path_ = path;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    if (path_.empty()) return;
    unsetenv(kVariable);
    std::filesystem::remove_all(path_, ignored_);
  }

 private:
  static constexpr const char* kVariable = "RUNTIME_DIRECTORY";

  std::error_code ignored_;
  std::filesystem::path path_;
};

Result<> start_eal(const config::Config& config) {
  std::vector<std::string> arguments = eal_arguments(config);
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(),
                         [](std::string& each) { return each.data(); });

  const BorrowedThread borrowed;
  const ScratchFolder scratch;
  if (rte_eal_init(static_cast<int>(arguments.size()), pointers.data()) >= 0) return {};
  const char* cause = rte_strerror(rte_errno);
  if (!config.dataplane.hugepages) return fail("cannot start DPDK: {}", cause);
  return fail("cannot start DPDK: {}; this configuration needs {} MiB of free hugepages", cause,
              memory_for(config) >> 20);
}

}  // namespace

Result<> start_dpdk(const config::Config& config) {
  static const Result<> kOutcome = start_eal(config);
  return kOutcome;
}

// A thread that DPDK has no room for still works, without a cache.
WorkerThread::WorkerThread()
    : registered_{rte_lcore_id() == LCORE_ID_ANY && rte_thread_register() == 0} {}

WorkerThread::~WorkerThread() {
  if (registered_) rte_thread_unregister();
}

}  // namespace penstock::nic

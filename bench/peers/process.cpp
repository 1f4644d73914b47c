#include "bench/peers/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "base/clock.h"
#include "base/udp_socket.h"

namespace penstock::peers {
namespace {

constexpr Duration kLongestStart = std::chrono::seconds{20};
constexpr int kCannotRun = 127;

FileDescriptor open_tcp_socket() {
  return FileDescriptor{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
}

}  // namespace

Process::Process(std::vector<std::string> command, const ScratchFolder& folder)
    : name_{std::filesystem::path{command.front()}.filename()},
      log_{folder.path() / (name_ + ".out")} {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  const FileDescriptor log{open(log_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)};
  id_ = fork();
  if (id_ < 0) throw std::runtime_error{fmt::format("cannot start {}: {}", name_, errno_text())};
  if (id_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(log.get(), STDOUT_FILENO);
  dup2(log.get(), STDERR_FILENO);
  execvp(words.front(), words.data());
  perror(words.front());
  _exit(kCannotRun);
}

Process::~Process() {
  if (id_ == 0) return;
  kill(id_, SIGTERM);
  waitpid(id_, nullptr, 0);
}

void Process::wait_until(const std::function<bool()>& is_ready) {
  const Instant deadline = Clock::now() + kLongestStart;
  while (!is_ready()) {
    if (waitpid(id_, nullptr, WNOHANG) == id_) {
      id_ = 0;
      throw_output("did not start");
    }
    if (Clock::now() > deadline) throw_output("did not become ready");
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
}

void Process::finish() {
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  if (status != 0) throw_output("failed");
}

void Process::throw_output(std::string_view what) const {
  std::ostringstream output;
  output << std::ifstream{log_}.rdbuf();
  throw std::runtime_error{fmt::format("{} {}:\n{}", name_, what, output.str())};
}

std::uint16_t free_port() {
  const FileDescriptor probe = open_tcp_socket();
  sockaddr_in address{};
  socklen_t size = sizeof address;
  if (!bind_to(probe, {kLoopback}) ||
      getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0) {
    throw std::runtime_error{"cannot find a free port: " + errno_text()};
  }
  return to_endpoint(address).port;
}

bool is_listening(std::uint16_t port) {
  const FileDescriptor probe = open_tcp_socket();
  const sockaddr_in address = to_socket_address({kLoopback, port});
  return connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace penstock::peers

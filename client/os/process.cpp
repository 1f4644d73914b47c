#include "client/os/process.h"

#include <pthread.h>

#include <csignal>
#include <system_error>

namespace penstock::client {
namespace {

class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

Result<std::jthread> start_thread(std::function<void(const std::stop_token&)> work) {
  const SignalsBlocked inherited;
  try {
    return std::jthread{std::move(work)};
  } catch (const std::system_error& error) {
    return fail("cannot start a thread: {}", error.what());
  }
}

Result<std::jthread> start_batch_thread(std::function<void(const std::stop_token&)> work) {
  return start_thread([work = std::move(work)](const std::stop_token& stop) {
    const sched_param none{};
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &none);
    work(stop);
  });
}

Birthplace::Birthplace() : forks_{forks} {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { ++forks; });
}

}  // namespace penstock::client

#include "client/os/doorbell.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <vector>

namespace penstock::client {
namespace {

timespec to_timespec(Duration duration) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(duration);
  return {.tv_sec = seconds.count(), .tv_nsec = (duration - seconds).count()};
}

bool becomes_readable(std::span<pollfd> watched, Instant deadline) {
  const timespec left = to_timespec(std::max(deadline - Clock::now(), Duration::zero()));
  return ppoll(watched.data(), watched.size(), deadline == kNever ? nullptr : &left, nullptr) > 0;
}

bool becomes_readable(const FileDescriptor& descriptor, Instant deadline) {
  pollfd watched{.fd = descriptor.get(), .events = POLLIN};
  return becomes_readable({&watched, 1}, deadline);
}

}  // namespace

Result<Doorbell> Doorbell::watching(std::span<const int> sockets) {
  Doorbell made;
  made.all_ = FileDescriptor{epoll_create1(EPOLL_CLOEXEC)};
  made.bell_ = FileDescriptor{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  made.alarm_ = FileDescriptor{timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)};
  const auto watch = [&](int descriptor) {
    epoll_event wanted{.events = EPOLLIN};
    return epoll_ctl(made.all_.get(), EPOLL_CTL_ADD, descriptor, &wanted) == 0;
  };
  if (!made.all_ || !made.bell_ || !made.alarm_ || !watch(made.bell_.get()) ||
      !watch(made.alarm_.get()) || !std::ranges::all_of(sockets, watch)) {
    return fail("cannot open a descriptor to wait on: {}", errno_text());
  }
  return made;
}

void Doorbell::watch(int socket, bool is_watched) const {
  epoll_event wanted{.events = is_watched ? EPOLLIN : 0U};
  epoll_ctl(all_.get(), EPOLL_CTL_MOD, socket, &wanted);
}

void Doorbell::ring() const { eventfd_write(bell_.get(), 1); }

void Doorbell::hush() const {
  eventfd_t rings = 0;
  eventfd_read(bell_.get(), &rings);
}

void Doorbell::set_alarm(Instant time) {
  if (std::exchange(alarm_time_, time) == time) return;
  itimerspec setting{};  // zero is off
  if (time != kNever) {
    setting.it_value = to_timespec(std::max(time.time_since_epoch(), Duration{1}));
  }
  timerfd_settime(alarm_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
}

bool Doorbell::wait_until(Instant deadline) const { return becomes_readable(all_, deadline); }

bool Doorbell::wait_until(Instant deadline, std::span<const int> sockets) const {
  std::vector<pollfd> watched(sockets.size() + 1, {.fd = all_.get(), .events = POLLIN});
  for (std::size_t i = 0; i < sockets.size(); ++i) watched[i].fd = sockets[i];
  return becomes_readable(watched, deadline);
}

bool Doorbell::nap_until(Instant deadline) const { return becomes_readable(bell_, deadline); }

}  // namespace penstock::client

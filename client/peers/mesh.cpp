#include "client/peers/mesh.h"

#include <algorithm>
#include <array>

namespace penstock::client {
namespace {

constexpr Duration kLookEvery = std::chrono::microseconds{50};
/// Below the shortest wait before a resend.
constexpr Duration kThreadsNap = std::chrono::milliseconds{2};

}  // namespace

Outcome<std::unique_ptr<Mesh>> Mesh::open(const Appliance& appliance, const std::string& channel,
                                          bool gives, PeerHandler& handler) {
  Outcome<Introductions> introductions = Introductions::open(appliance, channel, gives);
  if (!introductions) return setback_of(introductions);
  TRY_ASSIGN(auto links, Links::open({introductions->address(), gives}));
  links->attach(handler);
  const int socket = links->socket().descriptor();
  TRY_ASSIGN(Doorbell bell, Doorbell::watching(std::array{socket}));
  TRY_ASSIGN(Doorbell threads_bell,
             Doorbell::watching(std::array{socket, introductions->descriptor()}));
  return std::unique_ptr<Mesh>{new Mesh{std::move(*introductions), std::move(links),
                                        std::move(bell), std::move(threads_bell)}};
}

Result<> Mesh::start() {
  TRY_ASSIGN(thread_, start_thread(std::bind_front(&Mesh::serve, this)));
  return {};
}

Mesh::~Mesh() {
  thread_ = {};
  introductions_.withdraw();
  Lock own{mutex_};
  links_->say_bye(Clock::now());
  while (!run_until(
      own, [this] { return links_->has_left(Clock::now()); }, kNever))
    continue;
}

Result<Mesh::Lock> Mesh::lock() {
  TRY(birthplace_.check());
  return Lock{mutex_};
}

bool Mesh::run_until(Lock& lock, const std::function<bool()>& condition, Instant deadline) {
  has_caller_worked_ = true;
  if (!std::exchange(is_thread_napping_, true)) threads_bell_.ring();
  // A caller that comes back at once need not ask the kernel for news each time.
  for (bool has_looked = Clock::now() < received_at_ + kLookEvery;; has_looked = true) {
    const bool is_met = has_looked && condition();
    Instant now = Clock::now();
    const Instant due = links_->transmit(now);
    if (is_met) return true;
    if (receive(now) || !has_looked) {
      if (has_looked && now >= deadline) return false;
      continue;
    }
    if (now >= deadline) return false;
    const Instant until = std::min(due, deadline);
    is_caller_waiting_ = true;
    lock.unlock();
    const bool is_woken = bell_.wait_until(until);
    lock.lock();
    is_caller_waiting_ = false;
    now = Clock::now();
    if (std::exchange(is_bell_rung_, false)) bell_.hush();
    if (!is_woken && now < until) return false;
    receive(now);
  }
}

void Mesh::serve(const std::stop_token& stop) {
  const std::stop_callback wake{stop, [this] { threads_bell_.ring(); }};
  for (threads_bell_.hush(); !stop.stop_requested(); threads_bell_.hush()) {
    const Instant now = Clock::now();
    const bool had_failed = introductions_.has_failed();
    const std::optional<Card> card = introductions_.poll(links_->card(), now);
    if (introductions_.has_failed() != had_failed)
      threads_bell_.watch(introductions_.descriptor(), had_failed);
    const Result<> standing = introductions_.standing();
    Lock own{mutex_};
    if (card) links_->meet(*card);
    const bool is_refused_now = std::exchange(can_meet_, standing) && !standing;
    if ((card || is_refused_now) && !std::exchange(is_bell_rung_, true)) bell_.ring();
    const bool naps = is_thread_napping_ =
        std::exchange(has_caller_worked_, false) || is_caller_waiting_;
    if (!naps) receive(now);
    const Instant due = naps ? now + kThreadsNap : links_->transmit(now);
    own.unlock();
    if (!card) naps ? threads_bell_.nap_until(due) : threads_bell_.wait_until(due);
  }
}

}  // namespace penstock::client

#include "ctl/penctl/feed/sending/pace.h"

#include <algorithm>

namespace penstock::penctl {
namespace {

using namespace std::chrono_literals;

// At a set rate, a longer stall is not made up for: the burst would overflow the receiver.
constexpr Duration kMaxCatchUp = 10ms;

Duration bounded(std::chrono::duration<double> wait) {
  return std::chrono::round<Duration>(std::min<decltype(wait)>(wait, kMaxDuration));
}

}  // namespace

Pace Pace::gentle() {
  Pace pace = at_rate(kDefaultRate);
  pace.min_spacing_ = 200us;
  return pace;
}

Pace Pace::at_rate(double events_a_second) {
  Pace pace;
  pace.rate_ = events_a_second;
  return pace;
}

Pace Pace::at_speed(double factor) {
  Pace pace;
  pace.speed_ = factor;
  return pace;
}

Duration Pace::schedule(Duration recorded_at) {
  if (rate_ > 0) return bounded(1s * static_cast<double>(events_++) / rate_);
  if (first_recorded_ == Duration::zero()) first_recorded_ = recorded_at;
  last_recorded_ = std::max(last_recorded_, recorded_at);
  return bounded((last_recorded_ - first_recorded_) / speed_);
}

Instant Pace::departure(Duration due, Instant now) {
  if (!start_) start_ = now;
  const Instant earliest = rate_ > 0 ? std::max(next_free_, now - kMaxCatchUp) : next_free_;
  start_ = std::max(*start_, earliest - due);
  next_free_ = *start_ + due + min_spacing_;
  return *start_ + due;
}

}  // namespace penstock::penctl

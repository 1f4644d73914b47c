#include "dataplane/stream/pacer.h"

#include <algorithm>
#include <utility>

#include "dataplane/stream/stream.h"

namespace penstock::dataplane {
namespace {

/// Beyond one for each new event. So queues shrink, and yet the input is never kept waiting long.
constexpr std::size_t kSpareTurns = 64;

}  // namespace

bool Pacer::Gate::holds_back(unsigned priority) const {
  return is_contended_ && !std::all_of(lines_.begin() + priority, lines_.end(),
                                       [](const Link& line) { return line.is_alone(); });
}

Link* Pacer::Gate::first_in_line() {
  const auto line = std::find_if(lines_.rbegin(), lines_.rend(),
                                 [](const Link& each) { return !each.is_alone(); });
  return line == lines_.rend() ? nullptr : line->next();
}

Pacer::Pacer(std::span<nic::Queue* const> queues) {
  for (nic::Queue* queue : queues) gates_.emplace_back(*queue);
}

bool Pacer::run(Instant now) {
  wake_sleepers(now);
  if (!has_lines_) return false;
  const std::size_t turns = kSpareTurns + std::exchange(turns_earned_, 0);
  bool is_anyone_left = false;
  for (Gate& gate : gates_) is_anyone_left |= serve(gate, turns, now);
  return has_lines_ = is_anyone_left;
}

bool Pacer::serve(Gate& gate, std::size_t turns, Instant now) {
  gate.is_contended_ = false;
  for (; Link* first = gate.first_in_line(); --turns) {
    gate.is_contended_ = gate.queue_.is_backed_up();
    if (gate.is_contended_ || turns == 0) return true;
    auto& ticket = static_cast<Ticket&>(*first);
    ticket.leave();
    if (const Instant due = ticket.stream.take_turn(now); due <= now) {
      line_up(ticket);
    } else if (due != kNever) {
      put_to_sleep(ticket, due);
    }
  }
  return false;
}

void Pacer::put_to_sleep(Ticket& ticket, Instant due) {
  ticket.due = due;
  const auto tick = std::chrono::ceil<Tick>(due.time_since_epoch()).count();
  ticket.move_to_end_of(wheel_.at(static_cast<std::uint64_t>(tick) % wheel_.size()));
}

void Pacer::wake_sleepers(Instant now) {
  const auto tick = static_cast<std::uint64_t>(now.time_since_epoch() / Tick{1});
  const std::uint64_t passed = tick - std::exchange(tick_, tick);
  for (std::uint64_t ago = std::min<std::uint64_t>(passed, wheel_.size()); ago-- > 0;) {
    const Link& sleepers = wheel_.at((tick - ago) % wheel_.size());
    for (Link* each = sleepers.next(); each != &sleepers;) {
      auto& ticket = static_cast<Ticket&>(*std::exchange(each, each->next()));
      if (ticket.due <= now) line_up(ticket);
    }
  }
}

Instant Pacer::deadline() const {
  for (std::uint64_t tick = tick_ + 1; tick <= tick_ + wheel_.size(); ++tick) {
    if (!wheel_.at(tick % wheel_.size()).is_alone()) return Instant{Tick{tick}};
  }
  return kNever;
}

}  // namespace penstock::dataplane

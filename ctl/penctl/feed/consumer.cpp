#include "ctl/penctl/feed/consumer.h"

#include "ctl/penctl/notice.h"

namespace penstock::penctl {
namespace {

constexpr std::uint64_t kMaxNotices = 100;

}  // namespace

Consumer::Consumer(Settings settings) : sequencer_{settings, *this} {}

void Consumer::accept(Bytes datagram, unsigned line, Instant now) {
  poll(now);
  now_ = now;
  sequencer_.accept(datagram, line, now);
}

void Consumer::poll(Instant now) {
  // Each timeout at its own moment, as on a live channel, however long a capture falls silent.
  for (Instant due = sequencer_.deadline(); due <= now && due != kNever;
       due = sequencer_.deadline()) {
    now_ = due;
    sequencer_.poll(due);
  }
}

void Consumer::tell_totals() const {
  if (notices_ > kMaxNotices) {
    notify(fmt::format("warning: {} not shown", counted(notices_ - kMaxNotices, "more notice")));
  }
  const wire::Sequencer::Counters& counters = sequencer_.counters();
  std::string totals;
  for (const auto& [count, why] : {std::pair{counters.lost.value(), "lost"},
                                   {malformed_, "malformed"},
                                   {counters.duplicates.value(), "duplicate"},
                                   {counters.other_session.value(), "of another session"}}) {
    if (count > 0) totals += fmt::format("{} {} {}", totals.empty() ? "" : ",", count, why);
  }
  if (!totals.empty()) notify("events left out:" + totals);
}

void Consumer::tell_malformed(wire::Sequence number, Bytes event) {
  if (is_done()) return;
  ++malformed_;
  tell(fmt::format("warning: event {} is malformed: {} cannot hold its type", number_of(number),
                   counted(event.size(), "byte")));
}

void Consumer::tell(std::string_view text) {
  if (is_done() || ++notices_ > kMaxNotices) return;
  // Events first, so that a terminal shows the notice where it belongs.
  if (flush()) notify(text);
}

void Consumer::begin_session(const wire::SessionName& name, wire::Sequence first) {
  if (std::exchange(session_, name)) {
    tell(fmt::format("new session {}, from number {}", wire::to_string(name), number_of(first)));
  }
  next_ = first;
  session_began(name, first);
}

void Consumer::events(wire::Sequence first, std::span<const Bytes> events,
                      wire::Sequencer::Origin /*origin*/) {
  next_ = first + events.size();
  take(first, events);
}

void Consumer::gap(wire::Sequence first, std::uint64_t count) {
  const std::uint64_t number = number_of(first);
  tell(count == 1 ? fmt::format("warning: gap at number {}", number)
                  : fmt::format("warning: gap at numbers {} to {}", number, number + count - 1));
  next_ = first + count;
  skipped(count);
}

void Consumer::end_session() {
  tell(fmt::format("end of session {}", wire::to_string(*session_)));
  session_ended(expected_end_ == std::pair{*session_, next_});
}

}  // namespace penstock::penctl

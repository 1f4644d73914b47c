#include "ctl/penctl/feed/local_channel.h"

#include "ctl/penctl/feed/notice.h"

namespace penstock::penctl {

LocalChannel::LocalChannel(const schemas::Schema& schema, Settings settings, EventOutput* output)
    : selection_{schema,
                 {{.rule = std::make_shared<const matcher::Rule>(std::move(settings.rule))}},
                 {{.follows = settings.follows}}},
      selector_{schema, {}},
      sequencer_{settings.sequencing, *this},
      output_{output},
      max_events_{settings.max_events},
      max_notices_{settings.max_notices} {}

void LocalChannel::select(wire::Sequence first, std::span<const Bytes> events) {
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (!selector_.add(events[i])) [[unlikely]] {
      selector_.run(selection_, *this);
      if (is_done()) return;
      ++malformed_;
      tell(fmt::format("warning: event {} is malformed: {} cannot hold its type",
                       number_of(first + i), counted(events[i].size(), "byte")));
    }
    if (selector_.is_full()) selector_.run(selection_, *this);
  }
  selector_.run(selection_, *this);
}

Result<> LocalChannel::flush() {
  if (written_ && output_ != nullptr) written_ = output_->flush();
  return written_;
}

void LocalChannel::tell_totals() const {
  if (notices_ > max_notices_) {
    notify(fmt::format("warning: {} not shown", counted(notices_ - max_notices_, "more notice")));
  }
  const wire::Sequencer::Counters& counters = sequencer_.counters();
  std::string totals;
  for (const auto& [count, what] : {std::pair{counters.lost.value(), "lost"},
                                    {malformed_, "malformed"},
                                    {counters.duplicates.value(), "duplicate"},
                                    {counters.other_session.value(), "of another session"},
                                    {withheld_, "withheld for want of room to follow"}}) {
    if (count > 0) totals += fmt::format("{} {} {}", totals.empty() ? "" : ",", count, what);
  }
  if (!totals.empty()) notify("events left out:" + totals);
}

void LocalChannel::begin_session(const wire::SessionName& name, wire::Sequence first) {
  if (std::exchange(session_, name)) {
    selector_.forget();
    tell(fmt::format("new session {}, from event {}", wire::to_string(name), number_of(first)));
  }
}

void LocalChannel::events(wire::Sequence first, std::span<const Bytes> events,
                          wire::Sequencer::Origin /*origin*/) {
  select(first, events);
}

void LocalChannel::gap(wire::Sequence first, std::uint64_t count) {
  const std::uint64_t number = number_of(first);
  tell(count == 1 ? fmt::format("warning: gap at number {}", number)
                  : fmt::format("warning: gap at numbers {} to {}", number, number + count - 1));
}

void LocalChannel::end_session() {
  tell(fmt::format("end of session {}", wire::to_string(*session_)));
}

void LocalChannel::deliver(std::span<const schemas::Event> burst,
                           std::span<const matcher::Match> matches) {
  for (const matcher::Match match : matches) {
    if (is_done()) return;
    ++selected_;
    if (output_ != nullptr) written_ = output_->write(burst[match.event]);
  }
}

void LocalChannel::withhold(matcher::TargetId /*target*/) { ++withheld_; }

void LocalChannel::tell(std::string_view text) {
  if (is_done() || ++notices_ > max_notices_) return;
  // Events first, so that a terminal shows the notice where it belongs.
  if (flush()) notify(text);
}

}  // namespace penstock::penctl

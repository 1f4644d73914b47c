// What a stream takes from its channel's journal: events to catch up on, and events to repair.

#include "dataplane/stream/stream.h"

namespace penstock::dataplane {

void Stream::begin_detour(Detour& detour, bool is_fresh) {
  send();
  keeps_session_ = keeps_session_ || is_fresh;
  detour_ = &detour;
  counters_.catching_up.set(1);
  set_direct(false);
}

bool Stream::supply(Parcel parcel) {
  parcel.logged = history_->log().try_append(parcel.format->id(), parcel.event);
  if (parcel.logged) add_in_turn(parcel);
  return parcel.logged.has_value();
}

void Stream::end_detour(bool keeps_session) {
  detour_ = nullptr;
  counters_.catching_up.set(0);
  keeps_session_ = keeps_session_ && keeps_session;
  go_direct_if_free();
}

bool Stream::goes_on_in_new_session() {
  return (std::exchange(keeps_session_, false) || is_always_open()) && is_in_session();
}

const Stream::History::Trail& Stream::trail_for(std::uint64_t number) const {
  const bool is_recalled = number >= recalled_from_ && number < recalled_.next_number() &&
                           (number < recalled_.floor() || history_->event(recalled_, number));
  return is_recalled ? recalled_ : trail_;
}

bool Stream::needs_journal_for(std::uint64_t number) const {
  return receipts_ && number >= trail_.floor() && number < next_number() &&
         &trail_for(number) == &trail_ && !history_->event(trail_, number);
}

void Stream::recall(std::uint64_t asked, std::uint64_t first,
                    std::span<const wire::native::Record> records) {
  if (records.empty()) return;
  recalled_from_ = asked;
  recalled_ = History::Trail{first};
  for (const auto [format, event] : records) {
    const auto logged = history_->log().try_append(format, event);
    if (!logged) return;
    history_->add(recalled_, logged->place);
  }
}

}  // namespace penstock::dataplane

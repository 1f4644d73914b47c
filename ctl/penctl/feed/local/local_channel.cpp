#include "ctl/penctl/feed/local/local_channel.h"

namespace penstock::penctl {

LocalChannel::LocalChannel(const schemas::Schema& schema, matcher::Selection& selection,
                           Settings settings, Ending ending)
    : Consumer{settings},
      selection_{selection},
      reader_{selection},
      selector_{selection},
      declared_{*schema.declared},
      output_{ending.output},
      transform_{ending.transform},
      max_events_{ending.max_events},
      counts_(ending.targets) {}

void LocalChannel::take(wire::Sequence first, std::span<const Bytes> events) {
  if (selection_.wants_commit()) selection_.commit_now();
  for (std::size_t i = 0; i < events.size(); ++i) {
    const bool well_formed = reader_.add(events[i], declared_);
    if (reader_.is_full() || !well_formed) finish_burst();
    if (!well_formed) tell_malformed(first + i, events[i]);
  }
  finish_burst();
}

void LocalChannel::finish_burst() {
  latest_selected_ = kNoEvent;
  selector_.run(reader_.take(), *this);
}

Result<> LocalChannel::flush() {
  if (written_ && output_ != nullptr) written_ = output_->flush();
  return written_;
}

void LocalChannel::session_began(const wire::SessionName& /*name*/, wire::Sequence /*first*/) {
  reader_.forget();
  selector_.forget();
  if (transform_ != nullptr) transform_->forget();
}

void LocalChannel::deliver(std::span<const schemas::Event> burst,
                           std::span<const matcher::Match> matches) {
  for (const auto [event, target] : matches) {
    if (event != latest_selected_) {
      if (is_done()) return;
      latest_selected_ = event;
      select(burst[event]);
    }
    ++counts_[target];
  }
}

void LocalChannel::select(const schemas::Event& event) {
  for (const schemas::Event& each :
       transform_ != nullptr ? transform_->run(event) : std::span{&event, 1}) {
    if (is_done()) return;
    ++selected_;
    if (output_ != nullptr) written_ = output_->write(each);
  }
}

void LocalChannel::withhold(matcher::TargetId /*target*/) {
  tell("warning: an add is left out, since there is no room to follow another order");
}

}  // namespace penstock::penctl

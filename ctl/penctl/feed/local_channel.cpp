#include "ctl/penctl/feed/local_channel.h"

namespace penstock::penctl {

LocalChannel::LocalChannel(const schemas::Schema& schema, Settings settings,
                           Subscription subscription)
    : Consumer{settings},
      selection_{schema,
                 {{.rule = std::make_shared<const matcher::Rule>(std::move(subscription.rule))}},
                 {{.follows = subscription.follows}}},
      selector_{schema, {}},
      declared_{*schema.declared},
      output_{subscription.output},
      max_events_{subscription.max_events} {}

void LocalChannel::take(wire::Sequence first, std::span<const Bytes> events) {
  for (std::size_t i = 0; i < events.size(); ++i) {
    const bool well_formed = selector_.add(events[i], declared_);
    if (selector_.is_full() || !well_formed) selector_.run(selection_, *this);
    if (!well_formed) tell_malformed(first + i, events[i]);
  }
  selector_.run(selection_, *this);
}

Result<> LocalChannel::flush() {
  if (written_ && output_ != nullptr) written_ = output_->flush();
  return written_;
}

void LocalChannel::session_began(const wire::SessionName& /*name*/, wire::Sequence /*first*/) {
  selector_.forget();
}

void LocalChannel::deliver(std::span<const schemas::Event> burst,
                           std::span<const matcher::Match> matches) {
  for (const matcher::Match match : matches) {
    if (is_done()) return;
    ++selected_;
    if (output_ != nullptr) written_ = output_->write(burst[match.event]);
  }
}

void LocalChannel::withhold(matcher::TargetId /*target*/) {
  tell("warning: an add is left out, since there is no room to follow another order");
}

}  // namespace penstock::penctl

#include "ctl/penctl/feed/sending/player.h"

#include "schemas/event.h"

namespace penstock::penctl {
namespace {

/// The time that an event itself states, or zero if it states none.
Duration time_of(const schemas::Schema& schema, Bytes bytes) {
  // An unknown type may not keep its time where the others do.
  const schemas::Layout* layout = schema.declared->declared_layout(bytes);
  if (layout == nullptr || bytes.size() < layout->sure_size) return {};
  for (schemas::FieldId field = 0; field < schema.top_field_count; ++field) {
    const Duration tick = schema.fields[field].tick;
    if (tick == Duration::zero()) continue;
    if (const auto ticks = schemas::Event{bytes, layout}.integer({field})) {
      return tick * static_cast<std::int64_t>(*ticks);
    }
  }
  return {};
}

}  // namespace

void Player::take(wire::Sequence /*first*/, std::span<const Bytes> events) {
  if (sent_) sent_ = send(events);
}

Result<> Player::send(std::span<const Bytes> events) {
  if (options_.schema != nullptr) {
    for (const Bytes event : events) TRY(sender_.add(event, time_of(*options_.schema, event)));
    return {};
  }
  for (const Bytes event : events) TRY(sender_.add(event, now().time_since_epoch()));
  return sender_.flush();  // so that a capture keeps the sizes of its packets
}

Result<> Player::flush() {
  if (sent_) sent_ = sender_.flush();
  return sent_;
}

void Player::session_began(const wire::SessionName& name, wire::Sequence first) {
  if (!is_done()) sender_.open(name, first);
}

void Player::skipped(std::uint64_t count) {
  if (!is_done()) sent_ = sender_.skip(count);
}

void Player::session_ended(bool by_packet) {
  if (!is_done()) sent_ = sender_.close(by_packet || options_.ends_sessions);
}

}  // namespace penstock::penctl

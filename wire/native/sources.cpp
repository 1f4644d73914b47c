#include "wire/native/sources.h"

#include <algorithm>
#include <utility>

namespace penstock::wire::native {
namespace {

/// Only events and gaps come from the feed. Other notices may come however dead it is.
bool are_only_remarks(const Events& events) {
  bool are_all = true;
  for_each_record(events, [&](const Record& record) {
    are_all = are_all && is_notice(record.format) && record.format != kGapNotice;
  });
  return are_all;
}

}  // namespace

void Sources::hear(const Packet& packet, Ipv4 address, Instant now) {
  constexpr std::uint64_t kHoldsNothing = UINT64_MAX;
  const auto& [header, body] = packet;
  const Endpoint recovery{address, header.port};
  if (latest().recovery != recovery) std::swap(sources_[0], sources_[1]);
  Source& source = sources_[0];
  if (source.recovery != recovery) source = {.recovery = recovery};
  source.heard_at = now;
  if (std::holds_alternative<Unknown>(body)) {
    source.first_held = kHoldsNothing;
    return;
  }
  if (source.first_held == kHoldsNothing) source.first_held = 1;  // a twin has rejoined
  if (std::holds_alternative<Expired>(body)) {
    source.first_held = std::max(source.first_held, header.number);
  }

  const auto* events = std::get_if<Events>(&body);
  const std::uint64_t count = events != nullptr                        ? events->count
                              : std::holds_alternative<Fragment>(body) ? 1
                                                                       : 0;
  const bool is_news = source.is_stale && count != 0 && header.number + count > source.end &&
                       (events == nullptr || !are_only_remarks(*events));
  if (is_news || std::holds_alternative<Heartbeat>(body)) source.is_stale = false;
  if (std::holds_alternative<Stale>(body) && header.number >= source.end) source.is_stale = true;
  source.end = std::max(source.end, header.number + count);
}

bool Sources::part_with(Endpoint recovery, Instant now) {
  if (latest().recovery == recovery) std::swap(sources_[0], sources_[1]);
  if (sources_[1].recovery == recovery) sources_[1] = {};
  return now < heard_at() + kGone;
}

const Sources::Source* Sources::other() const {
  return sources_[1].heard_at + kGone > latest().heard_at ? &sources_[1] : nullptr;
}

bool Sources::are_stale() const {
  return latest().is_stale && (other() == nullptr || other()->is_stale);
}

std::uint64_t Sources::first_held() const {
  return std::min(latest().first_held, other() != nullptr ? other()->first_held : UINT64_MAX);
}

const Sources::Source& Sources::to_ask(std::uint64_t number, unsigned failures) const {
  const Source* second = other();
  if (second == nullptr || second->first_held > number) return latest();
  if (latest().first_held > number) return *second;
  const bool is_second_likelier = latest().end <= number && second->end > number;
  return is_second_likelier == (failures % 2 == 0) ? *second : latest();
}

}  // namespace penstock::wire::native

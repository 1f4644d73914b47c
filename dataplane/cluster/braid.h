#pragma once

#include <deque>

#include "dataplane/channel/fanout.h"
#include "dataplane/stream/itinerary.h"
#include "wire/cluster/seen.h"
#include "wire/cluster/strand.h"

namespace penstock::dataplane {

/// A channel's list on one appliance, with all that both its author and its reader work on.
struct Braid {
  Fanout& fanout;
  const schemas::Schema& schema;
  std::deque<wire::cluster::Strand> strands;
  wire::cluster::Seen seen;
  Itinerary itinerary;

  /// A feed's events have no publisher, so they go by their session and position.
  static Itinerary::Whereabouts whereabouts_of(const wire::cluster::Entry& entry,
                                               wire::cluster::Place place, std::uint64_t origin) {
    const bool is_published = entry.publisher != 0;
    return {place.term, place.position, is_published ? entry.publisher : origin,
            is_published ? entry.number : place.position};
  }

  /// It has the list's states and gaps.
  wire::cluster::Log& first_log() { return strands.front().log(); }

  [[nodiscard]] FormatId format_of(const wire::cluster::Entry& entry) const {
    return entry.format == FormatId{} ? schema.format->id() : entry.format;
  }
  /// Its layout is null if it is malformed.
  [[nodiscard]] schemas::Event event_of(const wire::cluster::Entry& entry, Bytes bytes,
                                        const schemas::Binding& binding) const {
    return {bytes, binding.layout_of(bytes),
            entry.is_resolved && schema.lookup ? schema.lookup->field : schemas::kNoField,
            entry.resolved_text};
  }
};

}  // namespace penstock::dataplane

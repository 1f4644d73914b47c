// What a trunk shows of itself.

#include <algorithm>

#include "dataplane/cluster/trunk.h"

namespace penstock::dataplane {

namespace cluster = wire::cluster;

void Trunk::show_state(Instant now) {
  std::uint64_t routed = UINT64_MAX;
  unsigned hops = 0;
  bool is_fed = true;
  for (std::size_t i = 0; const cluster::Strand& strand : braid_.strands) {
    const unsigned chain = strand.upstream().size();
    is_fed &= chain != 0;
    hops = std::max(hops + 1, chain) - 1;
    routed =
        std::min(routed, strand.log().revision_at(leads_ ? author_.end() : reader_.position()));
    const std::optional<cluster::Envelope> way = chain != 0 ? strand.way_up() : std::nullopt;
    Counter& source = shown_.sources.at(i++);
    const std::uint64_t latest = way ? way->to | way->via << 8 : 0;
    shown_.reroutes.add(latest != 0 && latest != source.value() ? 1 : 0);
    source.set(latest);
  }
  if (is_fed) fed_at_ = now;
  shown_.leads.set(leads_ ? 1 : 0);
  shown_.term.set(braid_.first_log().end().term);
  shown_.routed.set(is_fed && (leads_ || reader_.has_footing()) ? routed : 0);
  shown_.hops.set(hops);
  shown_.has_soft_link.set(braid_.strands.front().uplink().sources().has_soft_link() ? 1 : 0);
  shown_.is_cut_off.set(is_fed ? 0 : 1);
}

void Trunk::report(plant::ChannelReport& report) const {
  plant::TrunkReport& trunk = report.trunk.emplace();
  const bool leads = shown_.leads.value() != 0;
  trunk = {.state = leads                            ? "leading"
                    : shown_.is_cut_off.value() != 0 ? "cut off"
                                                     : "fed",
           .term = shown_.term.value(),
           .routed = shown_.routed.value(),
           .hops = static_cast<unsigned>(shown_.hops.value()),
           .has_soft_link = shown_.has_soft_link.value() != 0};
  if (leads) trunk.standbys = shown_.standbys.value().list();
  if (leads) trunk.in_step = shown_.in_step.value().list();
  std::uint64_t resends = 0;
  for (std::size_t i = 0; const cluster::Strand& strand : braid_.strands) {
    const auto source = static_cast<Seat>(shown_.sources.at(i++).value());
    if (source != 0) trunk.sources.push_back({source & 0xFF, source >> 8});
    resends += strand.uplink().resends();
  }
  for (Seat seat = 1; seat <= plant::kMaxAppliances; ++seat) {
    if (const auto link = report_link(seat)) trunk.links.push_back(*link);
  }
  const auto total = [&](std::string_view name) {
    std::uint64_t sum = 0;
    for (const plant::LinkReport& each : trunk.links) sum += value_of(each.counters, name);
    return sum;
  };
  for (Reading& each : report.counters) each.value += each.name == "lost" ? reader_.lost() : 0;
  report.counters.insert(report.counters.end(), {{"cut_off", shown_.is_cut_off.value()},
                                                 {"hops", trunk.hops},
                                                 {"reroutes", shown_.reroutes.value()},
                                                 {"link_events", total("events")},
                                                 {"link_bytes", total("bytes")},
                                                 {"link_requests", resends},
                                                 {"link_strays", post_.strays()},
                                                 {"link_detours", post_.passed_on()}});
}

std::optional<plant::LinkReport> Trunk::report_link(Seat seat) const {
  plant::LinkReport link{.to = seat, .counters = {{"events"}, {"packets"}, {"bytes"}, {"resends"}}};
  Seats serves;
  for (const cluster::Strand& strand : braid_.strands) {
    const cluster::Downlink::Counters& own = strand.downlink(seat).counters();
    for (std::size_t i = 0;
         const Counter* each : {&own.events, &own.packets, &own.bytes, &own.resends}) {
      link.counters[i++].value += each->value();
    }
    if (own.is_in_use.value() == 0) continue;
    link.is_in_use = true;
    link.via = static_cast<Seat>(own.via.value());
    serves = serves | own.serves.value();
  }
  link.serves = serves.list();
  return link.is_in_use || value_of(link.counters, "packets") != 0 ? std::optional{link}
                                                                   : std::nullopt;
}

}  // namespace penstock::dataplane

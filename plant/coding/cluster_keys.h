#pragma once

#include "plant/cluster.h"
#include "plant/coding/coding.h"

/// The keys of the records of `cluster.h`.
namespace penstock::plant::coding {

void keys_of(Is<Reading> auto& reading, auto& key) {
  key("name", reading.name);
  key("value", reading.value);
}

void keys_of(Is<Spread> auto& spread, auto& key) {
  key("homes", spread.homes, kOptional);
  key("routing", spread.routing, kOptional);
  key("mode", spread.mode, kOptional);
  key("tolerance", spread.tolerance, kOptional);
  key("depth", spread.depth, kOptional);
  key("id", spread.id, kOptional);
  key("number", spread.number, kOptional);
  key("added_at", spread.added_at, kOptional);
}

void keys_of(Is<Path> auto& path, auto& key) {
  key("source", path.source);
  key("via", path.via);
  key("sharers", path.sharers);
}

void keys_of(Is<StrandRoute> auto& strand, auto& key) {
  key("paths", strand.paths);
  key("keeps", strand.keeps);
  key("matches", strand.matches);
}

void keys_of(Is<Peer> auto& peer, auto& key) {
  key("seat", peer.seat);
  key("address", peer.address);
}

void keys_of(Is<Lead> auto& lead, auto& key) {
  key("term", lead.term);
  key("incarnation", lead.incarnation);
  key("sole", lead.is_sole);
  key("continues", lead.continues);
  key("awaited", lead.awaited);
}

void keys_of(Is<Route> auto& route, auto& key) {
  key("self", route.self);
  key("home", route.is_home);
  key("lines", route.has_lines);
  key("publishers", route.takes_publishers);
  key("key", route.key);
  key("listen", route.listen);
  key("peers", route.peers);
  key("strands", route.strands);
  key("lead", route.lead);
}

void keys_of(Is<Want> auto& want, auto& key) {
  key("filter", want.filter);
  key("follow", want.follow, Usually{std::string{}});
  key("include_status", want.include_status, Usually{false});
}

void keys_of(Is<Interest> auto& interest, auto& key) {
  key("seat", interest.seat);
  key("wants", interest.wants);
}

void keys_of(Is<Interests> auto& interests, auto& key) {
  key("channel", interests.channel);
  key("revision", interests.revision);
  key("since", interests.since);
  key("changed", interests.changed);
}

void keys_of(Is<LinkReport> auto& link, auto& key) {
  key("to", link.to);
  key("via", link.via);
  key("in_use", link.is_in_use);
  key("serves", link.serves);
  key("counters", link.counters);
}

void keys_of(Is<TrunkReport> auto& trunk, auto& key) {
  key("state", trunk.state);
  key("term", trunk.term);
  key("interests", trunk.interests);
  key("routed", trunk.routed);
  key("hops", trunk.hops);
  key("sources", trunk.sources);
  key("soft", trunk.has_soft_link);
  key("standbys", trunk.standbys);
  key("in_step", trunk.in_step);
  key("links", trunk.links);
}

}  // namespace penstock::plant::coding

// The JSON form of the records of `accord.h`.

#include "ctl/daemon/cluster/agreement/accord.h"
#include "plant/coding/cluster_keys.h"

namespace penstock::plant {
namespace coding {

void keys_of(Is<ctl::cluster::Charter> auto& charter, auto& key) {
  key("version", charter.version);
  key("id", charter.id);
  key("key", charter.key);
}

void keys_of(Is<ctl::cluster::Member> auto& member, auto& key) {
  key("name", member.name);
  key("seat", member.seat);
  key("address", member.address);
  key("machine", member.machine);
  key("drained", member.is_drained);
}

void keys_of(Is<ctl::cluster::Cable> auto& cable, auto& key) {
  key("a", cable.a);
  key("b", cable.b);
}

void keys_of(Is<ctl::cluster::Topology> auto& topology, auto& key) {
  key("appliances", topology.members);
  key("links", topology.links);
}

void keys_of(Is<ctl::cluster::Claim> auto& claim, auto& key) {
  key("home", claim.home);
  key("term", claim.term);
  key("incarnation", claim.incarnation);
  key("sole", claim.is_sole);
  key("continues", claim.continues);
  key("resigned", claim.is_resigned);
  key("in_step", claim.in_step);
  key("favourite", claim.favourite);
}

void keys_of(Is<ctl::cluster::Request> auto& request, auto& key) {
  key("wants", request.wants);
  key("has_subscriptions", request.has_subscriptions);
}

void keys_of(Is<ctl::cluster::Incident> auto& incident, auto& key) {
  key("time", incident.time);
  key("text", incident.text);
  key("bad", incident.is_bad);
}

void keys_of(Is<ctl::cluster::Answer::Channel> auto& channel, auto& key) {
  key("name", channel.name);
  key("trunk", channel.trunk);
  key("lost", channel.lost);
}

void keys_of(Is<ctl::cluster::Answer> auto& answer, auto& key) {
  key("call", answer.call);
  key("subscriptions", answer.subscriptions);
  key("faults", answer.faults);
  key("channels", answer.channels);
  key("incidents", answer.incidents);
}

void keys_of(Is<ctl::cluster::Papers> auto& papers, auto& key) {
  key("version", papers.version);
  key("cluster", papers.cluster);
  key("name", papers.name);
  key("machine", papers.machine);
}

}  // namespace coding

PENSTOCK_CODEC(ctl::cluster::Charter);
PENSTOCK_CODEC(ctl::cluster::Topology);
PENSTOCK_CODEC(ctl::cluster::Claim);
PENSTOCK_CODEC(ctl::cluster::Request);
PENSTOCK_CODEC(ctl::cluster::Answer);
PENSTOCK_CODEC(ctl::cluster::Papers);

}  // namespace penstock::plant

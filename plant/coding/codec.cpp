#include "plant/coding/codec.h"

#include "plant/capture.h"
#include "plant/coding/cluster_keys.h"
#include "plant/coding/coding.h"
#include "plant/demand.h"
#include "plant/queue.h"
#include "plant/report.h"

namespace penstock::plant {
namespace coding {

void keys_of(Is<IdlFile> auto& file, auto& key) {
  key("idl", file.text);
  key("schemas", file.schemas, kOptional);
}

void keys_of(Is<Code> auto& code, auto& key) {
  key("name", code.name, kOptional);
  key("text", code.text);
  key("parameters", code.parameters, kOptional);
  key("max_steps", code.max_steps, kOptional);
  key("max_state", code.max_state, kOptional);
}

void keys_of(Is<Derivation> auto& derivation, auto& key) {
  key("from", derivation.from);
  key("filter", derivation.filter, kOptional);
  key("code", derivation.code, kOptional);
  key("at", derivation.at, kOptional);
  key("paused", derivation.is_paused, kOptional);
  key("worker", derivation.worker, kOptional);
  key("max_queue_size", derivation.max_queue_size, kOptional);
  key("has_output", derivation.has_output, kOptional);
  key("has_state", derivation.has_state, kOptional);
}

void keys_of(Is<SchemaText> auto& schema, auto& key) {
  key("name", schema.name);
  key("idl", schema.idl);
}

void keys_of(Is<Demand::Lane> auto& lane, auto& key) {
  key("channel", lane.channel);
  key("filter", lane.filter);
  key("code", lane.code);
  key("output", lane.output);
}

void keys_of(Is<Demand::Subscriber> auto& subscriber, auto& key) {
  key("id", subscriber.id);
  key("filter", subscriber.filter);
  key("to", subscriber.to);
}

void keys_of(Is<Demand> auto& demand, auto& key) {
  key("all", demand.wants_all);
  key("filters", demand.filters);
  key("lanes", demand.lanes);
  key("direct", demand.is_direct);
  key("subscribers", demand.subscribers);
  key("schema", demand.schema);
}

void keys_of(Is<DemandQuestion> auto& question, auto& key) {
  key("channel", question.channel);
  key("version", question.version, kOptional);
}

void keys_of(Is<Journaling> auto& journal, auto& key) {
  key("size", journal.size, kOptional);
  key("age", journal.age, kOptional);
  key("sync", journal.sync, kOptional);
}

void keys_of(Is<Channel> auto& channel, auto& key) {
  key("name", channel.name);
  key("schema", channel.schema);
  key("idl", channel.idl, kOptional);
  key("framing", channel.framing, kOptional);
  key("listen", channel.listen, kOptional);
  key("via", channel.via, kOptional);
  key("via_b", channel.via_b, kOptional);
  key("recover_from", channel.recover_from, kOptional);
  key("from_start", channel.from_start, kOptional);
  key("gap_timeout", channel.gap_timeout, kOptional);
  key("stale_after", channel.stale_after, kOptional);
  key("workers", channel.workers, kOptional);
  key("recovery_port", channel.recovery_port, kOptional);
  key("twin", channel.twin, kOptional);
  key("twin_listen", channel.twin_listen, kOptional);
  key("twin_via", channel.twin_via, kOptional);
  key("incarnation", channel.incarnation, kOptional);
  key("on_demand", channel.on_demand, kOptional);
  key("direct", channel.is_direct, kOptional);
  key("derived", channel.derived, kOptional);
  key("journal", channel.journal, kOptional);
  key("cluster", channel.cluster, Usually{std::optional<Spread>{}});
  key("route", channel.route, Usually{std::optional<Route>{}});
  const Admission open;
  key("allow_from", channel.admission.sources, Usually{open.sources});
  key("publishers", channel.admission.publishers, Usually{open.publishers});
  key("passes", channel.admission.passes, Usually{open.passes});
}

void keys_of(Is<User> auto& user, auto& key) {
  key("name", user.name);
  key("roles", user.roles, kOptional);
  key("reads", user.reads, kOptional);
  key("writes", user.writes, kOptional);
  key("destinations", user.destinations, kOptional);
  key("max_subscriptions", user.max_subscriptions, kOptional);
}

void keys_of(Is<UserToken> auto& token, auto& key) {
  key("id", token.id);
  key("hash", token.hash);
  key("created", token.created);
}

void keys_of(Is<Roster> auto& roster, auto& key) {
  key("users", roster.users);
  key("tokens", roster.tokens);
}

void keys_of(Is<Subscription> auto& subscription, auto& key) {
  key("name", subscription.name);
  key("channel", subscription.channel);
  key("filter", subscription.filter, kOptional);
  key("to", subscription.to);
  key("framing", subscription.options.framing, kOptional);
  key("via", subscription.options.via, kOptional);
  key("follow", subscription.options.follow, kOptional);
  key("include_status", subscription.options.include_status, kOptional);
  key("on_gap", subscription.options.on_gap, kOptional);
  const Flow usual;
  key("rate", subscription.options.flow.rate, Usually{usual.rate});
  key("priority", subscription.options.flow.priority, Usually{usual.priority});
  key("max_queue", subscription.options.flow.max_queue, Usually{usual.max_queue});
  key("on_full", subscription.options.flow.on_full, Usually{usual.on_full});
  key("conflate", subscription.options.flow.conflate, Usually{usual.conflate});
  key("runs_code", subscription.options.runs_code, Usually{false});
  key("paced", subscription.options.is_paced, Usually{false});
  key("causal", subscription.options.is_causal, Usually{false});
  key("member", subscription.options.member, Usually{std::string{}});
  key("tracked", subscription.options.is_tracked, Usually{false});
  key("snapshot", subscription.has_snapshot, Usually{false});
  key("share", subscription.share, Usually{std::string{}});
  key("owner", subscription.owner, Usually{std::string{}});
  key("own_filter", subscription.own_filter, Usually{std::optional<std::string>{}});
}

void keys_of(Is<Place> auto& place, auto& key) {
  key("channel", place.channel);
  key("session", place.session);
  key("number", place.number);
  key("has_begun", place.has_begun);
}

void keys_of(Is<Booking> auto& booking, auto& key) {
  key("change", booking.change);
  key("undo", booking.undo);
}

void keys_of(Is<Plant> auto& plant, auto& key) {
  key("channels", plant.channels);
  key("subscriptions", plant.subscriptions);
  key("booked", plant.booked, kOptional);
}

void keys_of(Is<Queue> auto& queue, auto& key) {
  key("name", queue.name);
  key("channel", queue.channel);
  key("filter", queue.filter, kOptional);
  key("durable", queue.is_durable, kOptional);
  key("follow", queue.follow, kOptional);
  key("include_status", queue.include_status, kOptional);
  key("key", queue.key, kOptional);
  key("ack_within", queue.ack_within, kOptional);
  key("max_tries", queue.max_tries, kOptional);
  key("owner", queue.owner, kOptional);
  key("origin", queue.origin, kOptional);
}

void keys_of(Is<QueueCall> auto& call, auto& key) {
  key("member", call.member);
  key("first", call.is_first, kOptional);
  key("last", call.is_last, kOptional);
  key("acknowledged", call.acknowledged, kOptional);
  key("fetches", call.fetches, kOptional);
  key("room", call.room, kOptional);
  key("wait", call.wait, kOptional);
  key("formats", call.formats, kOptional);
  key("after", call.after, kOptional);
  key("waiting", call.waiting, kOptional);
  key("taken", call.taken, kOptional);
}

void keys_of(Is<View> auto& view, auto& key) {
  key("number", view.number);
  key("members", view.members);
  key("joined", view.joined);
  key("left", view.left);
  key("failed", view.failed);
}

void keys_of(Is<Rewind> auto& rewind, auto& key) {
  key("subscription", rewind.subscription);
  key("position", rewind.position);
}

void keys_of(Is<Change> auto& change, auto& key) {
  key("remove_subscriptions", change.remove_subscriptions);
  key("remove_channels", change.remove_channels);
  key("add_channels", change.add_channels);
  key("put_subscriptions", change.put_subscriptions);
  key("at", change.at, kOptional);
  key("only_cancels_from", change.only_cancels_from, kOptional);
  key("booked", change.booked, kOptional);
  key("revise_channels", change.revise_channels, kOptional);
  key("rewinds", change.rewinds, Usually{std::vector<Rewind>{}});
  key("are_lapsed", change.are_lapsed, Usually{false});
  key("interests", change.interests, Usually{std::vector<Interests>{}});
}

void keys_of(Is<SourceReport> auto& source, auto& key) {
  key("name", source.name);
  key("events", source.events);
  key("queued", source.queued);
  key("queued_bytes", source.queued_bytes);
}

void keys_of(Is<JournalReport> auto& journal, auto& key) {
  key("position", journal.position);
  key("written", journal.written);
  key("fault", journal.fault);
}

void keys_of(Is<ChannelReport> auto& channel, auto& key) {
  key("name", channel.name);
  key("worker", channel.worker);
  key("host", channel.host);
  key("address", channel.address);
  key("state", channel.state);
  key("session", channel.session);
  key("first_sequence", channel.first_sequence);
  key("next_sequence", channel.next_sequence);
  key("twin", channel.twin);
  key("twin_fault", channel.twin_fault);
  key("counters", channel.counters);
  key("sources", channel.sources);
  key("at", channel.at);
  key("code_fault", channel.code_fault);
  key("code_skip", channel.code_skip);
  key("journal", channel.journal);
  key("view", channel.view);
  key("members", channel.members);
  key("trunk", channel.trunk);
}

void keys_of(Is<StreamReport> auto& stream, auto& key) {
  key("channel", stream.channel);
  key("to", stream.to);
  key("recovery", stream.recovery);
  key("session", stream.session);
  key("next_sequence", stream.next_sequence);
  key("subscriptions", stream.subscriptions);
  key("catching_up", stream.is_catching_up);
  key("slow", stream.slow);
  key("counters", stream.counters);
}

void keys_of(Is<SubscriptionReport> auto& subscription, auto& key) {
  key("name", subscription.name);
  key("matches", subscription.matches);
  key("recovery", subscription.recovery);
}

void keys_of(Is<PartReport> auto& part, auto& key) {
  key("name", part.name);
  key("counters", part.counters);
}

void keys_of(Is<Report> auto& report, auto& key) {
  key("channels", report.channels);
  key("streams", report.streams);
  key("ports", report.ports);
  key("workers", report.workers);
  key("subscriptions", report.subscriptions);
}

void keys_of(Is<Inquiry> auto& inquiry, auto& key) {
  key("after_channel", inquiry.after_channel);
  key("after_to", inquiry.after_to);
  key("max_streams", inquiry.max_streams);
  key("only_slow_streams", inquiry.only_slow_streams);
  key("subscriptions", inquiry.subscriptions);
}

void keys_of(Is<CaptureTarget> auto& target, auto& key) {
  key("channel", target.channel);
  key("to", target.to, kOptional);
}

void keys_of(Is<CaptureOrder> auto& order, auto& key) {
  key("id", order.id);
  key("start", order.start);
  key("is_last", order.is_last);
}

}  // namespace coding

PENSTOCK_CODEC(IdlFile);
PENSTOCK_CODEC(Code);
PENSTOCK_CODEC(Derivation);
PENSTOCK_CODEC(Demand);
PENSTOCK_CODEC(DemandQuestion);
PENSTOCK_CODEC(Channel);
PENSTOCK_CODEC(Subscription);
PENSTOCK_CODEC(User);
PENSTOCK_CODEC(Roster);
PENSTOCK_CODEC(Plant);
PENSTOCK_CODEC(Change);
PENSTOCK_CODEC(Booking);
PENSTOCK_CODEC(View);
PENSTOCK_CODEC(Queue);
PENSTOCK_CODEC(QueueCall);
PENSTOCK_CODEC(Report);
PENSTOCK_CODEC(Inquiry);
PENSTOCK_CODEC(CaptureTarget);
PENSTOCK_CODEC(CaptureOrder);
template Result<Code> decode_known(const Json&);
template Result<Demand> decode_known(const Json&);
template Result<View> decode_known(const Json&);

}  // namespace penstock::plant

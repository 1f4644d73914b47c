#include "plant/codec.h"

#include <algorithm>
#include <concepts>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>

#include "base/diagnostic.h"
#include "plant/capture.h"
#include "plant/demand.h"
#include "plant/plant.h"
#include "plant/queue.h"
#include "plant/report.h"
#include "plant/users.h"

namespace penstock::plant {
namespace {

enum Presence { kRequired, kOptional };

/// Makes a key optional, and leaves it out where it has this value.
template <typename T>
struct Usually {
  const T& value;
};

template <typename T>
Usually(const T&) -> Usually<T>;

/// A `Record` that is being read, or a const one that is being written.
template <typename T, typename Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

/// Written as null when it is absent.
template <typename T>
concept Nullable = std::same_as<T, std::optional<typename T::value_type>>;

using Texts = std::map<std::string, std::string>;

// Each record lists its keys once, for both directions.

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
  key("max_queue", derivation.max_queue, kOptional);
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
  key("queue", subscription.options.flow.queue, Usually{usual.queue});
  key("on_full", subscription.options.flow.on_full, Usually{usual.on_full});
  key("conflate", subscription.options.flow.conflate, Usually{usual.conflate});
  key("runs_code", subscription.options.runs_code, Usually{false});
  key("paced", subscription.options.is_paced, Usually{false});
  key("causal", subscription.options.is_causal, Usually{false});
  key("member", subscription.options.member, Usually{std::string{}});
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
}

void keys_of(Is<Reading> auto& reading, auto& key) {
  key("name", reading.name);
  key("value", reading.value);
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
}

void keys_of(Is<StreamReport> auto& stream, auto& key) {
  key("channel", stream.channel);
  key("to", stream.to);
  key("recovery", stream.recovery);
  key("session", stream.session);
  key("next_sequence", stream.next_sequence);
  key("subscriptions", stream.subscriptions);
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

// Values that are written as the words that a user would type.

std::string words_for(Duration duration) { return format_duration(duration); }
std::string words_for(const std::string& text) { return text; }
auto words_for(const auto& value) -> decltype(to_string(value)) { return to_string(value); }

template <typename T>
concept Worded = requires(const T& value) {
  words_for(value);
};

template <Worded T>
Result<T> parse(const std::string& text) {
  if constexpr (std::same_as<T, Duration>) return parse_duration(text);
  if constexpr (std::same_as<T, Endpoint>) return parse_endpoint(text);
  if constexpr (std::same_as<T, Ipv4>) return parse_ipv4(text);
  if constexpr (std::same_as<T, Subnet>) return parse_subnet(text);
  if constexpr (std::same_as<T, Role>) return parse_role(text);
  if constexpr (std::same_as<T, Publishers>) return parse_publishers(text);
  if constexpr (std::same_as<T, Framing>) return parse_framing(text);
  if constexpr (std::same_as<T, OnGap>) return parse_on_gap(text);
  if constexpr (std::same_as<T, OnFull>) return parse_on_full(text);
  if constexpr (std::same_as<T, Placement>) return parse_placement(text);
  if constexpr (std::same_as<T, std::string>) return text;
}

template <typename T>
Result<T> decode_scalar(const Json& json) {
  if constexpr (Worded<T>) {
    if (json.is_string()) return parse<T>(json.get_ref<const std::string&>());
    return fail("expected a string, found {}", json.type_name());
  } else if constexpr (std::same_as<T, bool>) {
    if (json.is_boolean()) return json.get<bool>();
    return fail("expected true or false, found {}", json.type_name());
  } else {
    constexpr T kMost = std::numeric_limits<T>::max();
    if (json.is_number_unsigned() && json.get<std::uint64_t>() <= kMost) return json.get<T>();
    return fail("expected a whole number from 0 to {}", kMost);
  }
}

template <typename List>
Result<List> decode_list(const Json& json) {
  if (!json.is_array()) return fail("expected an array, found {}", json.type_name());
  List list(json.size());
  for (std::size_t i = 0; i < list.size(); ++i) {
    TRY_ASSIGN(list[i], decode<typename List::value_type>(json[i]));
  }
  return list;
}

Result<Texts> decode_texts(const Json& json) {
  if (!json.is_object()) return fail("expected an object, found {}", json.type_name());
  Texts texts;
  for (const auto& item : json.items()) {
    if (!item.value().is_string()) {
      return fail("{}: expected a string, found {}", item.key(), item.value().type_name());
    }
    texts[item.key()] = item.value();
  }
  return texts;
}

/// Fills a record's members from an object, and remembers the first mistake.
class RecordReader {
 public:
  explicit RecordReader(const Json& object) : object_{object} {}

  template <typename T>
  void operator()(std::string_view key, T& member, Presence presence = kRequired) {
    known_.push_back(key);
    if (!outcome_) return;
    const auto found = object_.find(key);
    if (found == object_.end()) {
      if (presence == kRequired) outcome_ = fail("the key '{}' is missing", key);
    } else if (Result<T> value = decode<T>(*found)) {
      member = std::move(*value);
    } else {
      outcome_ = fail("{}: {}", key, value.error().message);
    }
  }

  template <typename T>
  void operator()(std::string_view key, T& member, Usually<T> /*usual*/) {
    (*this)(key, member, kOptional);
  }

  /// An unknown key comes first, since a misspelling also explains a missing one.
  [[nodiscard]] Result<> finish() const {
    for (const auto& item : object_.items()) {
      if (std::ranges::find(known_, item.key()) != known_.end()) continue;
      return fail("unknown key '{}'{}", item.key(), did_you_mean(item.key(), known_));
    }
    return outcome_;
  }

 private:
  const Json& object_;
  std::vector<std::string_view> known_;
  Result<> outcome_;
};

struct RecordWriter {
  template <typename T>
  void operator()(const char* key, const T& member, Presence /*presence*/ = kRequired) {
    object[key] = encode(member);
  }

  template <typename T>
  void operator()(const char* key, const T& member, Usually<T> usual) {
    if (member != usual.value) (*this)(key, member);
  }

  Json object;
};

template <typename Record>
Result<Record> decode_record(const Json& json) {
  if (!json.is_object()) return fail("expected an object, found {}", json.type_name());
  Record record;
  RecordReader reader{json};
  keys_of(record, reader);
  TRY(reader.finish());
  return record;
}

}  // namespace

template <typename T>
Json encode(const T& value) {
  if constexpr (Worded<T>) {
    return words_for(value);
  } else if constexpr (std::integral<T> || std::same_as<T, Texts>) {
    return value;
  } else if constexpr (Nullable<T>) {
    return value ? encode(*value) : Json();
  } else if constexpr (std::ranges::range<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(encode(item));
    return list;
  } else {
    RecordWriter writer;
    keys_of(value, writer);
    return std::move(writer.object);
  }
}

template <typename T>
Result<T> decode(const Json& json) {
  if constexpr (Worded<T> || std::integral<T>) {
    return decode_scalar<T>(json);
  } else if constexpr (Nullable<T>) {
    if (json.is_null()) return T{};
    return decode<typename T::value_type>(json);
  } else if constexpr (std::same_as<T, Texts>) {
    return decode_texts(json);
  } else if constexpr (std::ranges::range<T>) {
    return decode_list<T>(json);
  } else {
    return decode_record<T>(json);
  }
}

template <typename T>
std::string serialize(const T& value) {
  return json_text(encode(value));
}

template <typename T>
Result<T> deserialize(std::string_view text) {
  return parse_json(text).and_then(decode<T>);
}

#define PENSTOCK_CODEC(Record)                   \
  template Json encode(const Record&);           \
  template Result<Record> decode(const Json&);   \
  template std::string serialize(const Record&); \
  template Result<Record> deserialize(std::string_view)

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

}  // namespace penstock::plant

#include "ctl/daemon/cluster/agreement/accord.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/diagnostic.h"
#include "plant/coding/codec.h"

namespace penstock::ctl::cluster {
namespace {

template <typename T>
Result<> read_into(T& into, const Etcd::Record& record) {
  if (record.created == 0) return {};
  Result<T> value = plant::deserialize<T>(record.value);
  if (!value) return fail("etcd's key {} cannot be read: {}", record.key, value.error().message);
  into = std::move(*value);
  return {};
}

Result<> read_charter(Accord& accord) {
  const Etcd::Record& record = accord.record(keys::kCharter);
  // First, because a newer one's other keys would be refused for the wrong reason.
  const plant::Json charter = plant::parse_json(record.value).value_or(plant::Json{});
  if (charter.is_object() && charter.value("version", plant::Json{}) > kLayoutVersion) {
    return fail("etcd has a cluster of a newer Penstock, in layout {}; this one reads {}",
                charter.at("version").dump(), kLayoutVersion);
  }
  return read_into(accord.charter, record);
}

Result<> read_records(Accord& accord) {
  TRY(read_charter(accord));
  TRY(read_into(accord.topology, accord.record(keys::kTopology)));
  const auto is_seated = [](const Member& each) {
    return each.seat >= 1 && each.seat <= plant::kMaxAppliances;
  };
  if (!std::ranges::all_of(accord.topology.members, is_seated)) {
    return fail("etcd's key {} has a seat that is not from 1 to {}", keys::kTopology,
                plant::kMaxAppliances);
  }
  for (const Etcd::Record* each : accord.under(keys::kLive)) {
    Revision& in_force = accord.live[each->key.substr(keys::kLive.size())];
    if (!absl::SimpleAtoi(each->value, &in_force)) in_force = 0;
  }
  for (const Etcd::Record* each : accord.under(keys::kChannels)) {
    const std::string rest = each->key.substr(keys::kChannels.size());
    const std::string name = rest.substr(0, rest.find('/'));
    if (each->key == keys::claim(name)) TRY(read_into(accord.claims[name], *each));
    if (each->key != keys::spec(name)) continue;
    plant::Channel& channel = accord.channels[name];
    TRY(read_into(channel, *each));
    if (channel.name == name && channel.cluster && !channel.cluster->homes.empty()) continue;
    return fail("etcd's key {} is not of a channel of that name with a home", each->key);
  }
  return {};
}

}  // namespace

const Member* Topology::find(std::string_view name) const {
  const auto found = std::ranges::find(members, name, &Member::name);
  return found != members.end() ? &*found : nullptr;
}

Result<const Member*> Topology::member(std::string_view name) const {
  if (const Member* found = find(name)) return found;
  std::vector<std::string_view> known(members.size());
  std::ranges::transform(members, known.begin(), &Member::name);
  return fail("the cluster has no appliance '{:.80}'{}", name, did_you_mean(name, known));
}

std::string Topology::name_of(Seat seat) const {
  const auto found = std::ranges::find(members, seat, &Member::seat);
  return found != members.end() ? found->name : fmt::format("#{}", seat);
}

Accord Accord::of(Records records, Revision revision) {
  Accord accord{std::move(records), revision};
  if (const Result<> read = read_records(accord); !read) accord.fault = read.error().message;
  return accord;
}

const Etcd::Record& Accord::record(std::string_view key) const {
  static const Etcd::Record kNone;
  const auto found = records.find(key);
  return found != records.end() ? *found->second : kNone;
}

std::vector<const Etcd::Record*> Accord::under(std::string_view prefix) const {
  std::vector<const Etcd::Record*> found;
  for (auto each = records.lower_bound(prefix);
       each != records.end() && each->first.starts_with(prefix); ++each) {
    found.push_back(each->second.get());
  }
  return found;
}

const Claim* Accord::claim_on(const std::string& channel) const {
  const auto found = claims.find(channel);
  return found != claims.end() ? &found->second : nullptr;
}

}  // namespace penstock::ctl::cluster

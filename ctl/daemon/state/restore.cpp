#include "ctl/daemon/state/restore.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "ctl/daemon/log.h"

namespace penstock::ctl {
namespace {

constexpr Duration kLeastAnswerTime = std::chrono::seconds{5};
constexpr Duration kAnswerTimeForEachSubscription = std::chrono::microseconds{100};
constexpr Duration kAnswerTimeForAnyRegex = std::chrono::minutes{5};
constexpr Duration kAnswerTimeForEachRegex = std::chrono::milliseconds{50};
constexpr int kMaxTriesWithFollowers = 16;

bool may_have_regex(const plant::Subscription& subscription) {
  const char* filter = subscription.filter.c_str();
  return strcasestr(filter, "matches") != nullptr || strcasestr(filter, "like") != nullptr;
}

using StreamKey = decltype(Faults::streams)::key_type;

plant::Plant plant_without(const Faults& left_out, const Inventory& inventory) {
  plant::Plant rest;
  for (const auto& [name, channel] : inventory.channels()) {
    if (!left_out.of_channel(name)) rest.channels.push_back(channel);
  }
  for (const auto& [name, each] : inventory.subscriptions()) {
    if (!left_out.of_stream(each.channel, each.to)) rest.subscriptions.push_back(each);
  }
  return rest;
}

void list_streams_of(const std::string& channel, const Inventory& inventory, Faults& missing) {
  for (const auto& stream : inventory.streams_of(channel)) missing.streams[{channel, stream.first}];
}

Faults missing_from(const plant::Report& running, const Inventory& inventory) {
  Faults missing;
  for (const auto& channel : inventory.channels()) missing.channels[channel.first];
  for (const plant::ChannelReport& channel : running.channels) {
    missing.channels.erase(channel.name);
    list_streams_of(channel.name, inventory, missing);
  }
  for (const auto& stream : running.streams) missing.streams.erase({stream.channel, stream.to});
  return missing;
}

/// Halves a refused batch until the streams at fault stand alone.
Result<> start_streams(const plant::Client& dataplane, const Inventory& inventory,
                       std::span<const StreamKey> streams, Faults& refused) {
  if (streams.empty()) return {};
  plant::Change change;
  for (const auto& [channel, to] : streams) {
    for (const std::string& name : inventory.streams_of(channel).at(to)) {
      change.put_subscriptions.push_back(inventory.subscriptions().at(name));
    }
  }
  TRY_ASSIGN(const plant::Verdict verdict,
             dataplane.apply(change, answer_time(inventory, change.put_subscriptions)));
  if (!verdict.refusal) return {};
  if (streams.size() == 1) {
    refused.streams[streams.front()] = verdict.refusal->message;
    return {};
  }
  TRY(start_streams(dataplane, inventory, streams.first(streams.size() / 2), refused));
  return start_streams(dataplane, inventory, streams.subspan(streams.size() / 2), refused);
}

/// Starts the channel and its streams as they were before its booked changes, with those, in one
/// step. Returns false if it has none, or if any part is refused.
Result<bool> start_with_bookings(const plant::Client& dataplane, const Inventory& inventory,
                                 const Timetable& timetable, const std::string& name) {
  const Timetable own = timetable.of(name);
  if (own.bookings.empty()) return false;
  plant::Plant part;
  for (const auto& [key, each] : inventory.subscriptions()) {
    if (each.channel == name) part.subscriptions.push_back(each);
  }
  own.rewind(part, {});
  const plant::Change change{.add_channels = {inventory.channels().at(name)},
                             .put_subscriptions = std::move(part.subscriptions),
                             .booked = std::move(part.booked)};
  TRY_ASSIGN(const plant::Verdict verdict,
             dataplane.apply(change, answer_time(inventory, change.put_subscriptions)));
  return !verdict.refusal;
}

std::vector<plant::Subscription> followers_of(const std::string& channel,
                                              const Inventory& inventory) {
  std::vector<plant::Subscription> followers;
  for (const auto& [to, names] : inventory.streams_of(channel)) {
    if (inventory.subscriptions().at(*names.begin()).options.follow.empty()) continue;
    for (const std::string& name : names) followers.push_back(inventory.subscriptions().at(name));
  }
  return followers;
}

/// A port that has left the configuration may strand too many to find them one by one.
Result<> leave_out_stranded(const plant::Client& dataplane,
                            std::vector<plant::Subscription>& followers) {
  if (followers.empty()) return {};
  TRY_ASSIGN(const plant::Report report, dataplane.inspect({.max_streams = 0}, kLeastAnswerTime));
  std::erase_if(followers, [&](const plant::Subscription& each) {
    const std::string& via = each.options.via;
    return !via.empty() && std::ranges::count(report.ports, via, &plant::PartReport::name) == 0;
  });
  return {};
}

/// A journal gives streams their open orders back only as the channel starts, so those that follow
/// orders start with it. Its other streams are added to the `missing`.
Result<plant::Verdict> start_channel(const plant::Client& dataplane, const Inventory& inventory,
                                     const plant::Channel& channel, Faults& missing) {
  plant::Change change{.add_channels = {channel}};
  std::vector<plant::Subscription>& followers = change.put_subscriptions;
  if (channel.journal) followers = followers_of(channel.name, inventory);
  TRY(leave_out_stranded(dataplane, followers));
  for (int tries = 1;; ++tries) {
    TRY_ASSIGN(plant::Verdict verdict, dataplane.apply(change, answer_time(inventory, followers)));
    if (!verdict.refusal) break;
    const auto blamed = std::ranges::find_if(followers, [&](const plant::Subscription& each) {
      return verdict.refusal->message.starts_with(plant::prefix_for(each.name));
    });
    if (followers.empty()) return verdict;
    const bool goes_on = blamed != followers.end() && tries < kMaxTriesWithFollowers;
    std::erase_if(followers, [&, to = goes_on ? blamed->to : Endpoint{}](const auto& each) {
      return !goes_on || each.to == to;
    });
  }
  list_streams_of(channel.name, inventory, missing);
  for (const plant::Subscription& each : followers) missing.streams.erase({channel.name, each.to});
  if (channel.journal && followers.size() != followers_of(channel.name, inventory).size()) {
    log::warning(fmt::format(
        "channel '{}' has started without some streams, which will not follow their open orders",
        channel.name));
  }
  return plant::Verdict{};
}

}  // namespace

Duration answer_time(const Inventory& inventory, std::span<const plant::Subscription> coming) {
  const auto patterns = std::ranges::count_if(coming, may_have_regex);
  return kLeastAnswerTime +
         kAnswerTimeForEachSubscription * (inventory.subscriptions().size() + coming.size()) +
         (patterns != 0 ? kAnswerTimeForAnyRegex + kAnswerTimeForEachRegex * patterns : Duration{});
}

Result<Faults> restore(const plant::Client& dataplane, const Inventory& inventory,
                       const Timetable& timetable, const plant::Report& running) {
  plant::Plant plant = plant_without({}, inventory);
  timetable.rewind(plant, running);
  const Duration timeout = answer_time(inventory, plant.subscriptions);
  TRY_ASSIGN(const auto whole, dataplane.reconcile(plant, timeout));
  if (!whole.refusal) return Faults{};

  Faults missing = missing_from(running, inventory);
  TRY_ASSIGN(const auto part, dataplane.reconcile(plant_without(missing, inventory), timeout));
  if (part.refusal) return fail("the data plane refuses the registry: {}", part.refusal->message);
  return start_missing(dataplane, inventory, timetable, std::move(missing));
}

Result<Faults> start_missing(const plant::Client& dataplane, const Inventory& inventory,
                             const Timetable& timetable, Faults missing) {
  Faults refused;
  for (const plant::Channel* channel : inventory.sources_first()) {
    const std::string& name = channel->name;
    if (!missing.channels.contains(name)) continue;
    TRY_ASSIGN(const bool has_started, start_with_bookings(dataplane, inventory, timetable, name));
    if (has_started) continue;
    TRY_ASSIGN(const plant::Verdict verdict,
               start_channel(dataplane, inventory, *channel, missing));
    if (verdict.refusal) {
      refused.channels[name] = verdict.refusal->message;
      continue;
    }
    if (timetable.of(name).bookings.empty()) continue;
    log::warning(
        fmt::format("channel '{}' cannot start whole, so its booked changes are made now", name));
  }
  std::vector<StreamKey> streams;
  streams.reserve(missing.streams.size());
  for (const auto& stream : missing.streams) streams.push_back(stream.first);
  TRY(start_streams(dataplane, inventory, streams, refused));
  return refused;
}

}  // namespace penstock::ctl

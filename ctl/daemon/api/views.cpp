#include "ctl/daemon/api/views.h"

#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ctl/daemon/inventory/leases.h"
#include "plant/coding/codec.h"

namespace penstock::ctl {
namespace {

Json or_null(const std::optional<std::string>& text) { return text ? Json(*text) : Json(); }

Json or_null(std::optional<Endpoint> address) {
  return address ? Json(to_string(*address)) : Json();
}

Json unless_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string_view name_of(Health::State state) {
  switch (state) {
    case Health::State::kStarting: return "starting";
    case Health::State::kRunning: return "running";
    case Health::State::kUnresponsive: return "unresponsive";
    case Health::State::kDown: return "down";
    case Health::State::kStopping: break;
  }
  return "stopping";
}

/// The counters as keys beside those of `facts`.
Json with_counters(Json facts, const Readings& counters) {
  for (const Reading& reading : counters) facts.emplace(reading.name, reading.value);
  return facts;
}

Json show_parts(const std::vector<plant::PartReport>& parts) {
  Json shown = Json::object();
  for (const auto& part : parts) shown[part.name] = with_counters(Json::object(), part.counters);
  return shown;
}

Json show_stage(const plant::ChannelReport& channel) {
  Json sources = Json::object();
  for (const auto& [name, events, queued, bytes] : channel.sources) {
    sources[name] = {{"events", events}, {"queued", queued}, {"queued_bytes", bytes}};
  }
  return {{"at", channel.at},
          {"code_fault", unless_empty(channel.code_fault)},
          {"code_skip", unless_empty(channel.code_skip)},
          {"sources", std::move(sources)}};
}

}  // namespace

Json show_status(const Health& health, const Deployment::View& view, const Site& site) {
  const bool ready = health.state == Health::State::kRunning;
  const std::size_t leases = count_leases(view.inventory);
  return {{"ready", ready},
          {"version", PENSTOCK_VERSION},
          {"pid", getpid()},
          {"dataplane",
           {{"state", name_of(health.state)},
            {"reason", ready ? Json() : Json(health.reason)},
            {"pid", health.pid == 0 ? Json() : Json(health.pid)},
            {"restarts", health.restarts}}},
          {"ports", site.ports},
          {"channels", view.inventory.channels().size()},
          {"subscriptions", view.inventory.subscriptions().size() - leases},
          {"leases", leases},
          {"faults", view.faults.sentences()}};
}

Json show_spread(const plant::Spread& spread) {
  return {{"homes", spread.homes},
          {"routing", to_string(spread.routing)},
          {"mode", to_string(spread.mode)},
          {"tolerance", spread.tolerance},
          {"depth", spread.depth}};
}

Json show_channel(const plant::Channel& channel, const Deployment::View& view, const Site& site) {
  std::size_t subscriptions = 0;
  std::size_t leases = 0;
  for (const auto& [to, members] : view.inventory.streams_of(channel.name)) {
    subscriptions += members.size() - count_leases_in(members);
    leases += count_leases_in(members);
  }
  Json shown = plant::encode(channel);
  shown.erase("idl");
  shown.erase("passes");
  shown.erase("route");
  if (channel.cluster) shown["cluster"] = show_spread(*channel.cluster);
  shown.emplace("allow_from", Json::array());
  shown["publishers"] =
      channel.takes_publishers() ? Json(to_string(channel.admission.publishers)) : Json();
  shown["via"] = site.port_named(channel.route && !channel.route->has_lines ? "" : channel.via);
  shown["via_b"] = channel.via_b ? Json(site.port_named(*channel.via_b)) : Json();
  shown["twin_via"] = channel.twin ? Json(site.port_named(channel.twin_via)) : Json();
  const bool is_up = view.health.state == Health::State::kRunning;
  const auto location = is_up ? view.inventory.location_of(channel.name) : std::nullopt;
  shown["host"] = location ? Json(to_string(location->host)) : Json();
  shown["address"] = location ? or_null(location->address) : Json();
  shown["subscriptions"] = subscriptions;
  shown["leases"] = leases;
  if (channel.derived) {
    shown["from"] = channel.derived->from;
    const auto source = view.inventory.channel(channel.derived->from.front());
    shown["input_schema"] = source ? Json((*source)->schema) : Json();
  }
  shown["fault"] = or_null(view.faults.of_channel(channel.name));
  return shown;
}

Json show_subscription(const plant::Subscription& subscription,
                       const plant::SubscriptionReport* running, const Faults& faults,
                       const Site& site) {
  Json shown = plant::encode(subscription);
  shown.erase("share");
  shown.erase("own_filter");
  shown["filter"] = subscription.own_filter.value_or(subscription.filter);
  shown["filter_in_force"] = subscription.own_filter ? Json(subscription.filter) : Json();
  shown["owner"] = unless_empty(subscription.owner);
  shown["snapshot"] = subscription.has_snapshot;
  shown["auto"] = !subscription.share.empty();
  shown["via"] = site.port_named(subscription.options.via);
  const auto& [rate, priority, max_queue, on_full, conflate] = subscription.options.flow;
  shown.update({{"rate", rate},
                {"priority", priority},
                {"max_queue", max_queue},
                {"on_full", to_string(on_full)},
                {"conflate", format_duration(conflate)}});
  shown["recovery"] = running != nullptr ? or_null(running->recovery) : Json();
  shown["matches"] = running != nullptr ? Json(running->matches) : Json();
  shown["fault"] = or_null(faults.of_stream(subscription.channel, subscription.to));
  return shown;
}

Json show_streams(const plant::Report& report) {
  Json shown = Json::array();
  for (const plant::StreamReport& stream : report.streams) {
    shown.push_back(with_counters({{"channel", stream.channel},
                                   {"to", to_string(stream.to)},
                                   {"recovery", or_null(stream.recovery)},
                                   {"session", stream.session},
                                   {"next_sequence", stream.next_sequence},
                                   {"subscriptions", stream.subscriptions},
                                   {"slow", unless_empty(stream.slow)}},
                                  stream.counters));
  }
  return shown;
}

Json show_stats(const plant::Report& report) {
  Json channels = Json::object();
  for (const plant::ChannelReport& channel : report.channels) {
    channels[channel.name] = with_counters({{"worker", channel.worker},
                                            {"state", channel.state},
                                            {"session", channel.session},
                                            {"first_sequence", channel.first_sequence},
                                            {"next_sequence", channel.next_sequence},
                                            {"twin", unless_empty(channel.twin)},
                                            {"twin_fault", unless_empty(channel.twin_fault)}},
                                           channel.counters);
    if (channel.journal)
      channels[channel.name]["journal_fault"] = unless_empty(channel.journal->fault);
    if (channel.view != 0)
      channels[channel.name].update({{"view", channel.view}, {"members", channel.members}});
    if (!channel.at.empty()) channels[channel.name].update(show_stage(channel));
  }
  Json subscriptions = Json::object();
  for (const plant::SubscriptionReport& each : report.subscriptions) {
    subscriptions[each.name] = {{"matches", each.matches}};
  }
  return {{"channels", std::move(channels)},
          {"streams", show_streams(report)},
          {"subscriptions", std::move(subscriptions)},
          {"ports", show_parts(report.ports)},
          {"workers", show_parts(report.workers)}};
}

}  // namespace penstock::ctl

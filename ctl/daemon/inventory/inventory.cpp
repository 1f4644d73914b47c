#include "ctl/daemon/inventory/inventory.h"

#include "base/diagnostic.h"

namespace penstock::ctl {
namespace {

/// A suggestion is sought among this many names on each side of where the unknown one would be.
constexpr std::size_t kNeighbours = 500;

template <typename T>
Result<const T*> find(const Inventory::ByName<T>& items, std::string_view kind,
                      std::string_view name) {
  auto item = items.lower_bound(name);
  if (item != items.end() && item->first == name) return &item->second;

  for (std::size_t i = 0; i < kNeighbours && item != items.begin(); ++i) --item;
  std::vector<std::string_view> near;
  for (; item != items.end() && near.size() < 2 * kNeighbours; ++item) near.push_back(item->first);
  return fail("there is no {} '{}'{}", kind, name, did_you_mean(name, near));
}

}  // namespace

void Inventory::put_schemas(const KnownSchemas& schemas) {
  for (const KnownSchemaPtr& schema : schemas) schemas_[schema->name()] = schema;
}

void Inventory::locate(const plant::Report& running) {
  locations_.clear();
  for (const auto& channel : running.channels) {
    locations_[channel.name] = {channel.host, channel.address};
  }
}

void Inventory::apply(const plant::Change& change) {
  ++revision_;
  for (const std::string& name : change.remove_subscriptions) remove_subscription(name);
  // Before the channels, since one of these may be leaving a channel that goes.
  for (const plant::Subscription& each : change.put_subscriptions) remove_subscription(each.name);
  for (const std::string& name : change.remove_channels) {
    channels_.erase(name);
    locations_.erase(name);
    streams_.erase(name);
  }
  for (const plant::Channel& channel : change.add_channels) channels_[channel.name] = channel;
  for (const plant::Channel& channel : change.revise_channels) channels_[channel.name] = channel;
  for (const plant::Subscription& each : change.put_subscriptions) add_subscription(each);
}

Inventory Inventory::outline() const {
  Inventory copy;
  copy.adopt_rolls(*this);
  copy.channels_ = channels_;
  copy.locations_ = locations_;
  for (const auto& [channel, streams] : streams_) {
    for (const auto& [to, members] : streams)
      copy.add_subscription(subscriptions_.at(*members.begin()));
  }
  copy.latest_group_ = latest_group_;
  return copy;
}

std::optional<Endpoint> Inventory::group_with(const std::string& channel,
                                              const std::string& share) const {
  const auto found = groups_.lower_bound({channel, share, {}});
  if (found == groups_.end()) return std::nullopt;
  const auto& [its_channel, its_share, group] = *found;
  return its_channel == channel && its_share == share ? std::optional{group} : std::nullopt;
}

plant::Change Inventory::inverse_of(const plant::Change& change) const {
  plant::Change inverse;
  for (const std::string& name : change.remove_subscriptions) {
    inverse.put_subscriptions.push_back(subscriptions_.at(name));
  }
  for (const std::string& name : change.remove_channels) {
    inverse.add_channels.push_back(channels_.at(name));
  }
  for (const plant::Channel& channel : change.add_channels) {
    inverse.remove_channels.push_back(channel.name);
  }
  for (const plant::Channel& channel : change.revise_channels) {
    inverse.revise_channels.push_back(channels_.at(channel.name));
  }
  for (const plant::Subscription& subscription : change.put_subscriptions) {
    inverse.remove_subscriptions.push_back(subscription.name);
    const auto replaced = subscriptions_.find(subscription.name);
    if (replaced != subscriptions_.end()) inverse.put_subscriptions.push_back(replaced->second);
  }
  return inverse;
}

std::vector<plant::IdlFile> Inventory::idl_files() const {
  std::vector<plant::IdlFile> files;
  std::map<std::string_view, std::size_t> position_of_text;
  for (const auto& [name, schema] : schemas_) {
    if (schema->is_built_in) continue;
    const auto [entry, is_new] = position_of_text.try_emplace(*schema->idl, files.size());
    if (is_new) files.push_back({.text = *schema->idl});
    files[entry->second].schemas.push_back(name);
  }
  return files;
}

std::vector<const plant::Channel*> Inventory::sources_first() const {
  std::vector<const plant::Channel*> all;
  all.reserve(channels_.size());
  for (const auto& [name, channel] : channels_) all.push_back(&channel);
  return plant::sources_first(all);
}

const Inventory::Streams& Inventory::streams_of(std::string_view channel) const {
  static const Streams kNone;
  const auto found = streams_.find(channel);
  return found == streams_.end() ? kNone : found->second;
}

std::optional<Location> Inventory::location_of(std::string_view channel) const {
  const auto found = locations_.find(channel);
  return found == locations_.end() ? std::nullopt : std::optional{found->second};
}

std::span<const Endpoint> Inventory::lines_of(const plant::Channel& channel) const {
  if (!channel.listen.empty()) return channel.listen;
  const auto found = locations_.find(channel.name);
  if (found == locations_.end() || !found->second.address) return {};
  return {&*found->second.address, 1};
}

Result<KnownSchemaPtr> Inventory::schema(std::string_view name) const {
  if (const auto found = schemas_.find(name); found != schemas_.end()) return found->second;
  // The likeliest slip is to leave the module out.
  const std::string ending = fmt::format("::{}", name);
  for (const auto& [scoped, schema] : schemas_) {
    if (!scoped.ends_with(ending)) continue;
    return fail("there is no schema '{}'; did you mean '{}'?", name, scoped);
  }
  return Failure{find(schemas_, "schema", name).error()};
}

Result<const schemas::Schema*> Inventory::schema_of(std::string_view channel) const {
  TRY_ASSIGN(const plant::Channel* found, this->channel(channel));
  return schema(found->schema).map([](const KnownSchemaPtr& known) { return known->schema.get(); });
}

Result<const plant::Channel*> Inventory::channel(std::string_view name) const {
  return find(channels_, "channel", name);
}

Result<const plant::Subscription*> Inventory::subscription(std::string_view name) const {
  return find(subscriptions_, "subscription", name);
}

void Inventory::add_subscription(const plant::Subscription& subscription) {
  const auto& [name, channel, filter, to, options, share, owner, own_filter, has_snapshot] =
      subscription;
  subscriptions_[name] = subscription;
  streams_[channel][to].insert(name);
  if (!owner.empty()) owned_[std::string{plant::user_of_token(owner)}].insert(name);
  if (!share.empty() && groups_.emplace(channel, share, to).second) latest_group_ = to.address;
}

void Inventory::remove_subscription(const std::string& name) {
  const auto removed = subscriptions_.extract(name);
  if (removed.empty()) return;
  if (const auto owned = owned_.find(plant::user_of_token(removed.mapped().owner));
      owned != owned_.end()) {
    owned->second.erase(name);
    if (owned->second.empty()) owned_.erase(owned);
  }
  Streams& streams = streams_.at(removed.mapped().channel);
  const auto stream = streams.find(removed.mapped().to);
  stream->second.erase(name);
  if (!stream->second.empty()) return;
  groups_.erase({removed.mapped().channel, removed.mapped().share, stream->first});
  streams.erase(stream);
}

}  // namespace penstock::ctl

#include "ctl/daemon/cluster/membership/vault.h"

#include "ctl/daemon/inventory/leases.h"
#include "ctl/daemon/log.h"
#include "matcher/language/digest.h"
#include "plant/coding/codec.h"
#include "plant/coding/lines.h"

namespace penstock::ctl::cluster {

std::size_t Vault::shelf_of(std::string_view subscription) {
  return matcher::digest_of(bytes_of(subscription)).front() % kShelves;
}

Result<std::vector<plant::Subscription>> Vault::load() {
  TRY_ASSIGN(const Etcd::Listing listing, etcd_.list(prefix_));
  std::vector<plant::Subscription> all;
  for (const Etcd::Record& each : listing.records) {
    for (std::string_view rest = each.value; !rest.empty();) {
      Result<plant::Subscription> next =
          plant::deserialize<plant::Subscription>(plant::take_line(rest));
      if (!next) return fail("etcd's key {} cannot be read: {}", each.key, next.error().message);
      all.push_back(std::move(*next));
    }
  }
  return all;
}

void Vault::note(const plant::Change& change) {
  const std::scoped_lock lock{mutex_};
  for (const std::string_view name : change.subscriptions()) {
    if (!is_lease(name)) dirty_.set(shelf_of(name));
  }
}

/// A few at a time, so that a large import holds nothing else up for long.
Vault::Shelves Vault::take_dirty() {
  constexpr std::size_t kShelvesAtOnce = 32;
  const std::scoped_lock lock{mutex_};
  Shelves taken;
  for (std::size_t shelf = 0; shelf < kShelves && taken.count() < kShelvesAtOnce; ++shelf)
    taken[shelf] = dirty_[shelf];
  dirty_ &= ~taken;
  return taken;
}

void Vault::store(const Deployment& deployment) {
  const std::hash<std::string> hash_of;
  if (!is_surveyed_) {
    const Result<Etcd::Listing> listing = etcd_.list(prefix_);
    if (!listing) return;
    for (const Etcd::Record& each : listing->records) stored_[each.key] = hash_of(each.value);
    is_surveyed_ = true;
  }
  Shelves left = take_dirty();
  if (left.none()) return;
  std::array<std::vector<plant::Subscription>, kShelves> contents;
  for (const Deployment::View view = deployment.view();
       const auto& [name, each] : view.inventory.subscriptions()) {
    if (const std::size_t shelf = shelf_of(name); left[shelf] && !is_lease(name))
      contents[shelf].push_back(each);
  }
  for (std::size_t shelf = 0; shelf < kShelves; left.reset(shelf++)) {
    if (!left[shelf]) continue;
    const std::string key = fmt::format("{}{:02x}", prefix_, shelf);
    std::string text;
    for (const plant::Subscription& each : contents[shelf])
      text.append(plant::serialize(each)).append("\n");
    if (stored_.try_emplace(key, hash_of("")).first->second == hash_of(text)) continue;
    if (text.size() > Etcd::kMaxBytes) {
      log::warning(fmt::format(
          "etcd's copy of the subscriptions is out of date: {} would be too large", key));
      continue;
    }
    stored_[key] = 0;  // whatever happens, it may have reached etcd
    if (!etcd_.transact({}, {{key, text.empty() ? std::nullopt : std::optional{text}}})) break;
    stored_[key] = hash_of(text);
  }
  const std::scoped_lock lock{mutex_};
  dirty_ |= left;
}

}  // namespace penstock::ctl::cluster

#include "dataplane/updater/agenda.h"

#include <utility>

#include "dataplane/stream/session_name.h"
#include "wire/twin/message.h"

namespace penstock::dataplane {
namespace {

/// Sums, so that the order does not matter. Nor do destinations, which differ between twins.
std::uint64_t digest_of(const plant::Change& change, const plant::Place& place) {
  std::uint64_t put = 0;
  std::uint64_t removed = 0;
  for (const plant::Subscription& each : change.put_subscriptions) put += hash_of(each);
  for (const std::string& name : change.remove_subscriptions) removed += hash_of(bytes_of(name));
  return hash_of({place.number, put, removed}) | 1;
}

}  // namespace

void Agenda::book(plant::Change change) {
  plant::Place place = std::exchange(change.at, std::nullopt).value();
  const std::uint64_t digest = digest_of(change, place);
  entries_.push_back({++ids_, digest, std::move(place), std::move(change)});
  count_.set(size());
}

void Agenda::cancel_last() {
  entries_.pop_back();
  count_.set(size());
}

plant::Change Agenda::take_first(bool is_late) {
  Entry first = std::move(entries_.front());
  entries_.pop_front();
  for (Entry& later : entries_) {
    if (!is_late || later.place.session != first.place.session) break;
    later.is_late = true;
  }
  taken_ = first.digest;
  return std::move(first.change);
}

bool Agenda::leave_out(const std::set<std::string_view>& subscriptions) {
  bool has_changed = false;
  for (Entry& entry : entries_) {
    if (!entry.change.leave_out(subscriptions)) continue;
    entry.digest = digest_of(entry.change, entry.place);
    has_changed = true;
  }
  std::erase_if(entries_,
                [](const Entry& entry) { return entry.change.subscription_count() == 0; });
  return has_changed;
}

void Agenda::list_subscriptions(std::set<std::string_view>& into) const {
  for (const Entry& entry : entries_) into.merge(entry.change.subscriptions());
}

void Agenda::fill_in(ChannelPlan& plan) {
  count_.set(size());
  plan.kept_change = std::exchange(taken_, std::nullopt);
  if (!empty()) plan.booking = {first_id(), entries_.front().place, entries_.front().is_late};
  for (const Entry& entry : entries_) {
    if (plan.coming_changes.size() == wire::twin::Status::kComingChanges) break;
    plan.coming_changes.push_back(entry.digest);
  }
}

}  // namespace penstock::dataplane

#include "ctl/daemon/state/timetable.h"

#include <algorithm>
#include <map>

namespace penstock::ctl {
namespace {

using plant::Booking;

const plant::Place& place_of(const Booking& booking) { return booking.change.at.value(); }

Result<> check_order(const plant::Place& place, std::span<const Booking> earlier) {
  for (const Booking& booking : earlier) {
    const plant::Place& other = place_of(booking);
    if (other.channel != place.channel) continue;
    if (other.session == place.session && other.number > place.number) {
      return fail("a change is booked at event {}, so a later one cannot be at {}", other.number,
                  place.number);
    }
    if (place.has_begun && !other.has_begun && other.session != place.session) {
      return fail("a change is booked for a later session, so none can be booked for this one");
    }
  }
  return {};
}

/// Names are the appliance's, so a booking on one channel would hit its namesake on another.
Result<> check_names_are_free(const plant::Change& change, std::span<const Booking> bookings) {
  std::map<std::string_view, std::string_view> channel_of;
  for (const Booking& booking : bookings) {
    for (const std::string_view name : booking.change.subscriptions()) {
      channel_of[name] = place_of(booking).channel;
    }
  }
  for (const plant::Subscription& each : change.put_subscriptions) {
    const auto booked = channel_of.find(each.name);
    if (booked == channel_of.end() || booked->second == each.channel) continue;
    return fail("the name '{}' is still taken by a change that was booked on channel '{}'",
                each.name, booked->second);
  }
  return {};
}

/// A twin needs the changes that it has made, in order to rejoin.
bool is_spared_by(const plant::Change& change, const Booking& booking) {
  const plant::Place& place = place_of(booking);
  return change.only_cancels_from && place.has_begun && place.number < *change.only_cancels_from;
}

}  // namespace

Result<Timetable> Timetable::with(const plant::Change& change, const Inventory& inventory) const {
  TRY(check_names_are_free(change, bookings));
  Timetable next = *this;
  if (!change.at) {
    std::erase_if(next.bookings, [&](const Booking& each) {
      return std::ranges::count(change.remove_channels, place_of(each).channel) != 0;
    });
    const auto overridden =
        bookings.empty() ? std::set<std::string_view>{} : change.subscriptions();
    for (Booking& each : next.bookings) {
      if (is_spared_by(change, each)) continue;
      each.change.leave_out(overridden);
      each.undo.leave_out(overridden);
    }
    std::erase_if(next.bookings,
                  [](const Booking& each) { return each.change.subscription_count() == 0; });
    return next;
  }

  TRY(check_order(*change.at, bookings));
  std::size_t subscriptions = change.subscription_count();
  for (const Booking& each : bookings) subscriptions += each.change.subscription_count();
  if (bookings.size() >= kMaxChanges || subscriptions > kMaxSubscriptions) {
    return fail(
        "at most {} changes, of {} subscriptions in all, can be booked with --at-seq; those "
        "of a twin count until their session is over",
        kMaxChanges, kMaxSubscriptions);
  }
  next.bookings.push_back({change, inventory.inverse_of(change)});
  return next;
}

void Timetable::follow(const plant::Report& running, const Inventory& inventory) {
  for (const plant::ChannelReport& feed : running.channels) {
    const auto is_own = [&](const Booking& each) { return place_of(each).channel == feed.name; };
    auto left = static_cast<std::uint64_t>(std::ranges::count_if(bookings, is_own));
    if (left == 0) continue;
    const bool has_twin = inventory.channels().at(feed.name).twin.has_value();
    const std::uint64_t unmade = value_of(feed.counters, "booked_changes");
    std::vector<Booking> kept;
    for (Booking& each : bookings) {
      if (is_own(each)) {
        plant::Place& place = each.change.at.value();
        const bool is_running =
            feed.is_in_session() && (place.session.empty() || place.session == feed.session);
        if (is_running) place = {place.channel, feed.session, place.number, true};
        if (left-- > unmade && !(has_twin && is_running)) continue;
      }
      kept.push_back(std::move(each));
    }
    bookings = std::move(kept);
  }
}

Timetable Timetable::of(std::string_view channel) const {
  Timetable own;
  std::ranges::copy_if(bookings, std::back_inserter(own.bookings),
                       [&](const Booking& each) { return place_of(each).channel == channel; });
  return own;
}

void Timetable::rewind(plant::Plant& plant, const plant::Report& running) const {
  std::map<std::string_view, const plant::Subscription*> before;  // null where there was none
  for (const Booking& each : bookings) {
    const std::string& channel = place_of(each).channel;
    if (std::ranges::count(running.channels, channel, &plant::ChannelReport::name) != 0) continue;
    plant.booked.push_back(each.change);
    for (const plant::Subscription& old : each.undo.put_subscriptions) {
      before.try_emplace(old.name, &old);
    }
    for (const std::string& name : each.undo.remove_subscriptions) {
      before.try_emplace(name, nullptr);
    }
  }
  std::erase_if(plant.subscriptions, [&](const auto& each) { return before.contains(each.name); });
  for (const auto& [name, old] : before) {
    if (old != nullptr) plant.subscriptions.push_back(*old);
  }
}

}  // namespace penstock::ctl

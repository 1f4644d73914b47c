#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include <string_view>

#include "base/counter.h"
#include "dataplane/plan.h"
#include "plant/plant.h"

namespace penstock::dataplane {

/// The changes that are booked for places in one channel's feed, in their order.
class Agenda {
 public:
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] std::uint64_t first_id() const { return entries_.front().id; }

  /// The change has its place.
  void book(plant::Change change);
  void cancel_last();
  /// Takes out the first, which the channel's next plan is then to make. If it is late, so are the
  /// others of its session.
  plant::Change take_first(bool is_late);
  void note_failure() { failures_.add(); }

  /// A change that is made at once overrides what is booked for its subscriptions. Returns true if
  /// anything was.
  bool leave_out(const std::set<std::string_view>& subscriptions);
  void list_subscriptions(std::set<std::string_view>& into) const;

  void fill_in(ChannelPlan& plan);

  /// For any thread.
  [[nodiscard]] Readings readings() const {
    return {{"booked_changes", count_.value()}, {"failed_changes", failures_.value()}};
  }

 private:
  struct Entry {
    std::uint64_t id = 0;
    std::uint64_t digest = 0;
    plant::Place place;
    plant::Change change;
    bool is_late = false;
  };

  std::deque<Entry> entries_;
  std::uint64_t ids_ = 0;
  std::optional<std::uint64_t> taken_;  ///< a digest
  Counter count_;
  Counter failures_;
};

}  // namespace penstock::dataplane

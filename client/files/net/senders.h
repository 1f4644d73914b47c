#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "client/files/offer.h"

namespace penstock::client::files {

/// The latest senders whose offers a receiver has seen, in the order of their first.
class Senders {
 public:
  struct Known {
    std::uint64_t rank = 0;
    std::string name;
    bool is_settled = false;  ///< its further offers are passed over
    bool has_been_put_off = false;
  };

  [[nodiscard]] bool knows(PeerId sender) const { return known_.contains(sender); }

  Known& note(const Offer& offer) {
    if (order_.size() == kMost && !known_.contains(offer.sender.id)) {
      known_.erase(order_.front());
      order_.pop_front();
    }
    const auto [found, is_new] = known_.try_emplace(offer.sender.id, Known{count_, offer.name});
    if (is_new) {
      order_.push_back(offer.sender.id);
      ++count_;
    }
    return found->second;
  }

  /// The senders of earlier offers of its name in their order, and then its own.
  std::vector<PeerId> lineage_of(const Offer& offer) {
    const std::uint64_t rank = note(offer).rank;
    std::vector<PeerId> lineage;
    for (const PeerId id : order_) {
      const Known& each = known_.at(id);
      if (each.rank <= rank && each.name == offer.name) lineage.push_back(id);
    }
    return lineage;
  }

  /// That offer's file has come. No earlier one of its name may replace it.
  void settle_up_to(const Offer& offer) {
    for (const PeerId id : lineage_of(offer)) known_.at(id).is_settled = true;
  }

 private:
  static constexpr std::size_t kMost = 4096;

  std::map<PeerId, Known> known_;
  std::deque<PeerId> order_;
  std::uint64_t count_ = 0;
};

}  // namespace penstock::client::files

#pragma once

#include <deque>
#include <map>
#include <string>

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

  /// That offer's file has come. No earlier one of its name may replace it.
  void settle_up_to(const Offer& offer) {
    const std::uint64_t rank = note(offer).rank;
    for (auto& [id, each] : known_) each.is_settled |= each.rank <= rank && each.name == offer.name;
  }

 private:
  static constexpr std::size_t kMost = 4096;

  std::map<PeerId, Known> known_;
  std::deque<PeerId> order_;
  std::uint64_t count_ = 0;
};

}  // namespace penstock::client::files

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace penstock::wire::cluster {

/// How far each publisher's events have been delivered. After a change of home, publishers send
/// again what was not yet safe, and whoever has had it already knows that by this.
/// Used by one thread. Allocates only when it is made.
class Seen {
 public:
  /// Twice as many as a channel takes at once. One more displaces the one that has been quietest.
  static constexpr std::size_t kMaxPublishers = 2048;

  Seen() { marks_.reserve(kMaxPublishers); }

  /// The number after its last, or 0. The caller may raise it.
  std::uint64_t& next_of(std::uint64_t publisher) {
    if (latest_ == marks_.size() || marks_[latest_].publisher != publisher) turn_to(publisher);
    return marks_[latest_].next;
  }

  /// Notes an event, and returns false if it has been seen before.
  bool add(std::uint64_t publisher, std::uint64_t number) {
    std::uint64_t& next = next_of(publisher);
    if (number < next) return false;
    next = number + 1;
    return true;
  }

 private:
  struct Mark {
    std::uint64_t publisher = 0;
    std::uint64_t next = 0;
    std::uint64_t turn = 0;
  };

  void turn_to(std::uint64_t publisher) {
    auto found = std::ranges::find(marks_, publisher, &Mark::publisher);
    if (found == marks_.end()) {
      found = marks_.size() < kMaxPublishers ? marks_.emplace(marks_.end())
                                             : std::ranges::min_element(marks_, {}, &Mark::turn);
      *found = {publisher};
    }
    found->turn = ++turns_;
    latest_ = found - marks_.begin();
  }

  std::vector<Mark> marks_;
  std::size_t latest_ = 0;
  std::uint64_t turns_ = 0;
};

}  // namespace penstock::wire::cluster

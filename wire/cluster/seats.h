#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "plant/cluster.h"

namespace penstock::wire::cluster {

using plant::Seat;

/// The seat of no appliance. Whoever asks for it gets every event, wanted by anyone or not.
inline constexpr Seat kEverything = 0;

/// A set of appliances.
struct Seats {
  static constexpr Seat kCount = plant::kMaxAppliances + 1;

  static constexpr Seats all() { return {{UINT64_MAX, UINT64_MAX}}; }
  static constexpr Seats just(Seat seat) {
    Seats one;
    one.add(seat);
    return one;
  }
  static Seats of(std::span<const Seat> list) {
    Seats some;
    for (const Seat seat : list) some.add(seat);
    return some;
  }

  constexpr void add(Seat seat) { words[seat / 64 % 2] |= std::uint64_t{1} << seat % 64; }
  constexpr void remove(Seat seat) { words[seat / 64 % 2] &= ~(std::uint64_t{1} << seat % 64); }

  [[nodiscard]] constexpr bool has(Seat seat) const {
    return (words[seat / 64 % 2] >> seat % 64 & 1) != 0;
  }
  [[nodiscard]] constexpr bool empty() const { return (words[0] | words[1]) == 0; }
  [[nodiscard]] constexpr bool includes(Seats other) const { return (*this & other) == other; }
  [[nodiscard]] constexpr unsigned size() const {
    return std::popcount(words[0]) + std::popcount(words[1]);
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    const std::array<std::uint64_t, 2> copy = words;  // so that `visit` may change the set
    for (Seat word = 0; word < copy.size(); ++word) {
      for (std::uint64_t left = copy[word]; left != 0; left &= left - 1) {
        visit(64 * word + std::countr_zero(left));
      }
    }
  }
  /// The appliances alone. This one allocates.
  [[nodiscard]] std::vector<Seat> list() const {
    std::vector<Seat> seats;
    for_each([&](Seat seat) {
      if (seat != kEverything) seats.push_back(seat);
    });
    return seats;
  }

  friend constexpr Seats operator&(Seats a, Seats b) {
    return {{a.words[0] & b.words[0], a.words[1] & b.words[1]}};
  }
  friend constexpr Seats operator|(Seats a, Seats b) {
    return {{a.words[0] | b.words[0], a.words[1] | b.words[1]}};
  }
  friend constexpr bool operator==(Seats a, Seats b) {
    return a.words[0] == b.words[0] && a.words[1] == b.words[1];
  }

  std::array<std::uint64_t, 2> words{};
};

/// A set that one thread writes and others read. A reader may see half of a change.
class SharedSeats {
 public:
  void set(Seats seats) {
    low_.set(seats.words[0]);
    high_.set(seats.words[1]);
  }
  [[nodiscard]] Seats value() const { return {{low_.value(), high_.value()}}; }

 private:
  Counter low_;
  Counter high_;
};

}  // namespace penstock::wire::cluster

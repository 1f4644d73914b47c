#pragma once

#include "matcher/chains.h"
#include "matcher/language/digest.h"

namespace penstock::matcher {

/// A position in the arrays that hold what is known of a key or an order. Counts from 1.
using Slot = std::uint32_t;
inline constexpr Slot kNoSlot = 0;

/// Gives slots to names. Used by one thread. Never allocates.
class SlotTable {
 public:
  explicit SlotTable(std::size_t capacity) : chains_{capacity, capacity} {}

  [[nodiscard]] std::size_t size() const { return chains_.size(); }

  void prefetch(Digest name) const { __builtin_prefetch(&chains_.head_of(name[0])); }
  [[nodiscard]] Slot find(Digest name) const { return link_to(name); }
  /// The name must be new. Gives no slot if the table is full.
  Slot add(Digest name) { return chains_.add({name}); }

  void remove(Digest name) {
    if (Slot& link = link_to(name); link != kNoSlot) chains_.release(chains_.unlink(link));
  }

  /// `from` must be there, and `to` new.
  void rename(Digest from, Digest to) {
    const Slot slot = chains_.unlink(link_to(from));
    chains_[slot].value = {to};
    chains_.relink(slot);
  }

  void clear() { chains_.clear(); }

 private:
  struct Named {
    Digest name{};

    [[nodiscard]] std::uint64_t key() const { return name[0]; }
  };

  [[nodiscard]] Slot& link_to(Digest name) const {
    Slot* link = &chains_.head_of(name[0]);
    while (*link != kNoSlot && chains_[*link].value.name != name) link = &chains_[*link].next;
    return *link;
  }

  Chains<Named> chains_;
};

}  // namespace penstock::matcher

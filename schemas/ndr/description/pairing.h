#pragma once

#include <vector>

#include "schemas/ndr/format.h"

/// Which members of a sender's struct stand for which of a receiver's.
namespace penstock::ndr {

struct StructPair {
  const Type& from;
  const Type& to;

  /// The sender's members of the same name that can be there when `target` is.
  [[nodiscard]] std::vector<const Member*> sources_of(const Member& target) const;

  /// Whether both are in branches, and their discriminators have the same name.
  [[nodiscard]] bool share_discriminator(const Member& source, const Member& target) const;

  /// Whether both are in the same branch, or neither is in any.
  [[nodiscard]] bool are_chosen_together(const Member& source, const Member& target) const;
};

/// The sequences of the struct whose length is at `offset`.
std::vector<const Member*> sequences_counted_at(const Format& format, const Type& owner,
                                                std::int64_t offset);

bool counts(const Format& format, const Member& counter, const Member& sequence);

/// Whether the member is the length of a sequence beside it, and so gets its value from that.
bool is_length(const Format& format, const Type& owner, const Member& member);

/// Less than its capacity, if a signed member counts it.
std::size_t most_elements(const Format& format, const Type& owner, const Member& sequence);

/// Whether no event has both of these members of one struct.
bool are_exclusive(const Member& a, const Member& b);

}  // namespace penstock::ndr

#pragma once

#include <array>
#include <cstdint>

#include "base/bytes.h"
#include "matcher/language/expression.h"

namespace penstock::matcher {

/// A hash that is wide enough to stand for what it was made from.
using Digest = std::array<std::uint64_t, 2>;

/// `earlier` chains one to the next.
Digest digest_of(Bytes bytes, Digest earlier = {});

/// The same for parts of filters that differ only in spelling, or in the order of `and`'s and
/// `or`'s operands.
Digest digest_of(const Filter& filter, NodeId node);
Digest digest_of(const Filter& filter, const Recall& recall);

}  // namespace penstock::matcher

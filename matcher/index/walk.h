#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <cstddef>
#include <span>

#include "matcher/index/read_burst.h"
#include "matcher/rules/packer.h"
#include "matcher/trie/node.h"
#include "matcher/trie/sieve.h"

namespace penstock::matcher {

using Visits = std::array<Visit, 8 * kBurst + kVisitsAhead>;
using Roots = std::array<TrieNode, kAudiences>;

/// Lists the leaves that each event of a burst reaches, in the order of the events. Gathers them in
/// `room`, and calls `take` whenever that is nearly full, and at the end.
void walk(const Roots& roots, const ReadBurst& read, const Commons& commons, Visits& room,
          absl::FunctionRef<void(std::span<const Visit>)> take);

}  // namespace penstock::matcher

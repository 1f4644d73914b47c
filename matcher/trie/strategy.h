#pragma once

#include <optional>
#include <span>

#include "matcher/trie/branch.h"

/// How the trie chooses each node's column and method. Nothing is known of the events, so they are
/// taken to fall where the entries' own keys do.
namespace penstock::matcher {

/// The test that leaves an event the fewest rows, or nothing if a leaf would do as well.
std::optional<Branch::Test> choose_test(std::span<const Entry> entries, const Columns& columns,
                                        const TriePath& path);

/// Sets the branch's order, its number of children and its cuts, to suit the entries under them.
void choose_cuts(RangeBranch& branch, std::span<const Entry> entries);

}  // namespace penstock::matcher

#pragma once

#include <cstdint>
#include <initializer_list>

#include "base/bytes.h"
#include "plant/plant.h"
#include "wire/session_spelling.h"

/// A stream's session is named by a hash of what began it, and never by chance, the clock or its
/// destination. So two appliances that are given the same feed and subscriptions agree on it.
namespace penstock::dataplane {

std::uint64_t hash_of(Bytes bytes);
std::uint64_t hash_of(std::initializer_list<std::uint64_t> parts);
/// Covers all that decides which events the subscription brings.
std::uint64_t hash_of(const plant::Subscription& subscription);

using wire::spell;

}  // namespace penstock::dataplane

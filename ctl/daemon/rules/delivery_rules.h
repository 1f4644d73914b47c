#pragma once

#include <chrono>
#include <cstdint>

#include "ctl/daemon/rules/rules.h"

/// The rules on recovery, twins, and streams that queue or conflate.
namespace penstock::ctl {

inline constexpr std::uint64_t kMaxRate = 10'000'000;
inline constexpr std::uint64_t kShortestQueue = 16;
inline constexpr std::uint64_t kLongestQueue = 100'000'000;
inline constexpr DurationRange kConflations{std::chrono::milliseconds{1}, std::chrono::minutes{1}};

/// `--recover-from`, `--from-start` and the twin.
Result<> check_peers(const plant::Channel& channel, const Site& site);

/// Checks the channel's own choice, or else finds ports that no channel or other program has.
Result<std::uint16_t> recovery_port_for(const plant::Channel& channel, const Inventory& inventory);

Result<> check_flow(const plant::Subscription& subscription, const plant::Channel& channel);
/// Refuses to conflate the events that an order book is built from.
Result<> check_conflation(const plant::Subscription& subscription, const schemas::Schema& schema);

}  // namespace penstock::ctl

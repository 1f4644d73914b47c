#pragma once

#include "ctl/daemon/rules/rules.h"

namespace penstock::ctl {

inline constexpr DurationRange kGapTimeouts{std::chrono::microseconds{100}, std::chrono::hours{1}};
inline constexpr DurationRange kStaleAfters{std::chrono::milliseconds{10}, std::chrono::hours{24}};

Result<> check_admission(const plant::Channel& channel);
Result<> check_new_channel(const plant::Channel& channel, const Inventory& inventory,
                           const Site& site);

/// The change that removes a channel with all that depends on it. Without `force`, only leases may.
Result<plant::Change> plan_channel_removal(const std::string& channel, bool force,
                                           const Inventory& inventory);

}  // namespace penstock::ctl

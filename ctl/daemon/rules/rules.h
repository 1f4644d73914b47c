#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"
#include "ctl/daemon/inventory/inventory.h"
#include "ctl/daemon/inventory/site.h"

/// What the rules on the plant share. None changes anything, and all expect every `via` normalised.
namespace penstock::ctl {

inline constexpr std::size_t kMaxName = 64;

struct DurationRange {
  Duration least;
  Duration most;
};

Result<> check_duration(std::string_view flag, Duration duration, DurationRange range);
Result<> check_port(const std::string& via, const Site& site);
Result<> check_host_or_group(Endpoint endpoint, const Site& site);

/// `kind` is what the name is for, such as "channel".
Result<> check_name(std::string_view kind, std::string_view name);

}  // namespace penstock::ctl

#pragma once

#include <fmt/chrono.h>

#include "journal/disk/block.h"

namespace penstock::ctl {

/// As `--from` takes it.
inline std::string format_moment(journal::WallTime time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  return fmt::format("{:%FT%T}.{:06}Z", fmt::gmtime(seconds.time_since_epoch().count()),
                     (time - seconds) / std::chrono::microseconds{1});
}

}  // namespace penstock::ctl

#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "base/result.h"

namespace penstock::schemas {

/// A time zone's rules, read once from tzdata. Any thread may use it.
class Zone {
 public:
  static Result<Zone> load(const std::string& name);

  /// How far the zone's clocks are ahead of UTC. Never allocates, and makes no system call.
  [[nodiscard]] std::chrono::seconds offset_at(std::int64_t unix_seconds) const;

 private:
  struct Rules;
  explicit Zone(std::shared_ptr<const Rules> rules) : rules_{std::move(rules)} {}

  std::shared_ptr<const Rules> rules_;
};

}  // namespace penstock::schemas

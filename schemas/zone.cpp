#include "schemas/zone.h"

#include <absl/time/time.h>

#include <algorithm>
#include <cctype>

namespace penstock::schemas {
namespace {

/// Abseil would also open any path, and `localtime`, which differs from host to host.
bool is_zone_name(std::string_view name) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view{"/_+-"}.find(letter) != std::string::npos;
  };
  return !name.empty() && std::isupper(static_cast<unsigned char>(name.front())) != 0 &&
         std::ranges::all_of(name, is_allowed);
}

}  // namespace

struct Zone::Rules : absl::TimeZone {};

Result<Zone> Zone::load(const std::string& name) {
  auto rules = std::make_shared<Rules>();
  if (!is_zone_name(name) || !absl::LoadTimeZone(name, rules.get())) {
    return fail("tzdata has no time zone '{}'; its names look like America/New_York", name);
  }
  return Zone{std::move(rules)};
}

std::chrono::seconds Zone::offset_at(std::int64_t unix_seconds) const {
  return std::chrono::seconds{rules_->At(absl::FromUnixSeconds(unix_seconds)).offset};
}

}  // namespace penstock::schemas

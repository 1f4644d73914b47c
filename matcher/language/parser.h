#pragma once

#include <cstddef>
#include <string_view>

#include "base/result.h"
#include "matcher/language/expression.h"

namespace penstock::matcher {

inline constexpr std::size_t kMaxFilterLength = std::size_t{256} << 10;

/// Parses a filter and checks it against the schema. A blank one is true of every event.
Result<Filter> parse(const schemas::Schema& schema, std::string_view text);

}  // namespace penstock::matcher

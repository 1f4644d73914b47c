#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "base/result.h"

namespace penstock::plant {

using Json = nlohmann::json;

Result<Json> parse_json(std::string_view text);

/// Compact JSON in ASCII. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& json);

}  // namespace penstock::plant

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "schemas/ndr/draft.h"

namespace penstock::ndr {

/// In one line, the elements of packed arrays aside. Each takes about 100 bytes while it is read.
inline constexpr std::size_t kMaxJsonValues = std::size_t{8} << 20;

struct JsonError {
  std::string message;  ///< names the field, if it lies in one
  bool is_incomplete = false;
};

/// Reads one JSON value into `draft`, replacing what that held. Numbers keep their text. Arrays and
/// objects nest at most `kMaxDepth` deep, as types do.
std::optional<JsonError> parse_json(std::string_view line, Draft& draft);

}  // namespace penstock::ndr

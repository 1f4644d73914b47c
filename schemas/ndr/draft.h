#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "schemas/ndr/format.h"

namespace penstock::ndr {

/// An event as JSON or a Python dict states it: values by name, with no layout yet.
struct Draft {
  enum class Kind : std::uint8_t { kNull, kBoolean, kNumber, kString, kArray, kObject };

  Kind kind = Kind::kNull;
  std::string key;           ///< in an object
  std::string text;          ///< a string, a number as JSON spells it, `true` or `false`
  std::vector<Draft> parts;  ///< of an array or an object
};

/// Lays the draft out as an event in `event`, replacing what that held. The error names the field.
Result<> build(const Format& format, const Draft& draft, std::vector<std::byte>& event);

}  // namespace penstock::ndr

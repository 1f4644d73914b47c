#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "schemas/ndr/format.h"

namespace penstock::ndr {

/// An event as JSON or a Python dict states it: values by name, with no layout yet.
struct Draft {
  enum class Kind : std::uint8_t {
    kNull,
    kBoolean,
    kNumber,
    kString,
    kArray,
    kObject,
    /// An array of numbers and booleans in `text`, each followed by a comma. A `Draft` for each
    /// would take a hundred times the memory of a sequence of octets.
    kPackedArray,
    /// A time that came with a unit of its own, as a whole number of nanoseconds in `text`.
    kTime,
  };

  Kind kind = Kind::kNull;
  std::string key;           ///< in an object
  std::string text;          ///< a string, a number as JSON spells it, `true` or `false`
  std::vector<Draft> parts;  ///< of an array or an object
};

/// Removes the first element from the text of a packed array, and puts it in `element`.
void unpack(std::string_view& packed, Draft& element);

/// What a format leaves open about an event's bytes.
struct Conventions {
  /// As exchanges do: text is padded with spaces, and a flat struct with branches ends after its
  /// last member that is there. Otherwise it is as C leaves a struct that began as zeros.
  bool is_feed = false;
  /// A key that is passed over in an event whose branch lacks it, as it only repeats another event.
  std::string looked_up;
};

/// Lays the draft out as an event in `event`, replacing what that held. The error names the field.
///
/// Every member needs a key, except one that is optional (for which null also means absent) and
/// one that counts a sequence. Integers and decimals must fit exactly. An enum is a name or a
/// number, and a float may be "NaN", "Infinity" or "-Infinity". Text is UTF-8, but characters in
/// place are stored as Latin-1 if only that fits.
Result<> build(const Format& format, const Draft& draft, std::vector<std::byte>& event,
               const Conventions& conventions = {});

}  // namespace penstock::ndr

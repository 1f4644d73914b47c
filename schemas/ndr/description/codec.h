#pragma once

#include <cstddef>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "schemas/ndr/format.h"

/// A description as it travels. docs/ndr.md specifies the bytes.
namespace penstock::ndr {

/// The canonical bytes of a valid description: each type that the root uses comes once, where a
/// depth-first walk first finishes it, and with only the attributes that its kind has.
std::vector<std::byte> write_description(const Description& description);

/// Checks only that the bytes are well formed, not what they say.
Result<Description> read_description(Bytes bytes);

}  // namespace penstock::ndr

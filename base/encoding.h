#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace penstock {

/// A text file as UTF-8 with no byte order mark and LF line ends, whichever editor saved it.
Result<std::string> to_plain_utf8(std::string_view file, std::string_view file_name);

}  // namespace penstock

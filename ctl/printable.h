#pragma once

#include <string>
#include <string_view>

namespace penstock::ctl {

/// Text that is safe on one line of a terminal or log: control characters, and bytes that are not
/// UTF-8, are spelled `\xNN`.
std::string printable(std::string_view text);

/// The same, but line breaks stay.
std::string printable_lines(std::string_view text);

}  // namespace penstock::ctl

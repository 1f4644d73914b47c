#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

/// A file's attributes are one text, such as `desk=fx;kind=close`.
namespace penstock::client::files {

/// UTF-8, with no control character.
bool is_plain_text(std::string_view text);

Result<> check_attributes(std::string_view attributes);
/// The keys and values of those that have been checked.
std::vector<std::pair<std::string_view, std::string_view>> split_attributes(
    std::string_view attributes);

/// One that passes the files that have all of those attributes, and pass `filter`.
Result<std::string> filter_with(std::string_view attributes, std::string filter);

}  // namespace penstock::client::files

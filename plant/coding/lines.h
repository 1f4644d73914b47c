#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"
#include "plant/plant.h"

/// Changes and plants as JSON Lines: the record without its subscriptions, and then each of those.
/// A million are thus never in memory as one JSON document.
namespace penstock::plant {

std::string to_lines(const Change& change);
std::string to_lines(const Plant& plant);
Result<Change> change_from_lines(std::string_view text);
Result<Plant> plant_from_lines(std::string_view text);

/// Removes the first line from `text`, and gives it without its end.
std::string_view take_line(std::string_view& text);

}  // namespace penstock::plant

#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "schemas/ndr/json/text.h"

namespace penstock::ndr {

/// One step from an object or an array to a part of it.
struct Step {
  std::string_view key;
  std::optional<std::size_t> index;
};

/// What starts an error, as in `field 'depth[2].price': `. Nothing for the event as a whole.
inline std::string blame(std::span<const Step> steps) {
  std::string path;
  for (const Step& step : steps) {
    if (step.index) {
      path += '[' + std::to_string(*step.index) + ']';
    } else {
      path.append(path.empty() ? "" : ".").append(excerpt(step.key));
    }
  }
  return steps.empty() ? path : "field '" + path + "': ";
}

}  // namespace penstock::ndr

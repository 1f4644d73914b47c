#include "schemas/schema.h"

#include <algorithm>

namespace penstock::schemas {

std::optional<FieldId> Schema::find(std::string_view field_name) const {
  const auto found = std::ranges::find(fields, field_name, &Field::name);
  if (found == fields.end()) return std::nullopt;
  return static_cast<FieldId>(found - fields.begin());
}

const Layout* Schema::common_layout(std::size_t size) const {
  const auto common = std::span{layouts}.subspan(branch_count);
  const auto found =
      std::ranges::find_if(common, [&](const Layout& each) { return each.size <= size; });
  return found == common.end() ? nullptr : &*found;
}

}  // namespace penstock::schemas

#include "plant/coding/json.h"

#include <nlohmann/json.hpp>

namespace penstock::plant {

Result<Json> parse_json(std::string_view text) {
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    return fail("the text is not valid JSON at byte {}", error.byte);
  } catch (const Json::out_of_range&) {
    return fail("the JSON holds a number that is too large");
  }
}

std::string json_text(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

}  // namespace penstock::plant

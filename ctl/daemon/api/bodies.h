#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "ctl/daemon/api/api.h"
#include "plant/coding/json.h"

/// What the routes share in reading requests and writing replies.
namespace penstock::ctl {

using plant::Json;
using Reply = Outcome<Json>;

inline const std::string& name_in(const Request& request) { return request.path.back(); }

inline Result<bool> flag_in(const Request& request, const std::string& key) {
  const auto found = request.query.find(key);
  if (found == request.query.end() || found->second == "false") return false;
  if (found->second == "true") return true;
  return fail("{} is true or false, not '{}'", key, found->second);
}

inline Reply done(const Outcome<>& outcome) {
  return outcome.map([] { return Json::object(); });
}

inline Json reply_with(const std::vector<std::string>& warnings) {
  return warnings.empty() ? Json::object() : Json{{"warnings", warnings}};
}

/// Refuses the keys that are the daemon's to fill in.
inline Result<> check_lacks(std::initializer_list<const char*> keys, const Json& body) {
  if (!body.is_object()) return fail("expected an object, found {}", body.type_name());
  for (const char* key : keys) {
    if (body.contains(key)) return fail("the key '{}' cannot be set here", key);
  }
  return {};
}

/// Takes the key `from` out of a body. Empty if it has none.
inline Result<std::string> take_from(Json& body) {
  const Json from = body.value("from", Json(""));
  body.erase("from");
  if (from.is_number_unsigned()) return from.dump();
  if (from.is_string()) return from.get<std::string>();
  return fail("from: expected a string or a whole number, found {}", from.type_name());
}

inline Result<Json> object_without(std::initializer_list<const char*> keys, std::string_view text) {
  TRY_ASSIGN(Json body, plant::parse_json(text));
  TRY(check_lacks(keys, body));
  return body;
}

}  // namespace penstock::ctl

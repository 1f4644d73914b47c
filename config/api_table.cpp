#include "config/tables.h"

namespace penstock::config {
namespace {

constexpr std::size_t kMaxAddress = 64;
constexpr std::size_t kMaxPath = 1024;

Result<> read_listen(const Value& value, Api& into) {
  std::string text;
  TRY(value.read_text(text, kMaxAddress));
  TRY_ASSIGN(into.listen, value.locate(parse_endpoint(text)));
  if (!into.listen.address.is_multicast()) return {};
  return value.refuse("listen must be an address of this host, or 0.0.0.0 for all of them");
}

constexpr auto kApiKeys = std::to_array<Key<Api>>({
    {"listen", read_listen},
    {"token_file", [](auto& value, auto& to) { return value.read_text(to.token_file, kMaxPath); }},
});

}  // namespace

Result<Api> read_api(const Value& table) {
  if (table.kind != Value::Kind::kTable) return table.refuse("write this table as [api]");
  Api api;
  for (const Value& member : table.members) {
    TRY_ASSIGN(const auto* key, find_key(kApiKeys, member, "[api]"));
    TRY(key->read(member, api));
  }
  for (const auto& key : kApiKeys) {
    if (table.find(key.name) == nullptr) return table.refuse("[api] needs the key '{}'", key.name);
  }
  return api;
}

}  // namespace penstock::config

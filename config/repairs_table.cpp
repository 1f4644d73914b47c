#include "config/tables.h"

namespace penstock::config {
namespace {

constexpr std::size_t kMaxSubnet = 64;
constexpr std::size_t kMaxAllowed = 64;
constexpr std::int64_t kMaxRepairRate = 10'000'000;

Result<> read_allow(const Value& value, Repairs& into) {
  if (value.kind != Value::Kind::kArray || value.members.size() > kMaxAllowed) {
    return value.refuse("allow must be a list of at most {} networks, as [\"10.1.0.0/16\"]",
                        kMaxAllowed);
  }
  std::vector<Subnet>& allowed = into.allow.emplace();
  for (const Value& member : value.members) {
    std::string text;
    TRY(member.read_text(text, kMaxSubnet));
    TRY_ASSIGN(allowed.emplace_back(), member.locate(parse_subnet(text)));
  }
  return {};
}

constexpr auto kRepairsKeys = std::to_array<Key<Repairs>>({
    {"allow", read_allow},
    {"rate", [](auto& value, auto& to) { return value.read(to.rate, 100, kMaxRepairRate); }},
});

}  // namespace

Result<Repairs> read_repairs(const Value& table) {
  if (table.kind != Value::Kind::kTable) return table.refuse("write this table as [repairs]");
  Repairs repairs;
  for (const Value& member : table.members) {
    TRY_ASSIGN(const auto* key, find_key(kRepairsKeys, member, "[repairs]"));
    TRY(key->read(member, repairs));
  }
  return repairs;
}

}  // namespace penstock::config


#include "config/tables.h"

namespace penstock::config {
namespace {

constexpr std::size_t kMaxRange = 64;
constexpr unsigned kShortestPrefix = 12;
/// 224.0.0.0/16 is for the network's own protocols.
constexpr std::uint32_t kControlBlock = 0xE000;

Result<> read_range(const Value& value, Groups& into) {
  std::string text;
  TRY(value.read_text(text, kMaxRange));
  const auto [first, length] = parse_subnet(text).value_or(Subnet{});
  if (!first.is_multicast() || text.find('/') == std::string::npos || length < kShortestPrefix) {
    return value.refuse(
        "range must be multicast groups with a prefix of {} to 32 bits, as \"239.192.0.0/16\"",
        kShortestPrefix);
  }
  into.first = first;
  into.count = std::uint32_t{1} << (32 - length);
  if (first.value % into.count != 0) {
    return value.refuse("a range of /{} starts at {}", length,
                        to_string(Ipv4{first.value / into.count * into.count}));
  }
  if (first.value >> 16 == kControlBlock)
    return value.refuse("the groups from 224.0.0.0 on are reserved for the network's own use");
  return {};
}

constexpr auto kGroupsKeys = std::to_array<Key<Groups>>({
    {"range", read_range},
    {"port", [](auto& value, auto& to) { return value.read(to.port, 1, UINT16_MAX); }},
});

}  // namespace

Result<Groups> read_groups(const Value& table) {
  if (table.kind != Value::Kind::kTable) return table.refuse("write this table as [groups]");
  Groups groups;
  for (const Value& member : table.members) {
    TRY_ASSIGN(const auto* key, find_key(kGroupsKeys, member, "[groups]"));
    TRY(key->read(member, groups));
  }
  return groups;
}

}  // namespace penstock::config

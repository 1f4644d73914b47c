#include "config/tables.h"

namespace penstock::config {
namespace {

constexpr std::size_t kMaxClusterText = 1024;
/// So that every channel has a port.
constexpr std::int64_t kLastLinkPort = UINT16_MAX - 255;

Result<> read_prefix(const Value& value, Cluster& into) {
  TRY(value.read_text(into.prefix, kMaxClusterText));
  if (into.prefix.ends_with('/')) return {};
  return value.refuse("prefix must end in '/', so that it is the start of no other cluster's");
}

Result<> read_lease(const Value& value, Cluster& into) {
  constexpr std::chrono::seconds kShortest{2};
  TRY(value.read_duration(into.lease, std::chrono::minutes{1}));
  if (into.lease >= kShortest && into.lease % std::chrono::seconds{1} == Duration::zero())
    return {};
  return value.refuse("lease must be whole seconds, from 2s to 1m");
}

constexpr auto kClusterKeys = std::to_array<Key<Cluster>>({
    {"name", [](auto& value, auto& to) { return value.read_text(to.name, kMaxClusterText); }},
    {"link_port", [](auto& value, auto& to) { return value.read(to.link_port, 1, kLastLinkPort); }},
    {"prefix", read_prefix},
    {"lease", read_lease},
    {"ca_file", [](auto& value, auto& to) { return value.read_text(to.ca_file, kMaxClusterText); }},
    {"certificate_file",
     [](auto& value, auto& to) { return value.read_text(to.certificate_file, kMaxClusterText); }},
    {"key_file",
     [](auto& value, auto& to) { return value.read_text(to.key_file, kMaxClusterText); }},
});

}  // namespace

Result<Cluster> read_cluster(const Value& table) {
  if (table.kind != Value::Kind::kTable) return table.refuse("write this table as [cluster]");
  Cluster cluster;
  for (const Value& member : table.members) {
    TRY_ASSIGN(const auto* key, find_key(kClusterKeys, member, "[cluster]"));
    TRY(key->read(member, cluster));
  }
  if (cluster.certificate_file.empty() == cluster.key_file.empty()) return cluster;
  return table.refuse("[cluster] needs both 'certificate_file' and 'key_file', or neither");
}

}  // namespace penstock::config

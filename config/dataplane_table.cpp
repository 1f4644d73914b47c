#include <climits>

#include "config/tables.h"

namespace penstock::config {
namespace {

using namespace std::chrono_literals;

constexpr unsigned kHighestCore = 1023;  // the last that a cpu_set_t holds
constexpr std::array<std::string_view, 3> kIdleNames{"auto", "spin", "sleep"};

Result<> read_cores(const Value& value, Dataplane& into) {
  if (value.kind != Value::Kind::kArray || value.members.size() > kMaxWorkers) {
    return value.refuse("cores must be a list of at most {} core numbers, as [2, 3]", kMaxWorkers);
  }
  for (const Value& member : value.members) {
    unsigned core = 0;
    TRY(member.read(core, 0, kHighestCore));
    if (std::ranges::count(into.cores, core) != 0) {
      return member.refuse("core {} is listed twice", core);
    }
    into.cores.push_back(core);
  }
  return {};
}

Result<> read_history(const Value& value, Dataplane& into) {
  if (value.read_size(into.history, 0, 0)) return {};
  return value.read_size(into.history, 64 << 20, std::size_t{64} << 30);
}

Result<> read_journals(const Value& value, Dataplane& into) {
  TRY(value.read_text(into.journals, PATH_MAX / 2));
  if (into.journals.starts_with('/')) return {};
  return value.refuse("journals must be a folder's whole path, starting with /");
}

// clang-format off
constexpr auto kDataplaneKeys = std::to_array<Key<Dataplane>>({
  {"workers",             [](auto& v, auto& to) { return v.read(to.workers, 1, kMaxWorkers); }},
  {"cores",               read_cores},
  {"idle",                [](auto& v, auto& to) { return v.read_choice(to.idle, kIdleNames); }},
  {"max_delay",           [](auto& v, auto& to) { return v.read_duration(to.max_delay, 1s); }},
  {"chain_above",         [](auto& v, auto& to) { return v.read_size(to.chain_above, 0, 1 << 16); }},
  {"reorder_buffer",      [](auto& v, auto& to) {
                            return v.read_size(to.reorder_bytes, 1 << 20, 1 << 30); }},
  {"history",             read_history},
  {"twin_log",            [](auto& v, auto& to) {
                            return v.read_size(to.twin_log, 1 << 20, std::size_t{256} << 30); }},
  {"max_followed_orders", [](auto& v, auto& to) {
                            return v.read(to.max_followed_orders, 1024, 1 << 28); }},
  {"max_keys",            [](auto& v, auto& to) { return v.read(to.max_keys, 1, 1 << 26); }},
  {"buffers",             [](auto& v, auto& to) { return v.read(to.buffers, 4096, 1 << 20); }},
  {"hugepages",           [](auto& v, auto& to) { return v.read(to.hugepages); }},
    {"journals",            read_journals},
    {"link_log",            [](auto& v, auto& to) { return v.read_size(to.link_log, 1 << 20, std::size_t{64} << 30); }},
    {"journal_buffer",      [](auto& v, auto& to) { return v.read_size(to.journal_buffer, 1 << 20, std::size_t{16} << 30); }},
});
// clang-format on

}  // namespace

Result<> read_dataplane(const Value& table, Config& config) {
  if (table.kind != Value::Kind::kTable) return table.refuse("write this table as [dataplane]");
  const bool needs_hugepages = config.dataplane.hugepages;
  for (const Value& member : table.members) {
    TRY_ASSIGN(const auto* key, find_key(kDataplaneKeys, member, "[dataplane]"));
    TRY(key->read(member, config.dataplane));
    if (needs_hugepages && !config.dataplane.hugepages) {
      return member.refuse("a pci port needs hugepages");
    }
  }
  return {};
}

}  // namespace penstock::config

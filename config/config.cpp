#include "config/config.h"

#include "base/encoding.h"
#include "config/tables.h"

namespace penstock::config {
namespace {

constexpr std::array<std::string_view, 7> kTopLevelKeys{"version", "dataplane", "port",   "api",
                                                        "groups",  "repairs",   "cluster"};

Result<> check_version(const Value& version) {
  if (version.kind == Value::Kind::kInteger && version.number > kVersion) {
    return version.refuse(
        "this file is version {}, for a newer Penstock; this one reads version {}", version.number,
        kVersion);
  }
  if (version.kind == Value::Kind::kInteger && version.number > 0) return {};
  return version.refuse("version must be the number {}", kVersion);
}

Result<Config> read_file(const Value& file) {
  // First, because a newer file's other keys would be refused for the wrong reason.
  if (const Value* version = file.find("version")) TRY(check_version(*version));
  for (const Value& member : file.members) {
    if (std::ranges::count(kTopLevelKeys, member.key) == 0) {
      return refuse_unknown_key(member, "the top level", kTopLevelKeys);
    }
  }
  Config config;
  if (const Value* ports = file.find("port")) {
    TRY_ASSIGN(config.ports, read_ports(*ports));
  }
  config.dataplane.hugepages = std::ranges::count(config.ports, Driver::kPci, &Port::driver) != 0;
  if (const Value* dataplane = file.find("dataplane")) TRY(read_dataplane(*dataplane, config));
  if (const Value* api = file.find("api")) {
    TRY_ASSIGN(config.api, read_api(*api));
  }
  if (const Value* groups = file.find("groups")) {
    TRY_ASSIGN(config.groups, read_groups(*groups));
  }
  if (const Value* repairs = file.find("repairs")) {
    TRY_ASSIGN(config.repairs, read_repairs(*repairs));
  }
  if (const Value* cluster = file.find("cluster")) {
    TRY_ASSIGN(config.cluster, read_cluster(*cluster));
  }
  return config;
}

}  // namespace

Result<Config> parse(std::string_view text, std::string_view file_name) {
  if (text.size() > kMaxFileSize) {
    return fail("{}:1:1: a configuration holds at most {} bytes", file_name, kMaxFileSize);
  }
  TRY_ASSIGN(const std::string plain, to_plain_utf8(text, file_name));
  return parse_toml(plain, file_name).and_then(read_file);
}

}  // namespace penstock::config

#pragma once

#include <vector>

#include "base/result.h"
#include "config/config.h"
#include "config/value.h"

namespace penstock::config {

/// Reads every `[[port]]`.
Result<std::vector<Port>> read_ports(const Value& array);

/// Reads `[dataplane]` over the settings that `config` already has.
Result<> read_dataplane(const Value& table, Config& config);

/// Reads `[api]`. Its token file is not opened.
Result<Api> read_api(const Value& table);

Result<Groups> read_groups(const Value& table);
Result<Repairs> read_repairs(const Value& table);

Result<Cluster> read_cluster(const Value& table);

}  // namespace penstock::config

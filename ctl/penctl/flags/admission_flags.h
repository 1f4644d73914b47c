#pragma once

#include <nlohmann/json.hpp>
#include <vector>

#include "ctl/penctl/command.h"
#include "plant/plant.h"

namespace penstock::penctl {

/// The flags that say whose packets a channel takes. Those that are given become keys of `body`.
inline void add_admission_flags(std::vector<Flag>& flags, plant::Json& body) {
  const auto allow = [&body](std::string_view text) -> Result<> {
    body.emplace("allow_from", plant::Json::array());
    if (text.empty()) return {};
    return parse_subnet(text).map([&](Subnet) { body["allow_from"].push_back(text); });
  };
  const auto choose = [&body](std::string_view text) {
    return plant::parse_publishers(text).map([&](plant::Publishers) { body["publishers"] = text; });
  };
  flags.push_back({"--allow-from", "ADDR[/BITS]", ctl::Reader{allow, true},
                   "Take packets only from these hosts (default, or '': from any)"});
  flags.push_back({"--publishers", "anyone|registered", ctl::Reader{choose},
                   "Whether they need a token that may write it (default: if there is an [api])"});
}

}  // namespace penstock::penctl

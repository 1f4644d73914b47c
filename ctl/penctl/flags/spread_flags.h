#pragma once

#include <nlohmann/json.hpp>
#include <vector>

#include "base/number.h"
#include "ctl/penctl/command.h"
#include "plant/cluster.h"

namespace penstock::penctl {

/// Each that is given becomes a key of `body`'s `cluster`.
inline void add_spread_flags(std::vector<Flag>& flags, plant::Json& body, bool is_for_new_channel) {
  const auto homes = [&body](std::string_view text) -> Result<> {
    for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
      end = text.find(',');
      body["cluster"]["homes"].push_back(text.substr(0, end));
    }
    return {};
  };
  const auto word = [&body](const char* key, auto parse) {
    return ctl::Reader{[&body, key, parse](std::string_view text) {
      return parse(text).map([&](auto value) { body["cluster"][key] = to_string(value); });
    }};
  };
  const auto number = [&body](const char* key) {
    return ctl::Reader{[&body, key](std::string_view text) -> Result<> {
      const auto value = number_in<unsigned>(text);
      if (!value) return fail("'{:.40}' is not a small whole number", text);
      body["cluster"][key] = *value;
      return {};
    }};
  };
  flags.push_back({"--home", "APPLIANCE,...", ctl::Reader{homes, true},
                   "In a cluster: where it is sequenced, and then its standbys"});
  if (is_for_new_channel) {
    flags.push_back({"--routing", "content|flood|rendezvous", word("routing", plant::parse_routing),
                     "What a link carries (default: content, just what is wanted beyond it)"});
  }
  flags.insert(
      flags.end(),
      {{"--mode", "reliable|fast", word("mode", plant::parse_mode),
        "Whether to outlast failures (the default), or skip appliances that only forward"},
       {"--tolerance", "F", number("tolerance"),
        "How many appliances and links may fail together (default: 1)"},
       {"--depth", "N", number("depth"),
        "How far towards the home an appliance may link (default: F + 1; in fast mode 4)"}});
}

}  // namespace penstock::penctl

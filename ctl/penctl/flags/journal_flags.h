#pragma once

#include <nlohmann/json.hpp>

#include "base/size.h"
#include "ctl/penctl/command.h"
#include "plant/journaling.h"

namespace penstock::penctl {

/// Each that is given becomes a key of `body`'s `journal`, and so implies `--journal`.
inline void add_retention_flags(std::vector<Flag>& flags, plant::Json& body) {
  const auto size = [&body](std::string_view text) {
    return parse_size(text).map([&](std::uint64_t bytes) { body["journal"]["size"] = bytes; });
  };
  const auto duration = [&body](const char* key) {
    return ctl::Reader{[&body, key](std::string_view text) {
      return parse_duration(text).map([&](Duration) { body["journal"][key] = text; });
    }};
  };
  const plant::Journaling usual;
  flags.insert(
      flags.end(),
      {{"--journal-size", "SIZE", ctl::Reader{size},
        fmt::format("The most that its journal keeps (default: {})", format_size(usual.size))},
       {"--journal-age", "DURATION", duration("age"),
        fmt::format("And for how long (default: {})", format_duration(usual.age))},
       {"--journal-sync", "DURATION", duration("sync"),
        fmt::format("The longest that an event waits to be synced (default: {})",
                    format_duration(usual.sync))}});
}

/// The flags of a new channel.
struct JournalFlags {
  bool is_wanted = false;
  plant::Json keys = plant::Json::object();

  void add_to(std::vector<Flag>& flags) {
    flags.push_back({"--journal", "", &is_wanted,
                     "Keep its events on disk, for --from, --snapshot, queues and why"});
    add_retention_flags(flags, keys);
  }
  void fill_in(plant::Json& body) const {
    if (is_wanted) body["journal"] = plant::Json::object();
    body.update(keys);
  }
};

inline Flag snapshot_flag(bool& has_snapshot) {
  return {"--snapshot",
          "",
          &has_snapshot,
          "Begin with the last value of every matching key; with --follow, with the open orders",
          false,
          {"--from"}};
}

/// The appliance finds the place, so `from` is left as it was typed.
inline Flag from_flag(std::string& from) {
  const auto parse = [](std::string_view text) {
    return plant::parse_start(text).map([&](const plant::Start&) { return std::string{text}; });
  };
  return {"--from", "SEQ|TIME", parsed(&from, parse),
          "Begin in the journal: at an event's number, a time of day (09:30:00), a moment "
          "(2026-01-30T14:30:00Z), some time ago (10m), or its start"};
}

}  // namespace penstock::penctl

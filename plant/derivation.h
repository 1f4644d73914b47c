#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace penstock::plant {

inline constexpr std::size_t kMaxSources = 64;  ///< of one derived channel

/// The least, the usual and the most of a setting.
struct Limits {
  std::uint64_t least;
  std::uint64_t usual;
  std::uint64_t most;
};

inline constexpr Limits kStepBudgets{100, 10'000'000, 100'000'000};
inline constexpr Limits kStateBudgets{128 << 10, 64 << 20, std::uint64_t{16} << 30};
inline constexpr Limits kQueueSizes{64 << 10, 64 << 20, std::uint64_t{16} << 30};

enum class Placement { kAppliance, kSource, kConsumer };

std::string_view to_string(Placement placement);
Result<Placement> parse_placement(std::string_view text);

/// A transform, with all that decides its results but for its schemas.
struct Code {
  std::string name = "code";  ///< what errors call it
  std::string text;
  std::map<std::string, std::string> parameters;
  std::uint64_t max_steps = kStepBudgets.usual;
  std::uint64_t max_state = kStateBudgets.usual;

  friend bool operator==(const Code&, const Code&) = default;
};

Result<> check_budgets(const Code& code);

/// How a channel is made of others, all of one schema.
struct Derivation {
  std::vector<std::string> from;
  std::string filter;
  std::optional<Code> code;
  Placement at = Placement::kAppliance;
  bool is_paused = false;
  std::optional<unsigned> worker;  ///< for its code, if not the one that has its streams
  std::uint64_t max_queue_size = kQueueSizes.usual;  ///< in bytes, for each source

  // The control process works these out.
  bool has_output = false;  ///< the code makes events of the channel's schema, or else only filters
  bool has_state = false;   ///< in the code, or in a filter that looks back

  friend bool operator==(const Derivation&, const Derivation&) = default;
};

}  // namespace penstock::plant

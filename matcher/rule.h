#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "matcher/index/normal_form.h"

namespace penstock::matcher {

/// The most operations that one filter may leave to the evaluator for each event.
inline constexpr std::size_t kMaxResidualSteps = 2'000;

struct RuleOptions {
  std::string_view follow;  ///< the name of the schema's life cycle; empty for none
  bool include_status = false;
};

/// The events that a list of terms is for. Status events are judged on their identity alone, and
/// those that resolve the schema's lookup have more of an identity than those that don't.
enum class Audience : std::uint8_t { kEveryEvent, kResolvedStatus, kUnresolvedStatus };
inline constexpr std::size_t kAudiences = 3;

/// A subscription's filter and options, ready for the index, whatever senders come and go.
/// Its schema must outlive it.
struct Rule {
  Filter filter;  ///< has no nodes unless a residual needs them
  std::array<std::vector<Term>, kAudiences> terms;
};

/// Checks a subscription's filter and options. Errors are worded for the user, with a caret.
Result<Rule> compile(const schemas::Schema& schema, std::string_view filter,
                     RuleOptions options = {});

}  // namespace penstock::matcher

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "matcher/language/normal_form.h"

namespace penstock::matcher {

/// The most operations that one filter may leave unindexed.
inline constexpr std::size_t kMaxResidualSteps = 20'000;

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
  Filter filter;  ///< has no nodes unless a residual or a recall needs them
  std::array<std::vector<Term>, kAudiences> terms;
};

/// Why one of several subscriptions was refused, and which.
struct Refusal {
  std::size_t position = 0;
  Error error;
};

/// Checks a subscription's filter and options. Errors are worded for the user, with a caret.
Result<Rule> compile(const schemas::Schema& schema, std::string_view filter,
                     RuleOptions options = {});

/// The operations that the terms leave to code or to the evaluator, counted to just past the limit.
std::size_t residual_steps(const Filter& filter, std::span<const Term> terms);

/// Whether the filter may pass an event that one of the schema's own layouts reads. False only if
/// it surely cannot.
bool can_match(const Filter& filter, const schemas::Layout& layout);
/// Whether the discriminator of such an event may have one of the keys.
bool names_type(const schemas::Schema& schema, const KeySet& keys, const schemas::Layout& layout);
/// The message type that such a layout reads, as a user would write it.
std::string name_of(const schemas::Schema& schema, const schemas::Layout& layout);

}  // namespace penstock::matcher

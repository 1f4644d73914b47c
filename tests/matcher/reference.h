#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "matcher/language/evaluator.h"

namespace penstock::matcher {

/// A filter's plain meaning: the evaluator, with RE2 for regular expressions, and a search back
/// through all earlier events for whatever is recalled.
class Reference {
 public:
  /// Throws if the filter is refused.
  Reference(const schemas::Schema& schema, std::string_view text);
  Reference(Reference&&) noexcept;
  Reference& operator=(Reference&&) noexcept;
  ~Reference();

  [[nodiscard]] Truth truth(std::span<const schemas::Event> events, std::size_t position) const;
  /// Whether a subscription wants the event, orders that it follows aside.
  [[nodiscard]] bool passes(std::span<const schemas::Event> events, std::size_t position,
                            bool include_status = false) const;

 private:
  struct Compiled;
  class Moment;

  std::unique_ptr<Compiled> compiled_;
};

}  // namespace penstock::matcher

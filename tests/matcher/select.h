#pragma once

#include <string>
#include <vector>

#include "matcher/selector.h"

namespace penstock::matcher {

/// Runs events through a selector, and notes the position of each that a target gets.
class Collector final : private Selector::Sink {
 public:
  static constexpr std::size_t kWithheld = ~std::size_t{0};

  Collector(const schemas::Schema& schema, Selector::Limits limits)
      : selector{schema, limits}, got(limits.targets), declared_{*schema.declared} {}

  /// Returns false for a bad event, which gets no position.
  bool add(std::string_view event, const schemas::Binding& binding) {
    if (!selector.add(bytes_of(event), binding)) return false;
    seen.push_back(selector.burst().back());
    return true;
  }

  void run(const Selection& selection) { selector.run(selection, *this); }

  /// The events are in the schema's own format.
  void play(const Selection& selection, std::span<const std::string> events,
            std::size_t burst = kBurst) {
    for (const std::string& event : events) {
      if (!add(event, declared_)) throw std::invalid_argument{"malformed event"};
      if (selector.burst().size() == burst) run(selection);
    }
    run(selection);
  }

  Selector selector;
  std::vector<schemas::Event> seen;  ///< with their lookups resolved
  std::vector<std::vector<std::size_t>> got;

 private:
  void deliver(std::span<const schemas::Event> burst, std::span<const Match> matches) override {
    for (const Match match : matches) {
      got[match.target].push_back(seen.size() - burst.size() + match.event);
    }
  }
  void withhold(TargetId target) override { got[target].push_back(kWithheld); }

  const schemas::Binding& declared_;
};

inline Index::Item item(const schemas::Schema& schema, std::string_view filter, TargetId target,
                        RuleOptions options = {}) {
  Result<Rule> rule = compile(schema, filter, options);
  if (!rule) throw std::invalid_argument{rule.error().message};
  return {std::make_shared<const Rule>(std::move(*rule)), target};
}

}  // namespace penstock::matcher

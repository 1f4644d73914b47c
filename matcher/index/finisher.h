#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "matcher/index/read_burst.h"
#include "matcher/residual/generator.h"
#include "matcher/rules/rule_book.h"
#include "matcher/trie/leaf.h"

namespace penstock::matcher {

/// Tests what a row's bounds leave untested: further conditions, and residuals. Lasts for one
/// burst.
class Finisher final : private Surroundings, private Fallback {
 public:
  Finisher(const ReadBurst& read, const RuleBook& rules, const RegexSet& regexes)
      : read_{read}, rules_{rules}, regexes_{regexes} {}

  bool passes(const Row& row, std::size_t event);

 private:
  [[nodiscard]] bool conditions_hold(PackedTerm term) const;
  [[nodiscard]] bool code_passes(const Remainder::Check& check) const;
  [[nodiscard]] bool residuals_hold(const Remainder::Check& check, Sight sight) const;

  [[nodiscard]] std::optional<Key> recalled(RecallId recall) const override;
  [[nodiscard]] bool matches(std::size_t regex, std::string_view text) const override;
  [[nodiscard]] Truth evaluate(NodeId node) const noexcept override;

  const ReadBurst& read_;
  const RuleBook& rules_;
  const RegexSet& regexes_;

  // Of the row being tested.
  std::size_t event_ = 0;
  const Remainder* remainder_ = nullptr;

  /// The latest scans, since an event's rows come together and one scan answers them all.
  struct Scan {
    std::string_view text;
    std::span<Key> keys;  ///< sorted
  };
  static constexpr std::size_t kScans = RegexSet::kRooms - kMaxSettled;
  mutable std::array<Scan, kScans> scans_;
  mutable std::size_t scan_count_ = 0;
};

}  // namespace penstock::matcher

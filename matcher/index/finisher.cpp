#include "matcher/index/finisher.h"

#include <algorithm>

namespace penstock::matcher {

bool Finisher::passes(const Row& row, std::size_t event) {
  event_ = event;
  if (row.has_conditions && !conditions_hold(row.term)) return false;
  if (!row.has_residuals) return true;
  remainder_ = &rules_.remainder(row.rule);
  const Remainder::Check& check = remainder_->checks[row.term.residuals_position()];
  if (check.code.function) return code_passes(check);
  const bool is_for_status = row.term.head().audience != Audience::kEveryEvent;
  return residuals_hold(check, is_for_status ? Sight::kIdentity : Sight::kAll);
}

bool Finisher::conditions_hold(PackedTerm term) const {
  for (const PackedCondition condition : term) {
    if (read_.reader.columns()[condition.column()].column.is_of_patterns()) continue;
    const std::optional<Key> key = read_.key_of(condition.column(), event_);
    if (!key || !condition.contains(*key)) return false;
  }
  return true;
}

bool Finisher::code_passes(const Remainder::Check& check) const {
  std::array<jit::Word, kMaxInputs> inputs;
  jit::Word present = 0;
  for (std::size_t i = 0; i < check.inputs.size(); ++i) {
    const std::optional<Key> key = read_.key_of(check.inputs[i], event_);
    inputs[i] = key.value_or(0);
    present |= jit::Word{key.has_value()} << i;
  }
  const Fallback* fallback = this;
  return (*check.code.function)(jit::word_of(inputs.data()), present,
                                jit::word_of(check.constants.data()), jit::word_of(fallback)) != 0;
}

bool Finisher::residuals_hold(const Remainder::Check& check, Sight sight) const {
  return std::ranges::all_of(check.residuals, [&](Residual residual) {
    const Truth truth = matcher::evaluate(remainder_->filter, residual.node,
                                          read_.burst.events[event_], *this, sight);
    return truth == residual.wanted || (truth == Truth::kUnknown && sight == Sight::kIdentity);
  });
}

std::optional<Key> Finisher::recalled(RecallId recall) const {
  return read_.burst.recollections_of(event_)[remainder_->recalls[recall]];
}

bool Finisher::matches(std::size_t regex, std::string_view text) const {
  const auto made = std::span{scans_}.first(std::min(scan_count_, kScans));
  const auto same = std::ranges::find_if(made, [&](const Scan& scan) {
    return scan.text.data() == text.data() && scan.text.size() == text.size();
  });
  const std::size_t room = same != made.end() ? same - made.begin() : scan_count_++ % kScans;
  if (same == made.end()) {
    // The first rooms are those of the walk, which may be under way.
    scans_[room] = {text, regexes_.scan(text, kMaxSettled + room)};
    std::ranges::sort(scans_[room].keys);
  }
  return std::ranges::binary_search(scans_[room].keys, remainder_->regexes[regex]);
}

Truth Finisher::evaluate(NodeId node) const noexcept {
  return matcher::evaluate(remainder_->filter, node, read_.burst.events[event_], *this);
}

}  // namespace penstock::matcher

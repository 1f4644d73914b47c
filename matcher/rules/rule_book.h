#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/patch.h"
#include "base/zeroed_array.h"
#include "matcher/rules/packer.h"

namespace penstock::matcher {

/// The distinct rules of one index. Filters that come to the same terms are one rule.
class RuleBook {
 public:
  RuleBook(Commons& commons, std::size_t capacity);
  RuleBook(const RuleBook&) = delete;
  RuleBook& operator=(const RuleBook&) = delete;
  ~RuleBook();

  /// The rule's id, which is new unless an equal rule is there.
  Result<RuleId> add(Rule rule, std::size_t position);
  /// The worker may go on reading it until the patch is applied.
  void remove(RuleId id, Patch& patch);

  void list_entries(RuleId id, std::vector<Entry>& into) const;
  [[nodiscard]] std::vector<Entry> all_entries() const;

  /// For the worker too. The rule must have residuals.
  [[nodiscard]] const Remainder& remainder(RuleId id) const { return *remainders_[id]; }

 private:
  /// A rule's terms, in one allocation behind their size.
  class Text {
   public:
    Text() = default;
    explicit Text(Bytes terms);

    explicit operator bool() const { return bytes_ != nullptr; }
    [[nodiscard]] Bytes terms() const;

   private:
    std::unique_ptr<std::byte[]> bytes_;
  };

  /// Hashes and compares rules by their terms, so that the set need hold only ids.
  struct ByTerms {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)

    [[nodiscard]] std::string_view view(RuleId id) const { return text_of((*texts)[id].terms()); }
    [[nodiscard]] static std::string_view view(Bytes terms) { return text_of(terms); }
    std::size_t operator()(const auto& rule) const { return absl::HashOf(view(rule)); }
    bool operator()(const auto& a, const auto& b) const { return view(a) == view(b); }

    const std::vector<Text>* texts;
  };

  Commons& commons_;
  std::vector<Text> texts_;
  ZeroedArray<const Remainder*> remainders_;  ///< which it owns
  std::vector<RuleId> free_;
  absl::flat_hash_set<RuleId, ByTerms, ByTerms> ids_{0, ByTerms{&texts_}, ByTerms{&texts_}};
};

}  // namespace penstock::matcher

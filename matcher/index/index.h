#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "matcher/index/key_reader.h"
#include "matcher/rules/recipients.h"
#include "matcher/rules/rule_book.h"
#include "matcher/trie/trie.h"

namespace penstock::matcher {

/// Rules and their recipients, laid out so that an event's cost follows the rules which could match
/// it rather than all of them. One thread changes it, by patches, while one `Search` reads it.
class Index {
 public:
  /// It holds at most `capacity` distinct rules at once.
  Index(const schemas::Schema& schema, Memory& memory, std::size_t capacity, jit::Engine engine);

  // These four touch nothing that a search reads.
  /// `position` is what `compile_patterns` will say of this rule.
  Result<RuleId> add(Rule rule, TargetId target, std::size_t position);
  void remove(RuleId rule, TargetId target) { recipients_.stage(rule, target, -1); }
  /// Lets it read the events of another format than the schema's own.
  void admit(schemas::BindingPtr sender);
  /// Must succeed before a commit, unless all that was added since the last is removed again.
  tl::expected<void, Refusal> compile_patterns() { return commons_.regexes.compile(); }
  void drop_uncompiled_patterns() { commons_.regexes.drop_uncompiled(); }

  /// The patch must be applied before anything more is changed.
  void commit(Patch& patch);

  [[nodiscard]] const RegexSet& regexes() const { return commons_.regexes; }
  [[nodiscard]] std::uint64_t matches(RuleId rule) const { return recipients_.matches(rule); }

 private:
  friend class Search;

  using Deltas = std::array<Delta, kAudiences>;

  Deltas take_turnover(Patch& patch);
  void rebuild(Patch& patch);

  Commons commons_;
  RuleBook rules_;
  Recipients recipients_;
  std::vector<schemas::BindingPtr> senders_;
  bool has_new_sender_ = false;
  Published<KeyReader> reader_;
  std::array<Trie, kAudiences> tries_;
  std::size_t entries_ = 0;
  std::size_t entries_when_built_ = 0;
};

}  // namespace penstock::matcher

#include "matcher/rules/packer.h"

#include <algorithm>

#include "matcher/residual/generator.h"

namespace penstock::matcher {
namespace {

using Aspect = Column::Aspect;

class Packer {
 public:
  Packer(Rule rule, std::size_t position, Commons& commons)
      : rule_{std::move(rule)}, position_{position}, commons_{commons} {}

  Result<PackedRule> pack() && {
    TRY_ASSIGN(remainder_.recalls, commons_.memory.intern(rule_.filter));
    remainder_.regexes.resize(rule_.filter.regexes.size());
    for (std::size_t audience = 0; audience < kAudiences; ++audience) {
      for (const Term& term : rule_.terms.at(audience))
        TRY(pack(term, static_cast<Audience>(audience)));
    }
    if (remainder_.checks.empty() && remainder_.recalls.empty())
      return PackedRule{std::move(bytes_)};
    if (!remainder_.checks.empty()) remainder_.filter = std::move(rule_.filter);
    return PackedRule{std::move(bytes_), std::make_unique<Remainder>(std::move(remainder_))};
  }

 private:
  struct Test {
    ColumnId column = 0;
    const KeySet* keys = nullptr;
  };

  Result<> pack(const Term& term, Audience audience) {
    std::vector<Test> tests;
    std::vector<KeySet> renumbered;
    renumbered.reserve(term.conditions.size() + term.cues.size());
    for (const auto& [column, keys] : term.conditions) {
      TRY_ASSIGN(const ColumnId id, intern(column));
      const bool has_words = numbers_words(commons_.schema, column);
      tests.push_back({id, has_words ? &renumbered.emplace_back(keys_of_words(keys)) : &keys});
    }
    for (const Cue& cue : term.cues) {
      TRY_ASSIGN(const ColumnId id, intern(cue.column));
      if (std::ranges::count(tests, id, &Test::column) != 0) continue;
      TRY_ASSIGN(const Key key, key_of(cue));
      tests.push_back({id, &renumbered.emplace_back(std::vector<Interval>{{key, key}})});
    }
    std::ranges::sort(tests, {}, &Test::column);

    const auto& [every_event, resolved, unresolved] = rule_.terms;
    const PackedTerm::Head head{
        .audience = audience,
        .has_residuals = !term.residuals.empty(),
        .is_just_its_cue = term.is_just_its_cue(),
        .has_siblings = every_event.size() + std::max(resolved.size(), unresolved.size()) > 1};
    PackedTerm::Residuals residuals;
    if (head.has_residuals) {
      TRY_ASSIGN(residuals, add_check(term.residuals, audience));
    }
    PackedTerm::pack(head, residuals, tests.size(), bytes_);
    for (const auto [column, keys] : tests) PackedCondition::pack(column, *keys, bytes_);
    return {};
  }

  /// Status events are too few to be worth code.
  Result<PackedTerm::Residuals> add_check(const std::vector<Residual>& residuals,
                                          Audience audience) {
    PackedTerm::Residuals packed{.position = static_cast<std::uint32_t>(remainder_.checks.size())};
    for (const auto [node, wanted] : residuals) {
      const auto [low, high] = digest_of(rule_.filter, node);
      const std::array parts{low, high, static_cast<std::uint64_t>(wanted)};
      packed.digest = digest_of(std::as_bytes(std::span{parts}), packed.digest);
      TRY(intern_regexes(node));
    }
    Remainder::Check& check = remainder_.checks.emplace_back(Remainder::Check{residuals});
    if (audience != Audience::kEveryEvent) return packed;
    if (std::optional<ResidualCode> code = generate(rule_.filter, residuals)) {
      for (const Column& input : code->inputs) {
        TRY_ASSIGN(check.inputs.emplace_back(), intern(input));
      }
      check.code = commons_.code.intern(std::move(code->program));
      check.constants = std::move(code->constants);
    }
    return packed;
  }

  Result<> intern_regexes(NodeId id) {
    if (rule_.filter.regexes.empty()) return {};
    const Node& node = rule_.filter.nodes[id];
    if (node.op == Operator::kMatches) {
      TRY_ASSIGN(remainder_.regexes[node.word - 1], commons_.regexes.intern(node.text, position_));
    }
    for (const NodeId operand : node.operands) TRY(intern_regexes(operand));
    return {};
  }

  Result<ColumnId> intern(Column column) {
    if (column.recall != kNoRecall) column.recall = remainder_.recalls[column.recall];
    return commons_.columns.intern(column);
  }

  Result<Key> key_of(const Cue& cue) {
    if (cue.column.aspect == Aspect::kPrefixes) return commons_.lexicon.prefix(cue.pattern);
    if (cue.column.aspect == Aspect::kTopics) return commons_.lexicon.topic(cue.pattern);
    return commons_.regexes.intern(cue.pattern, position_);
  }

  /// A set of words is a list, or all but a list.
  KeySet keys_of_words(const KeySet& numbers) {
    if (numbers.contains(kOtherWord)) return keys_of_words(numbers.complement()).complement();
    std::vector<Interval> keys;
    for (const Interval interval : numbers.intervals()) {
      for (Key number = interval.low; number <= interval.high; ++number) {
        const Key key = commons_.lexicon.word(rule_.filter.words[number - 1]);
        keys.push_back({key, key});
      }
    }
    return KeySet{std::move(keys)};
  }

  Rule rule_;
  std::size_t position_;
  Commons& commons_;
  Remainder remainder_;
  std::vector<std::byte> bytes_;
};

void use_parts(const PackedCondition& condition, int change, Commons& commons) {
  commons.columns.use(condition.column(), change);
  const Column& column = commons.columns[condition.column()];
  if (column.aspect == Aspect::kRegexes) return commons.regexes.use(condition[0], change);
  if (!column.is_of_patterns() && !numbers_words(commons.schema, column)) return;
  // Where the set is all but a list, each word is the edge at which an interval ends.
  const std::size_t step = condition.is_list() ? 1 : 2;
  for (std::size_t i = step - 1; i < condition.count(); i += step)
    commons.lexicon.use(condition[i], change);
}

}  // namespace

Result<PackedRule> pack(Rule rule, std::size_t position, Commons& commons) {
  return Packer{std::move(rule), position, commons}.pack();
}

void use_parts(Bytes terms, const Remainder* remainder, int change, Commons& commons) {
  for_each_term(terms, [&](PackedTerm term) {
    for (const PackedCondition condition : term) use_parts(condition, change, commons);
  });
  if (remainder == nullptr) return;
  for (const RecallId recall : remainder->recalls) commons.memory.use(recall, change);
  for (const Key regex : remainder->regexes) {
    if (regex != 0) commons.regexes.use(regex, change);
  }
  for (const Remainder::Check& check : remainder->checks) {
    for (const ColumnId input : check.inputs) commons.columns.use(input, change);
    if (check.code.function) commons.code.use(check.code, change);
  }
}

}  // namespace penstock::matcher

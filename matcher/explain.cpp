#include "matcher/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "matcher/language/parser.h"
#include "matcher/residual/generator.h"
#include "schemas/ndr/json/number.h"

namespace penstock::matcher {
namespace {

using schemas::Field;

constexpr std::size_t kMaxShown = 4;
constexpr std::size_t kMaxQuoted = 100;
constexpr std::size_t kMaxClauses = 100;

std::string spell_clock(Duration time) {
  const std::chrono::hh_mm_ss clock{time};
  std::string fraction = fmt::format(".{:09}", clock.subseconds().count());
  fraction.erase(fraction.find_last_not_of(".0") + 1);
  return fmt::format("{:02}:{:02}:{:02}{}", clock.hours().count(), clock.minutes().count(),
                     clock.seconds().count(), fraction);
}

class Explainer {
 public:
  Explainer(const Filter& filter, std::string_view source) : filter_{filter}, source_{source} {}

  [[nodiscard]] std::vector<Explanation::Step> steps_of(const Term& term) const {
    std::vector<Explanation::Step> steps;
    for (const Condition& each : term.conditions)
      steps.push_back({each.keys.is_list() ? "hash" : "range", spell(each)});
    constexpr std::array kMethods{"prefix trie", "topic trie", "Hyperscan"};
    for (const Cue& cue : term.cues) {
      const auto kind = static_cast<std::size_t>(cue.column.aspect) -
                        static_cast<std::size_t>(Column::Aspect::kPrefixes);
      steps.push_back(
          {kMethods.at(kind), fmt::format("{}: \"{}\"", name_of({cue.column.path}), cue.pattern)});
    }
    std::stable_partition(steps.begin(), steps.end(),
                          [](const auto& step) { return step.method != "range"; });
    if (term.is_just_its_cue()) return steps;
    for (const Residual residual : term.residuals) {
      const bool is_compiled = generate(filter_, {&residual, 1}).has_value();
      const std::string text = quoted(residual.node);
      steps.push_back({is_compiled ? "compiled" : "evaluated",
                       residual.wanted == Truth::kTrue ? text : "not (" + text + ")"});
    }
    return steps;
  }

  [[nodiscard]] std::vector<std::string> state() const {
    std::vector<std::string> kept;
    for (const Recall& recall : filter_.recalls) {
      const auto is_deeper = [&](const Recall& other) {
        return other.path == recall.path && other.steps > recall.steps;
      };
      if (recall.kind == Recall::Kind::kCount) {
        kept.push_back(fmt::format("for each key, the times of the last {} at which {}",
                                   format_duration(recall.window), quoted(recall.condition)));
      } else if (recall.kind == Recall::Kind::kOrder) {
        kept.push_back(fmt::format("for each open {}, its {}", filter_.schema->life_cycle->name,
                                   name_of({recall.path})));
      } else if (std::ranges::none_of(filter_.recalls, is_deeper)) {
        kept.push_back(
            fmt::format("for each key, the last {} of {}",
                        recall.steps == 1 ? "value" : fmt::format("{} values", recall.steps),
                        name_of({recall.path})));
      }
    }
    return kept;
  }

  void add_clauses(NodeId id, const schemas::Event& event, const Surroundings& surroundings,
                   std::vector<Verdict::Clause>& clauses) const {
    const Node& node = filter_.nodes[id];
    if (clauses.size() == kMaxClauses) return;
    if (joins_clauses(node)) {
      for (const NodeId operand : node.operands) add_clauses(operand, event, surroundings, clauses);
      return;
    }
    clauses.push_back({quoted(id), evaluate(filter_, id, event, surroundings)});
    add_values(node, event, surroundings, clauses.back());
  }

 private:
  /// `in` and `between` are written out as comparisons, whose texts overlap.
  [[nodiscard]] bool joins_clauses(const Node& node) const {
    const auto overlap = [&](NodeId a, NodeId b) {
      return filter_.nodes[a].range.end > filter_.nodes[b].range.begin;
    };
    return (node.op == Operator::kAll || node.op == Operator::kAny) && node.operands.size() != 1 &&
           std::ranges::adjacent_find(node.operands, overlap) == node.operands.end();
  }

  void add_values(const Node& node, const schemas::Event& event, const Surroundings& surroundings,
                  Verdict::Clause& clause) const {
    for (const NodeId operand : node.operands)
      add_values(filter_.nodes[operand], event, surroundings, clause);
    if (!node.reads()) return;
    Column column{node.path};
    column.recall = node.recall;
    const Field& field = filter_.field_of(node);
    std::optional<std::string>& value = clause.values[name_of(column)];
    const std::optional<Key> key = node.recall != kNoRecall ? surroundings.recalled(node.recall)
                                                            : read_key(field, node.path, event);
    if (!key) return;
    if (holds_words(field)) {
      value = node.recall != kNoRecall
                  ? "an earlier text"
                  : fmt::format("\"{:.{}}\"", read_text(field, node.path, event).value_or(""),
                                kMaxQuoted);
    } else if (node.op == Operator::kTimeOfDay) {
      value = spell_clock(
          static_cast<std::int64_t>(schemas::TimeOfDay{field}(integer_of_key(field, *key))) *
          field.tick);
    } else {
      value = field.parts.empty() && !field.is_mixed ? spell(column, *key) : "there";
    }
  }

  [[nodiscard]] std::string quoted(NodeId id) const {
    auto [begin, end] = filter_.nodes[id].range;
    const std::string_view text = source_.substr(begin, end - begin);
    return fmt::format("{:.{}}{}", text, kMaxQuoted, text.size() > kMaxQuoted ? "..." : "");
  }

  [[nodiscard]] std::string name_of(const Column& column) const {
    const Recall* recall = column.recall != kNoRecall ? &filter_.recalls[column.recall] : nullptr;
    if (recall != nullptr && recall->kind == Recall::Kind::kCount) {
      return fmt::format("count({}, {})", quoted(recall->condition),
                         format_duration(recall->window));
    }
    std::string name = filter_.schema->full_name(column.path.field);
    for (const std::uint32_t index : column.path.indices) {
      if (const std::size_t at = name.find("[]"); at != std::string::npos)
        name.insert(at + 1, std::to_string(index));
    }
    if (recall == nullptr) return name;
    if (recall->kind == Recall::Kind::kOrder) return filter_.schema->life_cycle->name + "." + name;
    return fmt::format("{}{{{}}}", name, recall->steps);
  }

  [[nodiscard]] std::string spell(const Condition& condition) const {
    const auto& [column, keys] = condition;
    const std::string name = name_of(column);
    const KeySet others = keys.complement();
    if (others.empty()) return fmt::format("has({})", name);
    const bool is_by_others = numbers_words(*filter_.schema, column)
                                  ? keys.contains(kOtherWord)
                                  : !keys.is_list() && others.size() == others.intervals().size();
    const std::span<const Interval> intervals = (is_by_others ? others : keys).intervals();

    std::vector<std::string> parts;
    for (const Interval each : intervals.first(std::min(intervals.size(), kMaxShown)))
      parts.push_back(spell(column, each));
    if (intervals.size() > kMaxShown)
      parts.push_back(fmt::format("and {} more", intervals.size() - kMaxShown));
    return fmt::format("{} is {}{}", name, is_by_others ? "not " : "", fmt::join(parts, ", "));
  }

  [[nodiscard]] std::string spell(const Column& column, Interval interval) const {
    const Field& field = field_at(*filter_.schema, column.path);
    const auto is_open = [&](Key key) {
      return key == 0 || key == kMaxKey ||
             (field.kind == Field::Kind::kFloat && std::isinf(real_of_key(key)));
    };
    const auto [low, high] = interval;
    if (low == high) return spell(column, low);
    if (numbers_words(*filter_.schema, column))
      return fmt::format("{} and {} more", spell(column, low), high - low);
    if (is_open(high)) return spell(column, low) + " or more";
    if (is_open(low)) return spell(column, high) + " or less";
    return fmt::format("{} to {}", spell(column, low), spell(column, high));
  }

  [[nodiscard]] std::string spell(const Column& column, Key key) const {
    const Field& field = field_at(*filter_.schema, column.path);
    if (numbers_words(*filter_.schema, column))
      return fmt::format("\"{:.{}}\"", filter_.words.at(key - 1), kMaxQuoted);
    if (holds_words(field)) return "a text's fingerprint";
    if (field.kind == Field::Kind::kFloat) return fmt::format("{}", real_of_key(key));
    if (field.kind == Field::Kind::kText) {
      Letters room{};
      const std::string_view text = text_of_key(key, room);
      const std::size_t end = text.find_last_not_of(std::string_view{"\xFF\x01\0", 3}) + 1;
      return fmt::format("\"{}{}\"", text.substr(0, end), end < text.size() ? "..." : "");
    }
    const Int128 value = integer_of_key(field, key);
    if (column.aspect == Column::Aspect::kTimeOfDay)
      return spell_clock(static_cast<std::int64_t>(value) * field.tick);
    for (const ndr::Enumerator& each :
         field.type != nullptr ? field.type->enumerators : std::vector<ndr::Enumerator>{}) {
      if (each.value == value) return each.name;
    }
    std::string number;
    ndr::append_decimal(number, value, field.decimals);
    return number;
  }

  const Filter& filter_;
  std::string_view source_;
};

/// A term has a row under each key of the list that the trie finds it by.
std::size_t rows_of(const Term& term) {
  std::size_t rows = 1;
  for (const Condition& each : term.conditions) {
    if (each.keys.is_list()) rows = std::max<std::size_t>(rows, each.keys.size());
  }
  return rows;
}

}  // namespace

Verdict judge(const Filter& filter, std::string_view source, const schemas::Event& event,
              const Surroundings& surroundings) {
  Verdict verdict{evaluate(filter, filter.root, event, surroundings)};
  Explainer{filter, source}.add_clauses(filter.root, event, surroundings, verdict.clauses);
  return verdict;
}

Result<Explanation> explain(const schemas::Schema& schema, std::string_view filter,
                            RuleOptions options) {
  TRY_ASSIGN(const Rule rule, compile(schema, filter, options));
  TRY_ASSIGN(const Filter whole, parse(schema, filter));
  const Explainer explainer{whole, filter};
  Explanation explanation{.state = explainer.state(), .warnings = warnings_about(whole, options)};
  for (const Term& term : rule.terms.front()) {
    explanation.terms.push_back(explainer.steps_of(term));
    if (!term.is_just_its_cue()) explanation.operations += residual_steps(whole, {&term, 1});
  }
  for (const std::vector<Term>& terms : rule.terms) {
    for (const Term& term : terms) explanation.rows += rows_of(term);
  }
  return explanation;
}

}  // namespace penstock::matcher

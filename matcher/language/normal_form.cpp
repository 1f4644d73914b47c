#include "matcher/language/normal_form.h"

#include <algorithm>
#include <map>

#include "matcher/language/patterns.h"

namespace penstock::matcher {
namespace {

using schemas::Presence;
using Terms = std::vector<Term>;
using Intervals = std::map<Column, std::vector<Interval>>;

// Bounds the work and memory of multiplying out terms that hold long lists.
constexpr std::size_t kMaxProductParts = std::size_t{1} << 17;

Terms constant(bool holds) { return holds ? Terms(1) : Terms{}; }

bool is_lone(const Term& term) { return term.conditions.size() == 1 && term.residuals.empty(); }

void gather(std::vector<Interval>& intervals, const KeySet& keys) {
  intervals.insert(intervals.end(), keys.intervals().begin(), keys.intervals().end());
}

std::size_t count_parts(const Terms& terms) {
  std::size_t parts = 0;
  for (const Term& term : terms) {
    parts += term.residuals.size() + term.cues.size();
    for (const Condition& condition : term.conditions) parts += condition.keys.intervals().size();
  }
  return parts;
}

/// Adds `other` to `term`. Returns false if the two contradict each other.
bool conjoin(Term& term, const Term& other) {
  for (const Condition& condition : other.conditions) {
    const auto same = std::ranges::find(term.conditions, condition.column, &Condition::column);
    if (same == term.conditions.end()) {
      term.conditions.push_back(condition);
    } else {
      same->keys = same->keys.intersection(condition.keys);
      if (same->keys.empty()) return false;
    }
  }
  term.residuals.insert(term.residuals.end(), other.residuals.begin(), other.residuals.end());
  term.cues.insert(term.cues.end(), other.cues.begin(), other.cues.end());
  return true;
}

bool is_small_product(const Terms& a, const Terms& b) {
  return a.size() * b.size() <= 1 ||
         count_parts(a) * b.size() + count_parts(b) * a.size() <= kMaxProductParts;
}

Terms multiply_out(Terms a, const Terms& b) {
  Terms result;
  const auto keep = [&](Term left, const Term& right) {
    if (conjoin(left, right)) result.push_back(std::move(left));
  };
  if (b.empty()) return result;
  for (Term& left : a) {
    for (std::size_t i = 0; i + 1 < b.size(); ++i) keep(left, b[i]);
    keep(std::move(left), b.back());
  }
  return result;
}

/// Negation is pushed down as `wanted`, which three-valued logic allows as two-valued logic does.
class Normaliser {
 public:
  Normaliser(const Filter& filter, const Premise& premise) : filter_{filter}, premise_{premise} {}

  [[nodiscard]] Terms terms(NodeId id, bool wanted) const {
    const Node& node = filter_.nodes[id];
    switch (node.op) {
      case Operator::kNot: return terms(node.operands[0], !wanted);
      case Operator::kAll: return wanted ? all_of(id, wanted) : any_of(id, wanted);
      case Operator::kAny: return wanted ? any_of(id, wanted) : all_of(id, wanted);
      case Operator::kHas: return presence(id, wanted);
      case Operator::kCompare: return comparison(id, wanted);
      default: return pattern(id, wanted);
    }
  }

 private:
  [[nodiscard]] Terms all_of(NodeId id, bool wanted) const {
    Terms result = constant(true);
    for (const Terms& factor : factors(filter_.nodes[id], wanted)) {
      if (!is_small_product(result, factor)) return residual(id, wanted);
      result = multiply_out(std::move(result), factor);
    }
    return result;
  }

  /// What `all_of` multiplies, the single terms first.
  [[nodiscard]] std::vector<Terms> factors(const Node& node, bool wanted) const {
    std::vector<Terms> result;
    std::vector<std::pair<NodeId, Terms>> disjunctions;
    std::size_t product_terms = 1;
    Intervals excluded;  // one sort for each column, rather than an intersection for each operand
    for (const NodeId operand : node.operands) {
      Terms factor = terms(operand, wanted);
      if (factor.size() > 1) {
        product_terms = std::min(product_terms * factor.size(), kMaxProductTerms + 1);
        disjunctions.emplace_back(operand, std::move(factor));
      } else if (!factor.empty() && is_lone(factor.front())) {
        const Condition& only = factor.front().conditions.front();
        gather(excluded[only.column], only.keys.complement());
      } else {
        result.push_back(std::move(factor));
      }
    }
    for (auto& [column, intervals] : excluded) {
      result.push_back(condition(column, KeySet{std::move(intervals)}.complement()));
    }
    for (; product_terms > kMaxProductTerms && disjunctions.size() > 1; disjunctions.pop_back()) {
      result.push_back(residual(disjunctions.back().first, wanted));
    }
    for (auto& [operand, factor] : disjunctions) result.push_back(std::move(factor));
    return result;
  }

  /// Alternatives on one column alone, as in a list, become one set.
  [[nodiscard]] Terms any_of(NodeId id, bool wanted) const {
    Terms result;
    Intervals included;
    for (const NodeId operand : filter_.nodes[id].operands) {
      for (Term& term : terms(operand, wanted)) {
        if (term.always_holds()) return constant(true);
        if (is_lone(term)) {
          gather(included[term.conditions.front().column], term.conditions.front().keys);
        } else {
          result.push_back(std::move(term));
        }
      }
    }
    for (auto& [column, intervals] : included) {
      result.push_back({.conditions = {{column, KeySet{std::move(intervals)}}}});
    }
    return result;
  }

  [[nodiscard]] Terms presence(NodeId id, bool wanted) const {
    const Node& node = filter_.nodes[id];
    if (!can_see(*filter_.schema, premise_.sight, node)) return unknown();
    const Presence known = presence_of(node);
    if (known != Presence::kVaries) return constant((known == Presence::kPresent) == wanted);
    return wanted ? condition(column_of(node), KeySet{{Interval{}}}) : residual(id, wanted);
  }

  [[nodiscard]] Presence presence_of(const Node& node) const {
    if (node.recall == kNoRecall) return premise_.presence(node.path.field);
    const Recall::Kind kind = filter_.recalls[node.recall].kind;
    const bool is_absent =
        (kind == Recall::Kind::kOrder && !premise_.may_have_order) ||
        (kind == Recall::Kind::kHistory && premise_.presence(node.path.field) == Presence::kAbsent);
    return is_absent ? Presence::kAbsent : Presence::kVaries;
  }

  [[nodiscard]] Terms pattern(NodeId id, bool wanted) const {
    const Node& node = filter_.nodes[id];
    if (lacks_a_field(node)) return unknown();
    const Node& text = filter_.nodes[node.operands[0]];
    const LikeParts like = node.op == Operator::kLike ? parts_of_like(node.text) : LikeParts{};
    const bool has_keys = !holds_words(filter_.field_of(text)) || like.prefix.empty();
    if (like.is_just_prefix && has_keys && can_index(text)) {
      const KeySet keys = KeySet::starting_with(like.prefix);
      return condition(column_of(text), wanted ? keys : keys.complement());
    }

    Terms left = residual(id, wanted);
    if (!wanted || premise_.sight != Sight::kAll) return left;
    if (has_keys && !like.prefix.empty()) {
      return multiply_out(std::move(left),
                          condition(column_of(text), KeySet::starting_with(like.prefix)));
    }
    if (std::optional<Cue> cue = cue_for(node, text.path, like)) left[0].cues = {std::move(*cue)};
    return left;
  }

  static std::optional<Cue> cue_for(const Node& test, const schemas::Path& path,
                                    const LikeParts& like) {
    using enum Column::Aspect;
    if (test.op == Operator::kUnder) return Cue{{path, kTopics}, test.text};
    if (test.op == Operator::kMatches) return Cue{{path, kRegexes}, test.text};
    if (!like.prefix.empty()) return Cue{{path, kPrefixes}, like.prefix, like.is_just_prefix};
    if (!like.longest.empty()) return Cue{{path, kRegexes}, regex_for(like.longest), false};
    return std::nullopt;
  }

  [[nodiscard]] Terms comparison(NodeId id, bool wanted) const {
    const Node& node = filter_.nodes[id];
    if (lacks_a_field(node)) return unknown();
    const Node* value = &filter_.nodes[node.operands[0]];
    const Node* bound = &filter_.nodes[node.operands[1]];
    Comparison test = wanted ? node.comparison : node.comparison.negated();
    if (value->op == Operator::kConstant) {
      std::swap(value, bound);
      test = test.mirrored();
    }
    if (bound->op == Operator::kConstant && can_index(*value)) {
      if (auto keys = KeySet::where(filter_, *value, test, *bound)) {
        return condition(column_of(*value), std::move(*keys));
      }
    }
    return residual(id, wanted);
  }

  /// A condition fails on a missing field or a NaN, which is wrong where unknown is to hold.
  [[nodiscard]] bool can_index(const Node& value) const {
    if (!value.reads()) return false;
    return premise_.sight == Sight::kAll ||
           (presence_of(value) == Presence::kPresent && value.type != ValueType::kFloat);
  }

  [[nodiscard]] bool lacks_a_field(const Node& node) const {
    if (node.reads()) {
      return !can_see(*filter_.schema, premise_.sight, node) ||
             presence_of(node) == Presence::kAbsent;
    }
    return std::ranges::any_of(
        node.operands, [&](NodeId operand) { return lacks_a_field(filter_.nodes[operand]); });
  }

  [[nodiscard]] Terms unknown() const { return constant(premise_.sight == Sight::kIdentity); }

  static Terms condition(const Column& column, KeySet keys) {
    Terms result = constant(!keys.empty());
    if (!result.empty()) result.front().conditions.push_back({column, std::move(keys)});
    return result;
  }

  static Terms residual(NodeId id, bool wanted) {
    return {{.residuals = {{id, wanted ? Truth::kTrue : Truth::kFalse}}}};
  }

  const Filter& filter_;
  const Premise& premise_;
};

}  // namespace

const Condition* Term::find(const Column& column) const {
  const auto found = std::ranges::find(conditions, column, &Condition::column);
  return found == conditions.end() ? nullptr : &*found;
}

std::vector<Term> normalise(const Filter& filter, const Premise& premise) {
  return Normaliser{filter, premise}.terms(filter.root, true);
}

}  // namespace penstock::matcher

#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "base/diagnostic.h"
#include "base/result.h"
#include "matcher/language/expression.h"
#include "schemas/tokens.h"

namespace penstock::matcher {

inline constexpr unsigned kMaxFilterDepth = 200;
/// Counted with `in` and `between` written out, which repeats their left side.
inline constexpr std::size_t kMaxFilterOperations = 1'000'000;

/// Counted for one test, with its ranges of history written out.
inline constexpr std::size_t kMaxSpreadOperations = 100'000;

/// A finished part of a filter, and where it was written.
struct Phrase {
  NodeId node = 0;
  TextRange range;
  unsigned depth = 0;
  std::size_t operations = 1;
  unsigned spread = 1;          ///< for how many steps of history it stands, as `x{0..9}` for 10
  bool is_time_of_day = false;  ///< a literal such as 09:30:00, whose node holds nanoseconds
  const ndr::Type* enumeration = nullptr;  ///< of an enum field, or of an enumerator
};

/// Builds a filter's nodes as the parser meets them: checks their types, and folds constants.
class Typist {
 public:
  Typist(const schemas::Schema& schema, std::string_view source);

  Result<Phrase> number(const schemas::Token& token);
  Result<Phrase> text(const schemas::Token& token);
  Phrase integer(int value, TextRange range);
  Phrase truth(bool value, TextRange range);

  [[nodiscard]] bool is_field(std::string_view name) const;
  Result<Phrase> field(const schemas::Token& name);
  Result<Phrase> member(Phrase parent, const schemas::Token& name);
  /// `end` is where the closing bracket ends.
  Result<Phrase> element(Phrase list, Phrase index, std::size_t end);
  /// An enumerator or an IDL constant. `expected` is the enum that it is compared with, or null.
  Result<Phrase> constant(const schemas::Token& name, const ndr::Type* expected);

  /// `field{first..last}`. `end` is where the closing brace ends.
  Result<Phrase> history(Phrase field, unsigned first, unsigned last, std::size_t end);
  /// A test that must hold at every step for which it stands. Anything else stays as it is.
  Result<Phrase> at_every_step(Phrase test);
  Result<Phrase> changed(Phrase field);
  Result<Phrase> count(Phrase condition, Duration window, TextRange range);
  [[nodiscard]] bool is_life_cycle(std::string_view name) const;
  /// A field as the event's open order has it.
  Result<Phrase> of_order(Phrase field, TextRange range);

  /// `kLike`, `kUnder` or `kMatches`.
  Result<Phrase> pattern(Operator op, Phrase field, Phrase literal);

  Result<Phrase> has(Phrase field);
  Result<Phrase> arithmetic(Operator op, std::span<const Phrase> operands);
  Result<Phrase> compare(Comparison comparison, Phrase left, Phrase right);
  /// `kNot`, `kAll` or `kAny`. As in C, an integer operand is true unless it is 0.
  Result<Phrase> logic(Operator op, std::span<const Phrase> operands);
  /// For a test whose text is more than that of its operands.
  Phrase written_at(TextRange range, Phrase phrase);

  Result<Filter> finish(Phrase whole);

  /// An error that gives the column, and shows it with a caret.
  [[nodiscard]] Failure mistake(TextRange range, std::string_view message) const;
  [[nodiscard]] Failure too_deep(TextRange range) const;

 private:
  static constexpr std::size_t kMaxQuoted = 40;

  Phrase path(const schemas::Path& path, TextRange range);
  [[nodiscard]] Failure unknown(const schemas::Token& name, const ndr::Type* expected) const;
  Result<> check_recallable(Phrase field) const;
  Result<RecallId> recall(const Recall& wanted, TextRange range);
  [[nodiscard]] unsigned steps_of(const Node& node) const;
  Result<Node> stepped_back(Node field, unsigned steps);
  Result<NodeId> stepped_back(NodeId id, unsigned steps);
  Result<> check_comparable(Comparison comparison, Phrase left, Phrase right) const;
  Result<Phrase> adapted(Phrase literal, Phrase other);
  Phrase leaf(Node node, TextRange range);
  Result<Phrase> branch(Node node, std::span<const Phrase> operands);
  Result<Phrase> as_truth(Phrase phrase);
  Result<Phrase> compare_time_of_day(Comparison comparison, Phrase time, Phrase literal);
  [[nodiscard]] const Node& node_of(Phrase phrase) const { return filter_.nodes[phrase.node]; }
  [[nodiscard]] std::string described(Phrase phrase) const;

  std::string_view source_;
  Filter filter_;
  std::map<std::string, std::uint32_t> word_numbers_;
  std::map<std::string, std::uint32_t> regex_numbers_;
};

}  // namespace penstock::matcher

// The part of the typist that checks `like`, `under` and `matches`.

#include <array>

#include "matcher/language/patterns.h"
#include "matcher/language/typing.h"

namespace penstock::matcher {
namespace {

Result<> check_spelling(Operator op, std::string_view pattern) {
  if (pattern.size() > kMaxPatternLength) {
    return fail("the pattern is {} bytes long, and the limit is {}", pattern.size(),
                kMaxPatternLength);
  }
  if (pattern.find('\0') != std::string_view::npos) return fail("text cannot hold a NUL");
  if (op == Operator::kUnder) return check_topic_pattern(pattern);
  // Hyperscan's UTF-8 mode is undefined on bytes that are not, and senders choose the bytes.
  if (op == Operator::kMatches && pattern.find("(*U") != std::string_view::npos) {
    return fail("a regular expression matches bytes, and cannot switch to UTF-8");
  }
  return {};
}

/// The one text that the pattern matches, if it has no wildcard.
std::optional<std::string> sole_match(Operator op, std::string_view pattern) {
  if (op == Operator::kUnder && pattern.find_first_of("*>") == std::string_view::npos) {
    return std::string{pattern};
  }
  if (op != Operator::kLike) return std::nullopt;
  LikeParts parts = parts_of_like(pattern);
  return parts.has_wildcard ? std::nullopt : std::optional{std::move(parts.prefix)};
}

}  // namespace

Result<Phrase> Typist::pattern(Operator op, Phrase field, Phrase literal) {
  const Node& subject = node_of(field);
  if (subject.op != Operator::kField || subject.type != ValueType::kText) {
    return mistake(field.range, fmt::format("expected a text field, found {}", described(field)));
  }
  if (subject.recall != kNoRecall || subject.is_spread) {
    return mistake(field.range, "a pattern takes a field of the event itself");
  }
  if (node_of(literal).op != Operator::kConstant || node_of(literal).type != ValueType::kText) {
    return mistake(literal.range,
                   fmt::format("expected a pattern in quotes, found {}", described(literal)));
  }
  Node test{.op = op, .text = node_of(literal).text};
  if (const Result<> spelled = check_spelling(op, test.text); !spelled) {
    return mistake(literal.range, spelled.error().message);
  }

  if (std::optional<std::string> text = sole_match(op, test.text)) {
    return compare({.equal = true}, field,
                   leaf({.type = ValueType::kText, .text = std::move(*text)}, literal.range));
  }
  if (op == Operator::kMatches) {
    if (std::optional<std::string> prefix = as_like_pattern(test.text)) {
      test = {.op = Operator::kLike, .text = std::move(*prefix)};
    } else {
      const auto [entry, is_new] =
          regex_numbers_.try_emplace(test.text, filter_.regexes.size() + 1);
      if (is_new) filter_.regexes.push_back(test.text);
      test.word = entry->second;
    }
  }
  return branch(std::move(test), std::array{field, literal});
}

}  // namespace penstock::matcher

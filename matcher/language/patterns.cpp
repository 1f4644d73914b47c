#include "matcher/language/patterns.h"

#include <cctype>

namespace penstock::matcher {
namespace {

struct Symbol {
  enum class Kind { kPlain, kAnyOne, kAnyText };

  Kind kind = Kind::kPlain;
  char letter = 0;
  std::size_t size = 1;
};

Symbol first_symbol(std::string_view pattern) {
  if (pattern.front() == '%') return {Symbol::Kind::kAnyText};
  if (pattern.front() == '_') return {Symbol::Kind::kAnyOne};
  const bool escapes = pattern.front() == '\\' && pattern.find_first_of("%_\\", 1) == 1;
  return escapes ? Symbol{.letter = pattern[1], .size = 2} : Symbol{.letter = pattern.front()};
}

/// A character is one byte, unless that begins a longer one in UTF-8.
std::string_view after_character(std::string_view text) {
  const auto top_bits = [&](std::size_t at) { return static_cast<unsigned char>(text[at]) >> 6; };
  std::size_t size = 1;
  while (top_bits(0) == 3 && size < text.size() && top_bits(size) == 2) ++size;
  return text.substr(size);
}

bool is_plain_in_regex(unsigned char letter) {
  return std::isalnum(letter) != 0 || std::string_view{" -/:,=@"}.find(letter) != std::string::npos;
}

}  // namespace

// Only the latest `%` ever needs to take more, so this backtracks to one place.
bool is_like(std::string_view text, std::string_view pattern) {
  std::optional<std::string_view> after_percent;
  std::string_view untaken;
  while (!text.empty()) {
    const std::optional symbol =
        pattern.empty() ? std::nullopt : std::optional{first_symbol(pattern)};
    if (symbol) pattern.remove_prefix(symbol->size);
    if (symbol && symbol->kind == Symbol::Kind::kAnyText) {
      if (pattern.empty()) return true;
      after_percent = pattern;
      untaken = text;
    } else if (symbol && symbol->kind == Symbol::Kind::kAnyOne) {
      text = after_character(text);
    } else if (symbol && symbol->letter == text.front()) {
      text.remove_prefix(1);
    } else if (after_percent) {
      pattern = *after_percent;
      text = untaken = after_character(untaken);
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('%') == std::string_view::npos;
}

LikeParts parts_of_like(std::string_view pattern) {
  LikeParts parts;
  std::string stretch;
  while (!pattern.empty()) {
    const Symbol symbol = first_symbol(pattern);
    if (symbol.kind == Symbol::Kind::kPlain) {
      stretch += symbol.letter;
      if (!parts.has_wildcard) parts.prefix = stretch;
      if (stretch.size() > parts.longest.size()) parts.longest = stretch;
    } else {
      if (!parts.has_wildcard) {
        parts.is_just_prefix = pattern.find_first_not_of('%') == std::string_view::npos;
      }
      parts.has_wildcard = true;
      stretch.clear();
    }
    pattern.remove_prefix(symbol.size);
  }
  return parts;
}

bool is_under(std::string_view topic, std::string_view pattern) {
  Levels levels{topic};
  for (Levels wanted{pattern}; !wanted.at_end();) {
    if (levels.at_end()) return false;
    const std::string_view each = wanted.take();
    if (each == kAnyLevels) return true;
    if (levels.take() != each && each != kAnyLevel) return false;
  }
  return levels.at_end();
}

Result<> check_topic_pattern(std::string_view pattern) {
  std::size_t count = 0;
  for (Levels levels{pattern}; !levels.at_end();) {
    const std::string_view level = levels.take();
    if (++count > kMaxTopicLevels) return fail("a topic has at most {} levels", kMaxTopicLevels);
    if (level.empty()) return fail("level {} of the topic is empty", count);
    if (level == kAnyLevels && !levels.at_end()) return fail("'>' can only end a topic");
    if (level.size() > 1 && level.find_first_of("*>") != std::string_view::npos) {
      return fail("'*' and '>' stand for whole levels; to match part of one, use like");
    }
  }
  return {};
}

std::optional<std::string> as_like_pattern(std::string_view regex) {
  if (!regex.starts_with('^')) return std::nullopt;
  std::string pattern;
  for (regex.remove_prefix(1); !regex.empty() && regex != ".*"; regex.remove_prefix(1)) {
    if (regex.starts_with("\\.")) {
      regex.remove_prefix(1);
    } else if (!is_plain_in_regex(regex.front())) {
      return std::nullopt;
    }
    pattern += regex.front();
  }
  return pattern + '%';
}

std::string regex_for(std::string_view text) {
  std::string regex;
  for (const unsigned char letter : text) {
    regex +=
        is_plain_in_regex(letter) ? fmt::format("{:c}", letter) : fmt::format("\\x{:02x}", letter);
  }
  return regex;
}

}  // namespace penstock::matcher

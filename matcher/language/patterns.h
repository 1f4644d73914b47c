#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

/// The patterns of `like`, `under` and `matches`: their spelling, and the first two's meaning.
namespace penstock::matcher {

inline constexpr std::size_t kMaxPatternLength = 1024;
inline constexpr std::size_t kMaxTopicLevels = 64;

inline constexpr std::string_view kAnyLevel = "*";
inline constexpr std::string_view kAnyLevels = ">";

/// `%` stands for any text and `_` for one character. A backslash makes either, or itself, plain.
bool is_like(std::string_view text, std::string_view pattern);

/// The plain text in a pattern of `like`.
struct LikeParts {
  std::string prefix;   ///< all before the first wildcard
  std::string longest;  ///< the longest stretch that has none
  bool has_wildcard = false;
  bool is_just_prefix = false;  ///< nothing but `%` follows the prefix
};

LikeParts parts_of_like(std::string_view pattern);

/// The levels of a topic, from the first.
class Levels {
 public:
  explicit Levels(std::string_view topic) : rest_{topic} {}

  [[nodiscard]] bool at_end() const { return at_end_; }
  std::string_view take() {
    const std::string_view level = rest_.substr(0, rest_.find('.'));
    at_end_ = level.size() == rest_.size();
    rest_.remove_prefix(at_end_ ? level.size() : level.size() + 1);
    return level;
  }

 private:
  std::string_view rest_;
  bool at_end_ = false;
};

bool is_under(std::string_view topic, std::string_view pattern);
Result<> check_topic_pattern(std::string_view pattern);

/// The pattern of `like` that means the same, if the expression is `^` and then plain text.
std::optional<std::string> as_like_pattern(std::string_view regex);
/// A regular expression that finds this very text.
std::string regex_for(std::string_view text);

}  // namespace penstock::matcher

#include "base/diagnostic.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "base/encoding.h"

namespace penstock {
namespace {

constexpr std::size_t kContext = 60;      // bytes shown on each side of a mistake
constexpr std::size_t kMaxCompared = 64;  // keeps the quadratic distance quick

std::size_t characters(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_character));
}

std::size_t line_start(std::string_view source, std::size_t offset) {
  return source.substr(0, offset).rfind('\n') + 1;
}

bool same_letter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

std::size_t edit_distance(std::string_view a, std::string_view b) {
  a = a.substr(0, kMaxCompared);
  b = b.substr(0, kMaxCompared);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (same_letter(letter, b[i - 1]) ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

TextPosition position_of(std::string_view source, std::size_t offset) {
  const std::string_view before = source.substr(0, offset);
  return {.line = 1 + static_cast<std::size_t>(std::ranges::count(before, '\n')),
          .column = 1 + characters(before.substr(line_start(source, offset)))};
}

std::string underline(std::string_view source, TextRange range) {
  const std::size_t begin = std::min(range.begin, source.size());
  const std::size_t line_end = std::min(source.find('\n', begin), source.size());
  const std::size_t end = std::clamp(range.end, begin, std::min(line_end, begin + kContext));
  std::size_t from = std::max(line_start(source, begin), begin - std::min(begin, kContext));
  std::size_t to = std::min(line_end, end + kContext);
  while (from < begin && continues_character(source[from])) ++from;
  while (to < line_end && continues_character(source[to])) ++to;

  std::string shown{source.substr(from, to - from)};
  std::ranges::replace_if(
      shown, [](unsigned char byte) { return std::iscntrl(byte) != 0; }, ' ');
  const std::size_t width = std::max<std::size_t>(characters(source.substr(begin, end - begin)), 1);
  return fmt::format("  {}\n  {}^{}", shown,
                     std::string(characters(source.substr(from, begin - from)), ' '),
                     std::string(width - 1, '~'));
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> known) {
  const auto best = std::ranges::min_element(
      known, {}, [&](std::string_view each) { return edit_distance(word, each); });
  return best == known.end() ? std::string_view{} : *best;
}

std::string did_you_mean(std::string_view word, std::span<const std::string_view> known) {
  const std::string_view best = nearest(word, known);
  if (best.empty() || edit_distance(word, best) > std::max<std::size_t>(2, word.size() / 3)) {
    return {};
  }
  return fmt::format("; did you mean '{}'?", best);
}

}  // namespace penstock

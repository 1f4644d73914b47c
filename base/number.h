#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace penstock {

/// Nothing unless all of the text is a number that a `T` holds.
template <typename T>
std::optional<T> number_in(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

}  // namespace penstock

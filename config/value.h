#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"

namespace penstock::config {

/// A value of the file with its key and its place, so that every refusal can name both.
struct Value {
  enum class Kind { kTable, kArray, kString, kInteger, kBoolean, kOther };

  Kind kind = Kind::kOther;
  std::string key;
  std::string key_place;  ///< FILE:LINE:COLUMN
  std::string place;
  std::string text;
  std::int64_t number = 0;
  std::vector<Value> members;  ///< of a table or an array, in the file's order

  /// The member of a table, or null.
  [[nodiscard]] const Value* find(std::string_view name) const;

  template <typename... Args>
  [[nodiscard]] Failure refuse(fmt::format_string<Args...> format, Args&&... args) const {
    return fail("{}: {}", place, fmt::format(format, std::forward<Args>(args)...));
  }

  /// Puts this value's place and key before the error of a parser that read its text.
  template <typename T>
  [[nodiscard]] Result<T> locate(Result<T> parsed) const {
    if (!parsed) return refuse("{}: {}", key, parsed.error().message);
    return parsed;
  }

  // Each of these checks the value's type and limits, and only then stores it.
  Result<> read(bool& into) const;
  Result<> read_text(std::string& into, std::size_t max_length) const;
  Result<> read_duration(Duration& into, Duration max) const;
  /// A number of bytes, or a string such as "64MiB".
  Result<> read_size(std::size_t& into, std::size_t min, std::size_t max) const;

  template <std::unsigned_integral T>
  Result<> read(T& into, std::int64_t min, std::int64_t max) const {
    return integer(min, max).map([&](std::int64_t value) { into = static_cast<T>(value); });
  }

  /// `names` spells the enumerators in their order.
  template <typename Enum>
  Result<> read_choice(Enum& into, std::span<const std::string_view> names) const {
    return choice(names).map([&](std::size_t index) { into = static_cast<Enum>(index); });
  }

  [[nodiscard]] Result<std::int64_t> integer(std::int64_t min, std::int64_t max) const;
  [[nodiscard]] Result<std::size_t> choice(std::span<const std::string_view> names) const;
};

/// The file's top table.
Result<Value> parse_toml(std::string_view text, std::string_view file_name);

Failure refuse_unknown_key(const Value& member, std::string_view table,
                           std::span<const std::string_view> known);

/// A key of a table, and how its value is read into the table's settings.
template <typename Settings>
struct Key {
  std::string_view name;
  Result<> (*read)(const Value&, Settings&);
};

/// The entry of `keys` that has the member's name. `table` says where, for the error.
template <typename Entry, std::size_t Count>
Result<const Entry*> find_key(const std::array<Entry, Count>& keys, const Value& member,
                              std::string_view table) {
  const auto* found = std::ranges::find(keys, member.key, &Entry::name);
  if (found != keys.end()) return found;
  std::array<std::string_view, Count> names;
  std::ranges::transform(keys, names.begin(), &Entry::name);
  return refuse_unknown_key(member, table, names);
}

}  // namespace penstock::config

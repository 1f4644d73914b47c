// Types for the members of an event, laid out as their counterparts in C. Strings and sequences own
// nothing: what they point to must last until the event has been published.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace penstock {

// NOLINTBEGIN(google-explicit-constructor): members are filled from plain values.

/// A `Bound` of 0 is none.
template <std::uint32_t Bound>
class BoundedString {
 public:
  constexpr BoundedString() = default;
  constexpr BoundedString(const char* text) : text_{text} {}
  BoundedString(const std::string& text) : text_{text.c_str()} {}
  BoundedString(std::string&&) = delete;

  [[nodiscard]] constexpr const char* c_str() const { return text_ != nullptr ? text_ : ""; }
  [[nodiscard]] constexpr std::string_view view() const { return c_str(); }
  constexpr operator std::string_view() const { return view(); }

  /// With anything that can be viewed as text.
  template <typename Text,
            typename = std::enable_if_t<std::is_convertible_v<const Text&, std::string_view>>>
  constexpr bool operator==(const Text& other) const {
    return view() == std::string_view{other};
  }
  constexpr bool operator==(const BoundedString& other) const { return view() == other.view(); }
#if __cplusplus < 202002L
  template <typename Text>
  constexpr bool operator!=(const Text& other) const {
    return !(*this == other);
  }
#endif

 private:
  const char* text_ = nullptr;
};

using String = BoundedString<0>;

template <typename T, std::uint32_t Bound = 0>
class Sequence {
 public:
  constexpr Sequence() = default;
  /// A size past 32 bits stays too large for an event, rather than wrapping around.
  constexpr Sequence(const T* first, std::size_t size)
      : data_{first}, length_{size < UINT32_MAX ? static_cast<std::uint32_t>(size) : UINT32_MAX} {}
  /// From a vector, an array or a span, but not from a temporary one.
  template <typename Range,
            typename = std::enable_if_t<!std::is_same_v<std::remove_cv_t<Range>, Sequence>,
                                        decltype(std::data(std::declval<Range&>()))>>
  constexpr Sequence(Range& range) : Sequence(std::data(range), std::size(range)) {}

  [[nodiscard]] constexpr const T* data() const { return data_; }
  [[nodiscard]] constexpr std::size_t size() const { return length_; }
  [[nodiscard]] constexpr bool empty() const { return length_ == 0; }
  [[nodiscard]] constexpr const T* begin() const { return data_; }
  [[nodiscard]] constexpr const T* end() const { return data_ + length_; }
  constexpr const T& operator[](std::size_t index) const { return data_[index]; }

 private:
  const T* data_ = nullptr;
  std::uint32_t length_ = 0;
};

/// `Decimal<4>{1502500}` is 150.25.
template <unsigned Places, typename Integer = std::int64_t>
struct Decimal {
  Integer units = 0;

  /// The nearest one. It must fit `Integer`.
  static constexpr Decimal from_double(double value) {
    return {static_cast<Integer>(value * scale() + (value < 0 ? -0.5 : 0.5))};
  }
  [[nodiscard]] constexpr double to_double() const { return static_cast<double>(units) / scale(); }

  friend constexpr bool operator==(Decimal a, Decimal b) { return a.units == b.units; }
  friend constexpr bool operator!=(Decimal a, Decimal b) { return a.units != b.units; }
  friend constexpr bool operator<(Decimal a, Decimal b) { return a.units < b.units; }
  friend constexpr bool operator<=(Decimal a, Decimal b) { return a.units <= b.units; }
  friend constexpr bool operator>(Decimal a, Decimal b) { return a.units > b.units; }
  friend constexpr bool operator>=(Decimal a, Decimal b) { return a.units >= b.units; }

 private:
  static constexpr double scale() {
    double power = 1;
    for (unsigned place = 0; place < Places; ++place) power *= 10;
    return power;
  }
};

template <typename T>
struct Optional {
  T value{};
  bool present = false;

  constexpr Optional() = default;
  template <typename From, typename = std::enable_if_t<std::is_convertible_v<From, T>>>
  constexpr Optional(From&& from) : value(std::forward<From>(from)), present{true} {}

  constexpr explicit operator bool() const { return present; }
  constexpr const T& operator*() const { return value; }
  constexpr const T* operator->() const { return &value; }
};

// NOLINTEND(google-explicit-constructor)

}  // namespace penstock

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "tests/support/formats.h"

/// The two events on which formats are measured.
namespace penstock::bench {

struct Quote {
  std::array<char, 8> symbol;
  std::uint64_t time;
  std::int64_t bid;
  std::int64_t ask;
  std::uint32_t bid_size;
  std::uint32_t ask_size;
  std::uint32_t venue;
  std::uint32_t flags;

  static ndr::shapes::Shape shape();
  friend bool operator==(const Quote&, const Quote&) = default;
};

struct Curve {
  std::uint64_t time;
  const double* points;
  std::uint32_t length;

  static ndr::shapes::Shape shape();
  friend bool operator==(const Curve& a, const Curve& b);
};

inline constexpr std::size_t kQuotes = 256;
inline constexpr std::uint32_t kPoints = 100'000 / sizeof(double);

std::vector<Quote> some_quotes();
/// Has `kPoints` points.
Curve some_curve();

std::vector<std::byte> joined(std::span<const Bytes> pieces);

/// The struct that a converter gave, or null.
template <typename Event>
const Event* struct_in(std::optional<Bytes> result) {
  return result ? reinterpret_cast<const Event*>(result->data()) : nullptr;
}

template <typename Event>
bool is_same(const Event* received, const Event& sent) {
  return received != nullptr && *received == sent;
}

}  // namespace penstock::bench

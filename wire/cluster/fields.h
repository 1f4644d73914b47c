#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/bytes.h"
#include "base/clock.h"
#include "wire/cluster/seats.h"

/// The fields of a link's messages. The two classes take the same calls, so that each message lists
/// its fields once.
namespace penstock::wire::cluster {

template <typename T>
concept Numeric = std::unsigned_integral<T> || std::is_enum_v<T>;

/// In place of the length of a set that has everyone.
inline constexpr std::uint8_t kAllSeats = 0xFF;

/// There must be room.
class FieldWriter {
 public:
  explicit FieldWriter(std::byte* to) : next_{to} {}

  /// Seven bits to a byte, the lowest first.
  template <Numeric T>
  void operator()(T value) {
    auto left = static_cast<std::uint64_t>(value);
    for (; left >= 0x80; left >>= 7) *next_++ = static_cast<std::byte>(left | 0x80);
    *next_++ = static_cast<std::byte>(left);
  }
  void operator()(Duration time) { (*this)(static_cast<std::uint64_t>(time.count())); }
  void operator()(Seats seats) {
    if (seats == Seats::all()) return fixed(kAllSeats);
    const auto [low, high] = seats.words;
    const auto bits =
        static_cast<unsigned>(high != 0 ? 64 + std::bit_width(high) : std::bit_width(low));
    fixed(static_cast<std::uint8_t>((bits + 7) / 8));
    for (unsigned bit = 0; bit < bits; bit += 8) {
      fixed(static_cast<std::uint8_t>(seats.words[bit / 64] >> bit % 64));
    }
  }
  template <std::unsigned_integral T>
  void fixed(T value) {
    store(next_, value, std::endian::little);
    next_ += sizeof value;
  }
  void flags(std::same_as<bool> auto... each) {
    unsigned bits = 0;
    unsigned position = 0;
    ((bits |= (each ? 1U : 0U) << position++), ...);
    fixed(static_cast<std::uint8_t>(bits));
  }
  template <typename T, std::size_t kSize>
  void raw(const std::array<T, kSize>& bytes) {
    rest(std::as_bytes(std::span{bytes}));
  }
  void rest(Bytes bytes) { next_ = std::copy_n(bytes.data(), bytes.size(), next_); }

  [[nodiscard]] std::byte* end() const { return next_; }

 private:
  std::byte* next_;
};

/// Reads zeros once it has gone wrong.
class FieldReader {
 public:
  explicit FieldReader(Bytes bytes) : rest_{bytes} {}

  template <Numeric T>
  void operator()(T& value) {
    std::uint64_t whole = 0;
    std::uint8_t part = 0x80;
    for (unsigned shift = 0; shift < 64 && part >= 0x80; shift += 7) {
      fixed(part);
      whole |= std::uint64_t{part & 0x7FU} << shift;
    }
    value = static_cast<T>(whole);
    is_good_ = is_good_ && part < 0x80 && static_cast<std::uint64_t>(value) == whole;
  }
  void operator()(Duration& time) {
    std::uint64_t count = 0;
    (*this)(count);
    time = Duration{count};
  }
  void operator()(Seats& seats) {
    std::uint8_t size = 0;
    fixed(size);
    seats = size == kAllSeats ? Seats::all() : Seats{};
    if (size == kAllSeats) return;
    is_good_ = is_good_ && size <= sizeof seats.words;
    for (unsigned bit = 0; const std::byte each : take(size)) {
      seats.words[bit / 64] |= static_cast<std::uint64_t>(each) << bit % 64;
      bit += 8;
    }
  }
  template <std::unsigned_integral T>
  void fixed(T& value) {
    const Bytes bytes = take(sizeof value);
    value = bytes.empty() ? 0 : load<T>(bytes.data(), std::endian::little);
  }
  void flags(std::same_as<bool> auto&... each) {
    std::uint8_t bits = 0;
    fixed(bits);
    unsigned position = 0;
    ((each = (bits >> position++ & 1) != 0), ...);
  }
  template <typename T, std::size_t kSize>
  void raw(std::array<T, kSize>& into) {
    const Bytes bytes = take(sizeof into);
    std::copy_n(bytes.data(), bytes.size(), reinterpret_cast<std::byte*>(into.data()));
  }
  void rest(Bytes& bytes) { bytes = take(rest_.size()); }

  Bytes take(std::size_t size) {
    is_good_ = is_good_ && size <= rest_.size();
    if (!is_good_) return {};
    const Bytes taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }
  [[nodiscard]] bool is_good() const { return is_good_; }

 private:
  Bytes rest_;
  bool is_good_ = true;
};

}  // namespace penstock::wire::cluster

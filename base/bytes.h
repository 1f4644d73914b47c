#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace penstock {

using Bytes = std::span<const std::byte>;
using MutableBytes = std::span<std::byte>;

inline constexpr std::size_t kCacheLine = 64;

/// 2⁶⁴ over the golden ratio. A product with it has a key's entropy in its top bits.
inline constexpr std::uint64_t kGoldenSpread = 0x9E37'79B9'7F4A'7C15U;

constexpr std::size_t round_up(std::size_t value, std::size_t step) {
  return (value + step - 1) / step * step;
}
/// To whole words, so that what follows is aligned.
constexpr std::size_t padded(std::size_t size) { return round_up(size, 8); }

inline Bytes bytes_of(std::string_view text) { return std::as_bytes(std::span{text}); }

template <typename T>
Bytes bytes_in(const T& plain) {
  return std::as_bytes(std::span{&plain, 1});
}

inline std::string_view text_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <std::unsigned_integral T>
constexpr T byte_swap(T value) {
  if constexpr (sizeof(T) == 8) return __builtin_bswap64(value);
  if constexpr (sizeof(T) == 4) return __builtin_bswap32(value);
  if constexpr (sizeof(T) == 2) return __builtin_bswap16(value);
  return value;
}

/// Reads an integer at any alignment.
template <std::unsigned_integral T>
T load(const std::byte* from, std::endian order) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return order == std::endian::native ? value : byte_swap(value);
}

template <std::unsigned_integral T>
void store(std::byte* to, T value, std::endian order) {
  if (order != std::endian::native) value = byte_swap(value);
  std::memcpy(to, &value, sizeof value);
}

template <std::unsigned_integral T>
T load_big(const std::byte* from) {
  return load<T>(from, std::endian::big);
}

template <std::unsigned_integral T>
void store_big(std::byte* to, T value) {
  store(to, value, std::endian::big);
}

}  // namespace penstock

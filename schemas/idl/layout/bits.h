#pragma once

#include <cstdint>

namespace penstock::idl {

/// The integer that a bit-field is read from.
struct BitUnit {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  std::uint8_t first_bit = 0;  ///< counted in the order of memory
};

/// The aligned integer of `type_size` that holds the bits, if the struct has one. In a packed
/// struct it may not, and then it is the bytes that they touch.
constexpr BitUnit unit_of(std::uint64_t first_bit, unsigned bit_count, std::uint32_t type_size,
                          std::uint64_t struct_size) {
  const std::uint64_t end = (first_bit + bit_count + 7) / 8;
  std::uint64_t offset = first_bit / 8 / type_size * type_size;
  std::uint64_t size = type_size;
  if (offset + size < end || offset + size > struct_size) {
    offset = first_bit / 8;
    size = end - offset;
  }
  return {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size),
          static_cast<std::uint8_t>(first_bit - 8 * offset)};
}

}  // namespace penstock::idl

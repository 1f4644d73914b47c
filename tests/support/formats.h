#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "schemas/ndr/format.h"

/// Formats in few words, laid out as a C compiler would:
///
///     format_of(record({{"symbol", string()}, {"sizes", sequence(real(8))}}), {.pointer_size = 4})
namespace penstock::ndr::shapes {

struct Part;

/// A type whose size and offsets are still to be worked out.
struct Shape {
  Type type;
  std::vector<Part> parts;  ///< a struct's members, or one element
};

struct Part {
  std::string name;
  Shape shape;
  std::uint8_t bits = 0;  ///< neighbouring bit-fields of one size share their bytes
  bool is_optional = false;
  std::string on;  ///< a branch's discriminator; branches that follow each other overlap
  std::vector<std::int64_t> labels;
  bool is_default = false;
  std::string counted_by;  ///< the earlier member that is this sequence's length
};

struct Abi {
  std::endian byte_order = std::endian::native;
  std::uint8_t pointer_size = sizeof(void*);
  std::uint32_t max_alignment = 8;  ///< 1 packs
};

Shape boolean();
Shape signed_int(std::uint32_t size, unsigned decimals = 0);
Shape unsigned_int(std::uint32_t size, unsigned decimals = 0);
Shape real(std::uint32_t size);
Shape enumeration(std::vector<Enumerator> enumerators, std::uint32_t size = 4);
Shape text(std::uint32_t size);
Shape string(std::uint32_t bound = 0);
Shape array(Shape element, std::uint32_t count);
/// A pointer, then its length.
Shape sequence(Shape element, std::uint32_t bound = 0, std::uint8_t length_size = 4);
/// An optional member's flag follows it.
Shape record(std::vector<Part> members, std::string name = "");

Description describe(const Shape& root, Abi abi = {});
/// Throws if the description is refused.
FormatPtr format_of(const Shape& root, Abi abi = {});

}  // namespace penstock::ndr::shapes

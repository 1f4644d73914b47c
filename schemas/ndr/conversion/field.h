#pragma once

#include <cstdint>

#include "jit/builder.h"
#include "schemas/ndr/format.h"

namespace penstock::ndr {

/// What `Value` is to a reader, this is to a writer of code: a part of an event, at an address
/// that the code will know when it runs.
struct Field {
  const Format& format;
  const Type& type;
  jit::Address address;
  std::uint8_t bit_offset = 0;
  std::uint8_t bit_count = 0;

  [[nodiscard]] Field member(const Member& member) const {
    return {format, format.type(member.type), address + member.offset, member.bit_offset,
            member.bit_count};
  }

  [[nodiscard]] const Type& element_type() const { return format.type(type.element); }
  [[nodiscard]] Field element_at(jit::Address place) const {
    return {format, element_type(), place};
  }

  /// Of an unsigned integer in the format's byte order.
  [[nodiscard]] jit::Encoding encoding(std::size_t size) const {
    return {static_cast<std::uint8_t>(size), format.byte_order()};
  }
};

/// Gives what `Value::integer` does.
jit::Int load_integer(jit::Builder& code, const Field& field);
/// Leaves a bit-field's neighbours as they are.
void store_integer(jit::Builder& code, const Field& field, jit::Int value);

/// Goes on only if the struct's discriminator chooses the branch.
void jump_unless_chosen(jit::Builder& code, const Field& owner, const Branch& branch,
                        jit::Label target);
/// Goes on only if `Value::has` is true of the member.
void jump_unless_there(jit::Builder& code, const Field& owner, const Member& member,
                       jit::Label target);

}  // namespace penstock::ndr

#include "matcher/transform/code/strings.h"

#include <algorithm>
#include <cstring>

#include "matcher/transform/code/arithmetic.h"
#include "matcher/transform/code/frame.h"

namespace penstock::transform {

using jit::Word;

namespace {

constexpr Range kAnyLength{0, 2 * Int128{kArenaSize}};

/// Each letter as a string of one.
constexpr std::array<char, 256> kLetters = [] {
  std::array<char, 256> letters{};
  for (std::size_t i = 0; i < letters.size(); ++i) letters.at(i) = static_cast<char>(i);
  return letters;
}();

Word length_in_place(Word start, Word size, Word is_padded, Word /*unused*/) noexcept {
  const char* letters = jit::pointer_of<char>(start);
  return is_padded != 0 ? ndr::without_padding({letters, size}).size() : strnlen(letters, size);
}

Word length_at(Word start, Word offset, Word /*unused*/, Word /*unused*/) noexcept {
  return offset == 0 ? 0 : std::strlen(jit::pointer_of<char>(start));
}

/// The padding is in the top byte of the room.
Word fill_in_place(Word start, Word room_and_padding, Word text, Word length) noexcept {
  const Word room = room_and_padding << 8 >> 8;
  std::memmove(jit::pointer_of(start), jit::pointer_of(text), length);
  std::memset(jit::pointer_of(start + length), static_cast<int>(room_and_padding >> 56),
              room - length);
  return 0;
}

Integer append(Coder& coder, const Text& text) {
  coder.charge_for_bytes(text.length);
  const Integer offset = coder.call(
      routine::append, {{Coder::kFrame, kAnyAddress}, text.address, text.length}, {0, kArenaSize});
  return coder.require(offset, {1, kArenaSize}, Fault::Kind::kMemory);
}

Text text_in_arena(Coder& coder, Integer offset, Integer length) {
  return {coder.add(coder.address_of({Coder::kFrame, offsetof(Frame, arena)}), offset),
          {length.operand, clamped(length.range, kAnyLength)},
          true};
}

}  // namespace

Text text_in_place(Coder& coder, jit::Address start, std::size_t size, bool is_padded) {
  // Padding is taken off a byte at a time.
  coder.charge_for_bytes(constant(is_padded && size > kCacheLine ? 16 * size : size));
  const Integer address = coder.address_of(start);
  return {address,
          coder.call(length_in_place, {address, constant(size), constant(is_padded ? 1 : 0)},
                     {0, Int128{size}})};
}

Text without_padding(Coder& coder, const Text& text) {
  coder.charge(text.length);
  return {text.address, coder.call(length_in_place, {text.address, text.length, constant(1)},
                                   {0, text.length.range.most})};
}

Text text_at_offset(Coder& coder, jit::Address base, Integer offset) {
  const Integer address = coder.add(coder.address_of(base), offset);
  const Integer length = coder.call(length_at, {address, offset}, kAnyLength);
  coder.charge_for_bytes(length);
  return {address, length};
}

void put_in_place(Coder& coder, const Text& text, jit::Address start, std::size_t size,
                  char padding) {
  const Integer length = coder.require(text.length, {0, Int128{size}}, Fault::Kind::kTooLong);
  coder.charge_for_bytes(constant(size));
  coder.call(
      fill_in_place,
      {coder.address_of(start), constant(Int128{padding} << 56 | size), text.address, length},
      {0, 0});
}

Integer put_in_arena(Coder& coder, const Text& text) {
  const Integer offset = append(coder, text);
  append(coder, {constant(jit::word_of(kLetters.data())), constant(1)});
  return offset;
}

Text stable_copy(Coder& coder, const Text& text) {
  return text.is_stable ? text : text_in_arena(coder, append(coder, text), text.length);
}

Text join(Coder& coder, const Text& a, const Text& b) {
  const Integer offset = append(coder, a);
  append(coder, b);
  return text_in_arena(coder, offset, coder.add(a.length, b.length));
}

Text text_of_letter(Coder& coder, Integer letter) {
  const Integer code = coder.compute(jit::Operation::kAnd, letter, constant(0xFF), {0, 0xFF});
  return {coder.add(constant(jit::word_of(kLetters.data())), code),
          calculate(coder, Op::kMin, kLong, code, constant(1)), true};
}

Text substring(Coder& coder, const Text& text, Integer start, Integer size) {
  start = coder.require(start, kAnyLength, Fault::Kind::kIndex);
  size = coder.require(size, {0, INT64_MAX}, Fault::Kind::kIndex);
  const Integer rest = coder.require(calculate(coder, Op::kSubtract, kLong, text.length, start),
                                     kAnyLength, Fault::Kind::kIndex);
  return {coder.add(text.address, start), calculate(coder, Op::kMin, kLong, rest, size),
          text.is_stable};
}

Integer letter_at(Coder& coder, const Text& text, Integer position, Int128 capacity) {
  position = coder.require(position, capacity != 0 ? Range{0, capacity - 1} : kAnyLength,
                           Fault::Kind::kIndex);
  if (capacity == 0) {
    coder.jump_if(text.length, kLessThan, position, coder.fault(Fault::Kind::kIndex));
  }
  const jit::Int letter = coder.raw().variable(Word{0});
  const jit::Label done = coder.label();
  coder.jump_if(position, kLessThan.negated(), text.length, done);
  const jit::Address at{coder.in_register(coder.add(text.address, position))};
  coder.raw().assign(letter, coder.raw().load(at, {.size = 1, .is_signed = true}));
  coder.mark(done);
  return {letter, kChar.range()};
}

}  // namespace penstock::transform

#include "schemas/ndr/conversion/field.h"

#include "schemas/ndr/description/traits.h"

namespace penstock::ndr {

using jit::Condition;
using jit::Int;
using jit::Operation;
using jit::Word;

Int load_integer(jit::Builder& code, const Field& field) {
  jit::Encoding encoding = field.encoding(field.type.size);
  encoding.is_signed = is_signed(field.type);
  const Int value = code.load(field.address, encoding);
  if (field.bit_count != 0) {
    const Word spare_bits = 64 - field.bit_count;
    code.update(value, Operation::kShiftLeft, spare_bits - field.bit_offset);
    code.update(value, encoding.is_signed ? Operation::kShiftRightSigned : Operation::kShiftRight,
                spare_bits);
  }
  if (field.type.kind == Kind::kBoolean) {
    // Of any number but 0 and its negative, one has the top bit.
    code.update(value, Operation::kOr, code.compute(Operation::kSubtract, Word{0}, value));
    code.update(value, Operation::kShiftRight, Word{63});
  }
  return value;
}

void store_integer(jit::Builder& code, const Field& field, Int value) {
  const jit::Encoding encoding = field.encoding(field.type.size);
  if (field.bit_count == 0) return code.store(field.address, value, encoding);
  const Word mask = ~Word{0} >> (64 - field.bit_count) << field.bit_offset;
  const Int bits = code.compute(Operation::kShiftLeft, value, Word{field.bit_offset});
  code.update(bits, Operation::kAnd, mask);
  const Int unit = code.load(field.address, encoding);
  code.update(unit, Operation::kAnd, ~mask);
  code.update(unit, Operation::kOr, bits);
  code.store(field.address, unit, encoding);
}

void jump_unless_chosen(jit::Builder& code, const Field& owner, const Branch& branch,
                        jit::Label target) {
  const jit::Builder::Scope scope{code};
  const Int value = load_integer(code, owner.member(owner.type.members[branch.discriminator]));
  const jit::Label chosen = code.label();
  for (const std::int64_t label : branch.labels) {
    code.jump_if(value, Condition::kEqual, static_cast<Word>(label),
                 branch.is_default ? target : chosen);
  }
  if (!branch.is_default) code.jump(target);
  code.mark(chosen);
}

void jump_unless_there(jit::Builder& code, const Field& owner, const Member& member,
                       jit::Label target) {
  if (member.branch) jump_unless_chosen(code, owner, *member.branch, target);
  if (!member.presence) return;
  const jit::Builder::Scope scope{code};
  const Int flag = code.load(owner.address + *member.presence, owner.encoding(1));
  code.jump_if(flag, Condition::kEqual, Word{0}, target);
}

}  // namespace penstock::ndr

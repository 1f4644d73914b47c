#include "matcher/transform/code/fields.h"

#include <algorithm>

#include "matcher/transform/code/frame.h"
#include "matcher/transform/code/strings.h"

namespace penstock::transform {

using jit::Label;
using jit::Operation;

namespace {

Range values_of(const ndr::Field& field) {
  if (field.type.kind == ndr::Kind::kBoolean) return {0, 1};
  const Int128 count = Int128{1} << (field.bit_count != 0 ? field.bit_count : 8 * field.type.size);
  return ndr::is_signed(field.type) ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
}

/// The most elements that an event has room for.
Int128 most_elements(const ndr::Field& list) {
  if (list.type.kind == ndr::Kind::kArray) return list.type.count;
  return std::min(ndr::capacity_of(list.type), kMaxEventSize / list.element_type().size);
}

}  // namespace

Fields::Fields(Coder& coder, const schemas::Schema& schema, const schemas::Binding& binding,
               bool is_output)
    : coder_{coder},
      schema_{schema},
      binding_{binding},
      is_output_{is_output},
      start_{is_output ? jit::Address{Coder::kFrame, offsetof(Frame, arena)}
                       : jit::Address{Coder::kInput}},
      may_end_early_{!is_output && binding.format->is_flat() &&
                     std::ranges::any_of(binding.format->root().members, [](const auto& member) {
                       return member.branch.has_value();
                     })} {}

Value Fields::load(const Target& target) {
  const schemas::Field& declared = schema_.fields[target.field];
  return find(target, Use::kRead, type_of(declared),
              [&](const ndr::Field& field, const schemas::Source& source) {
                return source.is_length ? length_of(field) : load(field, declared);
              });
}

Integer Fields::length(const Target& target) {
  return std::get<Integer>(
      find(target, Use::kRead, kLong,
           [&](const ndr::Field& list, const auto&) { return Value{length_of(list)}; }));
}

void Fields::probe(const Target& target) {
  find(target, Use::kProbe, kVoid, [](const auto&, const auto&) { return Value{}; });
}

void Fields::probe_presence(const Target& target) {
  find(target, Use::kProbePresence, kVoid, [](const auto&, const auto&) { return Value{}; });
}

bool Fields::is_optional(schemas::FieldId field) const {
  const schemas::Binding& declared = *schema_.declared;
  return std::ranges::any_of(declared.routes[field].sources, [&](schemas::SourceId id) {
    const ndr::Member* member = declared.sources[id].member;
    return member != nullptr && member->presence;
  });
}

bool Fields::is_in_branch(schemas::FieldId field) const {
  const schemas::Binding& declared = *schema_.declared;
  for (schemas::SourceId id : declared.routes[field].sources) {
    for (; id != schemas::kNoSource; id = declared.sources[id].parent) {
      const ndr::Member* member = declared.sources[id].member;
      if (member != nullptr && member->branch) return true;
    }
  }
  return false;
}

void Fields::clear(const Target& target) {
  find(target, Use::kProbe, kVoid, [&](const ndr::Field& field, const schemas::Source& source) {
    jit::Builder& code = coder_.raw();
    coder_.charge_for_bytes(constant(field.type.size));
    field.bit_count != 0 ? ndr::store_integer(code, field, coder_.in_register(constant(0)))
                         : code.zero(field.address, jit::Word{field.type.size});
    if (const ndr::Member* member = source.member; member != nullptr && member->presence) {
      code.store(field.address + (std::int64_t{*member->presence} - member->offset), jit::Word{0},
                 {.size = 1});
    }
    return Value{};
  });
}

void Fields::store(const Target& target, const Value& value) {
  find(target, Use::kWrite, kVoid, [&](const ndr::Field& field, const auto&) {
    store(field, type_of(schema_.fields[target.field]), value);
    return Value{};
  });
}

Integer Fields::load_letter(const Target& target) {
  return std::get<
      Integer>(find(target, Use::kRead, kChar, [&](const ndr::Field& text, const auto&) {
    const jit::Address place = letter_in(text, target);
    return Value{Integer{coder_.raw().load(place, {.size = 1, .is_signed = true}), kChar.range()}};
  }));
}

void Fields::store_letter(const Target& target, Integer letter) {
  find(target, Use::kWrite, kVoid, [&](const ndr::Field& text, const auto&) {
    coder_.raw().store(letter_in(text, target), letter.operand, {.size = 1});
    return Value{};
  });
}

void Fields::resize(const Target& target, Integer length) {
  find(target, Use::kWrite, kVoid, [&](const ndr::Field& list, const auto&) {
    const Integer fitting = coder_.require(length, {0, most_elements(list)}, Fault::Kind::kTooLong);
    if (list.type.kind == ndr::Kind::kSequence) set_length(list, fitting);
    return Value{};
  });
}

Value Fields::find(const Target& target, Use use, Type type, Visit visit) {
  if (!is_output_ && schema_.is_looked_up(target.field)) {
    return find_looked_up(target, visit);
  }
  const std::vector<schemas::SourceId>& sources = binding_.routes[target.field].sources;
  if (sources.size() == 1) {
    const Chain chain = chain_to(sources.front());
    const Label otherwise = is_certain(chain, use) ? Label{} : way_out(target);
    return visit(follow(chain, target, use, otherwise), *chain.back());
  }
  Confluence found{coder_, type};
  const Label done = coder_.label();
  for (const schemas::SourceId id : sources) {
    if (coder_.is_too_large()) break;
    const Chain chain = chain_to(id);
    const Label next = coder_.label();
    found.put(visit(follow(chain, target, use, next), *chain.back()));
    coder_.jump(done);
    coder_.mark(next);
  }
  coder_.jump(way_out(target));
  coder_.mark(done);
  return found.take();
}

Value Fields::find_looked_up(const Target& target, Visit visit) {
  static const ndr::Type kText{.kind = ndr::Kind::kText, .size = sizeof Frame::resolved_text};
  const jit::Int is_resolved = coder_.raw().load({Coder::kFrame, offsetof(Frame, is_resolved)}, {});
  coder_.jump_if({is_resolved, {0, 1}}, kEqualTo, constant(0), way_out(target));
  return visit({*binding_.format, kText, {Coder::kFrame, offsetof(Frame, resolved_text)}}, {});
}

Fields::Chain Fields::chain_to(schemas::SourceId leaf) const {
  Chain chain;
  for (schemas::SourceId id = leaf; id != schemas::kNoSource; id = chain.front()->parent) {
    chain.insert(chain.begin(), &binding_.sources[id]);
  }
  return chain;
}

bool Fields::is_certain(const Chain& chain, Use use) const {
  return std::ranges::all_of(chain, [&](const schemas::Source* source) {
    const ndr::Member* member = source->member;
    return member == nullptr ||
           (source->branch == nullptr && !member->branch && !may_end_before(*source) &&
            (!member->presence || (is_output_ && (use == Use::kRead || use == Use::kWrite))));
  });
}

bool Fields::may_end_before(const schemas::Source& source) const {
  return may_end_early_ && source.parent == schemas::kNoSource;
}

Label Fields::way_out(const Target& target) {
  if (target.missing) return *target.missing;
  return coder_.fault(is_output_ ? Fault::Kind::kOtherBranch : Fault::Kind::kAbsent);
}

ndr::Field Fields::follow(const Chain& chain, const Target& target, Use use, Label otherwise) {
  std::optional<ndr::Field> at{{*binding_.format, binding_.format->root(), start_}};
  auto index = target.indices.begin();
  for (const schemas::Source* source : chain) {
    if (source->member != nullptr) check_member(*at, *source, use, otherwise);
    at.emplace(source->member != nullptr ? at->member(*source->member)
                                         : element(*at, *index++, use, target));
  }
  return *at;
}

void Fields::check_member(const ndr::Field& owner, const schemas::Source& source, Use use,
                          Label otherwise) {
  const ndr::Member& member = *source.member;
  jit::Builder& code = coder_.raw();
  if (may_end_before(source)) {
    const auto end_of = [&](const ndr::Member* each) {
      return each == nullptr ? 0 : each->offset + owner.format.type(each->type).size;
    };
    const ndr::Member* chooser =
        member.branch ? &owner.type.members[member.branch->discriminator] : nullptr;
    const std::uint32_t end =
        std::max({end_of(&member), end_of(chooser), end_of(source.discriminator),
                  member.presence ? *member.presence + 1 : 0});
    coder_.jump_if({Coder::kInputSize, {0, kMaxEventSize}}, kLessThan, constant(end), otherwise);
  }
  if (source.branch != nullptr && binding_.number != 0) {
    ndr::Branch branch = *source.branch;
    branch.discriminator = source.discriminator - owner.type.members.data();
    ndr::jump_unless_chosen(code, owner, branch, coder_.way_to(otherwise));
  }
  if (member.branch) ndr::jump_unless_chosen(code, owner, *member.branch, coder_.way_to(otherwise));
  if (!member.presence) return;
  const jit::Address flag = owner.address + *member.presence;
  if (use == Use::kWrite) return code.store(flag, jit::Word{1}, {.size = 1});
  if (is_output_ && use == Use::kRead) return;
  coder_.jump_if({code.load(flag, {.size = 1}), {0, 0xFF}}, kEqualTo, constant(0), otherwise);
}

ndr::Field Fields::element(const ndr::Field& list, Integer index, Use use, const Target& target) {
  const auto outside = [&] {
    return use == Use::kProbe ? way_out(target) : coder_.fault(Fault::Kind::kIndex);
  };
  const Range allowed{0, std::max<Int128>(most_elements(list), 1) - 1};
  if (!allowed.holds(index.range)) index = coder_.require(index, allowed, outside());
  const auto distance = [&] { return coder_.multiply(index, constant(list.element_type().size)); };
  if (list.type.kind == ndr::Kind::kArray) {
    return list.element_at(coder_.offset_by(list.address, distance()));
  }
  const Integer length = length_of(list);
  if (use == Use::kWrite) {
    const Label is_inside = coder_.label();
    coder_.jump_if(index, kLessThan, length, is_inside);
    set_length(list, coder_.add(index, constant(1)));
    coder_.mark(is_inside);
  } else {
    coder_.jump_if(index, kLessThan.negated(), length, outside());
  }
  if (is_output_) return list.element_at(element_in_arena(list, index));
  return list.element_at(coder_.offset_by(coder_.offset_by(start_, offset_in(list)), distance()));
}

jit::Address Fields::element_in_arena(const ndr::Field& sequence, Integer index) {
  jit::Builder& code = coder_.raw();
  const Integer size = constant(sequence.element_type().size);
  const Integer offset = coder_.copy_of(offset_in(sequence));
  const jit::Int capacity =
      code.load(coder_.offset_by(start_, offset) + -std::int64_t{sizeof(jit::Word)}, {});
  const Label has_room = coder_.label();
  coder_.jump_if(index, kLessThan, {capacity, kUnsignedLong.range()}, has_room);
  coder_.charge_for_bytes(coder_.multiply(coder_.add(index, constant(1)), size));
  const Integer moved = coder_.require(
      coder_.call(routine::grow, {{Coder::kFrame, kAnyAddress}, offset, index, size}, offset.range),
      {1, kArenaSize}, Fault::Kind::kMemory);
  code.store(sequence.address, moved.operand, sequence.encoding(sequence.format.pointer_size()));
  code.assign(std::get<jit::Int>(offset.operand), moved.operand);
  coder_.mark(has_room);
  const Integer place = coder_.add(offset, coder_.multiply(index, size));
  return coder_.offset_by(
      start_, coder_.compute(Operation::kAnd, place, constant(kArenaSize - 1), offset.range));
}

Integer Fields::length_of(const ndr::Field& list) {
  if (list.type.kind == ndr::Kind::kArray) return constant(list.type.count);
  const jit::Int length = coder_.raw().load(list.address + list.type.length_offset,
                                            list.encoding(list.type.length_size));
  const Range possible{0, kMaxEventSize};
  // The input has been checked, but code may have written anything to a member that is a length.
  if (!is_output_) return {length, possible};
  return coder_.require({length, kUnsignedLong.range()}, possible, Fault::Kind::kTooLong);
}

void Fields::set_length(const ndr::Field& sequence, Integer length) {
  coder_.raw().store(sequence.address + sequence.type.length_offset, length.operand,
                     sequence.encoding(sequence.type.length_size));
}

Integer Fields::offset_in(const ndr::Field& pointer) {
  const Integer offset{
      coder_.raw().load(pointer.address, pointer.encoding(pointer.format.pointer_size())),
      {0, kArenaSize - 1}};
  return is_output_
             ? coder_.compute(Operation::kAnd, offset, constant(kArenaSize - 1), offset.range)
             : offset;
}

jit::Address Fields::letter_in(const ndr::Field& text, const Target& target) {
  return coder_.offset_by(
      text.address,
      coder_.require(target.indices.back(), {0, text.type.size - 1}, Fault::Kind::kIndex));
}

Value Fields::load(const ndr::Field& field, const schemas::Field& declared) {
  const Type type = type_of(declared);
  jit::Builder& code = coder_.raw();
  if (type.is_string()) {
    Text text = field.type.kind == ndr::Kind::kText
                    ? text_in_place(coder_, field.address, field.type.size, true)
                    : text_at_offset(coder_, start_, offset_in(field));
    if (declared.kind == ndr::Kind::kText && field.type.kind != ndr::Kind::kText)
      text = without_padding(coder_, text);
    text.is_stable = !is_output_;
    return text;
  }
  if (type.is_real()) {
    return code.real_from_bits(code.load(field.address, field.encoding(field.type.size)),
                               field.type.size);
  }
  if (type == kChar)
    return Integer{code.load(field.address, {.size = 1, .is_signed = true}), kChar.range()};
  // An unsigned field of 64 bits has values that a decimal and a `long` lack.
  const Integer value{ndr::load_integer(code, field), values_of(field)};
  return type.is_signed ? coder_.require(value, kLong.range(), Fault::Kind::kOverflow) : value;
}

void Fields::store(const ndr::Field& field, Type type, const Value& value) {
  jit::Builder& code = coder_.raw();
  if (const auto* real = std::get_if<jit::Real>(&value)) {
    code.store(field.address, code.bits_from_real(*real, field.type.size),
               field.encoding(field.type.size));
  } else if (const auto* exact = std::get_if<Integer>(&value)) {
    // An integer loses its high bits, as in C, but a decimal is exact or nothing.
    if (type.is_decimal()) {
      coder_.require(*exact, clamped(values_of(field), type.range()), Fault::Kind::kOverflow);
    }
    ndr::store_integer(code, field, coder_.in_register(*exact));
  } else if (field.type.kind == ndr::Kind::kText) {
    put_in_place(coder_, std::get<Text>(value), field.address, field.type.size,
                 schema_.framing.empty() ? '\0' : ' ');
  } else {
    const Text& text = std::get<Text>(value);
    coder_.require(text.length, {0, Int128{ndr::capacity_of(field.type)}}, Fault::Kind::kTooLong);
    code.store(field.address, put_in_arena(coder_, text).operand,
               field.encoding(field.format.pointer_size()));
  }
}

}  // namespace penstock::transform

#include "matcher/transform/code/access.h"

#include <algorithm>

#include "matcher/transform/code/arithmetic.h"
#include "matcher/transform/code/frame.h"
#include "matcher/transform/code/strings.h"

namespace penstock::transform {
namespace {

constexpr std::uint32_t kStepsToCopyElement = 4;

Target target_of(const Locus& locus, std::optional<jit::Label> missing = {}) {
  return {locus.place.field, locus.indices, missing};
}

/// Of a field that is a part of this one.
Locus inside(Locus locus, const schemas::Schema& schema, schemas::FieldId part) {
  locus.place.field = part;
  locus.type = type_of(schema.fields[part]);
  return locus;
}

}  // namespace

Access::Access(Coder& coder, const Program& program, const schemas::Binding& input)
    : coder_{coder},
      program_{program},
      input_{coder, *program.source.input, input, false},
      reals_(program.variables.size()) {
  if (const auto& output = program.source.output)
    output_.emplace(coder, *output, *output->declared, true);
}

void Access::start() {
  const auto is_string = [](const Node& node) { return node.type.is_string(); };
  const std::size_t size = output_ ? output_->schema().format->root().size : 0;
  const bool has_pointers = output_ && !output_->schema().format->is_flat();
  if (has_pointers || std::ranges::any_of(program_.nodes, is_string)) {
    // Never 0, which is no offset.
    coder_.raw().store({Coder::kFrame, offsetof(Frame, arena_used)}, jit::Word{size + 1}, {});
  }
  if (size == 0) return;
  coder_.charge_for_bytes(constant(size));
  coder_.raw().zero({Coder::kFrame, offsetof(Frame, arena)}, jit::Word{size});
}

void Access::declare(VariableId id) {
  const Variable& variable = program_.variables[id];
  if (variable.storage == Variable::Storage::kLocal) {
    coder_.charge_for_bytes(constant(variable.size()));
    coder_.raw().zero(address_of(variable, {}), jit::Word{variable.size()});
  } else if (variable.type.is_real()) {
    reals_[id] = make_real(coder_, 0);
  } else {
    coder_.declare(id, constant(0));
  }
}

void Access::set_first_value(VariableId id, std::size_t position, const Value& value) {
  const Variable& variable = program_.variables[id];
  if (variable.dimensions.empty()) return store({{.variable = id}, variable.type}, value);
  store_to(address_of(variable, {}) + position * variable.type.size, variable.type, value);
}

Value Access::load(const Locus& locus) {
  if (locus.place.root != Place::Root::kVariable) {
    Fields& fields = fields_of(locus.place);
    return locus.place.is_letter ? fields.load_letter(target_of(locus))
                                 : fields.load(target_of(locus));
  }
  const VariableId id = locus.place.variable;
  const Variable& variable = program_.variables[id];
  if (variable.storage == Variable::Storage::kRegister) {
    return variable.type.is_real() ? Value{reals_[id]} : coder_.read(id);
  }
  const jit::Address address = address_of(variable, locus.indices);
  if (locus.type == variable.type) return load_from(address, variable.type);
  return text_in_place(coder_, address, variable.dimensions.back(), false);
}

void Access::store(const Locus& locus, const Value& value) {
  if (locus.place.root != Place::Root::kVariable) {
    if (locus.place.is_letter)
      return output_->store_letter(target_of(locus), std::get<Integer>(value));
    return output_->store(target_of(locus), value);
  }
  const VariableId id = locus.place.variable;
  const Variable& variable = program_.variables[id];
  if (variable.storage == Variable::Storage::kRegister) {
    if (variable.type.is_real()) return coder_.raw().assign(reals_[id], std::get<jit::Real>(value));
    return coder_.write(id, std::get<Integer>(value));
  }
  const jit::Address address = address_of(variable, locus.indices);
  if (locus.type == variable.type) return store_to(address, variable.type, value);
  put_in_place(coder_, std::get<Text>(value), address, variable.dimensions.back(), '\0');
}

void Access::jump_unless_there(const Locus& locus, jit::Label target) {
  fields_of(locus.place).probe(target_of(locus, target));
}

Integer Access::length(const Locus& locus) {
  return fields_of(locus.place).length(target_of(locus));
}

void Access::resize(const Locus& locus, Integer length) {
  output_->resize(target_of(locus), length);
}

void Access::copy(const Locus& to, const Locus& from) {
  if (coder_.is_too_large()) return;
  const schemas::Schema& ours = output_->schema();
  Fields& source = fields_of(from.place);
  const jit::Label done = coder_.label();
  if (to.type != kAggregate) {
    Value value = source.load(target_of(from, done));
    if (to.type.is_string() && !from.type.is_string()) {
      value = text_of_letter(coder_, std::get<Integer>(value));
    } else if (to.type != from.type) {
      value = convert(coder_, value, from.type, to.type);
    }
    output_->store(target_of(to, done), value);
  } else if (to.place.field != schemas::kNoField && ours.fields[to.place.field].has_elements()) {
    copy_elements(to, from, done);
  } else {
    for (const schemas::FieldId part : ours.members_of(to.place.field)) {
      const auto other = source.schema().find(ours.fields[part].name, from.place.field);
      if (other) copy_member(inside(to, ours, part), inside(from, source.schema(), *other));
    }
  }
  coder_.mark(done);
}

/// The output may still hold what an earlier `emit` published.
void Access::copy_member(const Locus& to, const Locus& from) {
  Fields& source = fields_of(from.place);
  if (!source.is_optional(from.place.field)) return copy(to, from);
  const jit::Label absent = coder_.label();
  const jit::Label done = coder_.label();
  source.probe_presence(target_of(from, absent));
  copy(to, from);
  coder_.jump(done);
  coder_.mark(absent);
  output_->clear(target_of(to, done));
  coder_.mark(done);
}

void Access::copy_elements(Locus to, Locus from, jit::Label done) {
  Fields& source = fields_of(from.place);
  const Integer length = source.length(target_of(from, done));
  if (from.place.root == Place::Root::kInput && output_->is_in_branch(to.place.field)) {
    // Another branch may have left its bytes where this one has its pointer.
    const jit::Label cleared = coder_.label();
    output_->clear(target_of(to, cleared));
    coder_.mark(cleared);
  }
  output_->resize(target_of(to, done), length);
  const jit::Int position = coder_.raw().variable(jit::Word{0});
  const jit::Label again = coder_.label();
  coder_.mark(again);
  coder_.charge(constant(kStepsToCopyElement));
  coder_.jump_if({position, {0, length.range.most}}, kLessThan.negated(), length, done);
  for (Locus* each : {&to, &from}) {
    const schemas::Schema& schema = fields_of(each->place).schema();
    *each = inside(*each, schema, schema.fields[each->place.field].parts.front());
    each->indices.push_back({position, {0, std::max<Int128>(length.range.most - 1, 0)}});
  }
  const std::size_t before = coder_.raw().size();
  copy(to, from);
  if (to.type == kAggregate) coder_.charge(constant(coder_.raw().size() - before));
  coder_.raw().update(position, jit::Operation::kAdd, jit::Word{1});
  coder_.jump(again);
}

Fields& Access::fields_of(const Place& place) {
  return place.root == Place::Root::kInput ? input_ : *output_;
}

jit::Address Access::address_of(const Variable& variable, std::span<const Integer> indices) {
  jit::Address address{Coder::kFrame, offsetof(Frame, locals)};
  if (variable.storage == Variable::Storage::kState) address = {Coder::kState};
  if (variable.storage == Variable::Storage::kStatic) {
    address = {coder_.raw().load({Coder::kFrame, offsetof(Frame, statics)}, {})};
  }
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const Integer index =
        coder_.require(indices[i], {0, variable.dimensions[i] - 1}, Fault::Kind::kIndex);
    address = coder_.offset_by(address, coder_.multiply(index, constant(variable.size(i + 1))));
  }
  return address + variable.offset;
}

/// A string is its length, and its distance from the empty one. So zeros are a string too.
Value Access::load_from(jit::Address address, Type type) {
  jit::Builder& code = coder_.raw();
  if (type.is_string()) {
    const Text empty = std::get<Text>(zero_of(coder_, type));
    return Text{{code.compute(jit::Operation::kAdd, code.load(address, {}), empty.address.operand),
                 kAnyAddress},
                {code.load(address + sizeof(jit::Word), {}), {0, 2 * kArenaSize}},
                true};
  }
  const jit::Int bits = code.load(address, {.size = type.size, .is_signed = type.is_signed});
  return type.is_real() ? Value{code.real_from_bits(bits, type.size)} : Integer{bits, type.range()};
}

void Access::store_to(jit::Address address, Type type, const Value& value) {
  jit::Builder& code = coder_.raw();
  if (type.is_string()) {
    const Text empty = std::get<Text>(zero_of(coder_, type));
    const Text text = stable_copy(coder_, std::get<Text>(value));
    code.store(address,
               code.compute(jit::Operation::kSubtract, text.address.operand, empty.address.operand),
               {});
    return code.store(address + sizeof(jit::Word), text.length.operand, {});
  }
  code.store(address,
             type.is_real() ? code.bits_from_real(std::get<jit::Real>(value), type.size)
                            : std::get<Integer>(value).operand,
             {.size = type.size});
}

}  // namespace penstock::transform

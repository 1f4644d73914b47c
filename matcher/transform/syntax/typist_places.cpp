// The part of the typist for fields and variables, and for what is assigned to them.

#include "matcher/language/names.h"
#include "matcher/transform/syntax/literals.h"
#include "matcher/transform/syntax/typist.h"
#include "schemas/ndr/fit.h"

namespace penstock::transform {
namespace {

using Root = Place::Root;
using schemas::Field;
using schemas::kNoField;

Type type_left_by(const Variable& variable, std::size_t indices) {
  const std::size_t rest = variable.dimensions.size() - indices;
  if (rest == 0) return variable.type;
  return rest == 1 && variable.type == kChar ? kString : kAggregate;
}

bool can_assign(Type to, Type from) {
  return to.is_string() ? from.is_string() || from == kChar : from.is_number();
}

/// A copy takes a time or an enum as the number that it is.
Result<> check_meaning(const Field& to, const Field& from) {
  if (to.tick != from.tick && to.tick != Duration::zero() && from.tick != Duration::zero()) {
    return fail("it counts {} in the source, but {} in the output", format_duration(from.tick),
                format_duration(to.tick));
  }
  if (to.kind != Field::Kind::kEnum || from.kind != Field::Kind::kEnum) return {};
  return ndr::fit_enumerators(*from.type, "the source", *to.type, "the output");
}

}  // namespace

const Field* Typist::field_of(NodeId id) const {
  const Node& node = (*this)[id];
  const bool is_field = node.op == Op::kPlace && node.place.field != kNoField;
  return is_field && !node.place.is_letter
             ? &program_.schema_of(node.place).fields[node.place.field]
             : nullptr;
}

Result<NodeId> Typist::event(const Token& name) {
  const Root root = name.text == "output" ? Root::kOutput : Root::kInput;
  if (root == Root::kOutput && !program_.source.output) {
    return mistake(name.range, "there is no output, since no schema has been named for one");
  }
  return add({.op = Op::kPlace, .type = kAggregate, .range = name.range, .place = {root}});
}

Result<NodeId> Typist::variable(VariableId id, TextRange range) {
  return add({.op = Op::kPlace,
              .type = type_left_by(program_.variables[id], 0),
              .range = range,
              .place = {.variable = id}});
}

Result<NodeId> Typist::place_in_event(Node node) {
  node.type = type_of(program_.schema_of(node.place).fields[node.place.field]);
  return add(std::move(node));
}

Result<NodeId> Typist::member(NodeId parent, const Token& name) {
  Node node = (*this)[parent];
  const Field* field = field_of(parent);
  const bool is_struct =
      node.op == Op::kPlace && node.place.root != Root::kVariable && node.type == kAggregate &&
      (field == nullptr || (field->kind == Field::Kind::kStruct && !field->is_mixed));
  if (!is_struct) {
    const bool has_length = node.type == kAggregate || node.type.is_string();
    return mistake(name.range, fmt::format("only a struct has fields{}",
                                           has_length ? "; use [0], or len() for the length" : ""));
  }
  const schemas::Schema& schema = program_.schema_of(node.place);
  const std::optional<schemas::FieldId> id = schema.find(name.text, node.place.field);
  if (!id) {
    return mistake(name.range,
                   fmt::format("{} has no field {}{}",
                               field != nullptr ? schema.full_name(node.place.field) : schema.name,
                               name.described(),
                               field != nullptr
                                   ? matcher::advice_on_member(schema, node.place.field, name.text)
                                   : matcher::advice_on_name(schema, name.text)));
  }
  node.place.field = *id;
  node.range.end = name.range.end;
  return place_in_event(std::move(node));
}

Result<NodeId> Typist::element(NodeId list, NodeId index) {
  TRY(integer(index));
  Node node = (*this)[list];
  const Field* field = field_of(list);
  const Variable* array = node.op == Op::kPlace && node.place.root == Root::kVariable
                              ? &program_.variables[node.place.variable]
                              : nullptr;
  const bool is_text =
      field != nullptr && node.type.is_string() && field->kind == Field::Kind::kText;
  node.operands.push_back(index);
  if (array != nullptr && node.operands.size() <= array->dimensions.size()) {
    node.type = type_left_by(*array, node.operands.size());
    return add(std::move(node));
  }
  if (field != nullptr && field->has_elements()) {
    node.place.field = field->parts.front();
    return place_in_event(std::move(node));
  }
  if (is_text && node.place.root == Root::kOutput) {
    node.place.is_letter = true;
    node.type = kChar;
    return add(std::move(node));
  }
  if (!node.type.is_string()) return mistake(node.range, "this has no elements");
  return add({.op = Op::kLetter,
              .type = kChar,
              .operands = {list, index},
              .integer = is_text ? field->size : 0});
}

Result<> Typist::check_writable(NodeId id) const {
  const Node& node = (*this)[id];
  if (node.op == Op::kLetter) {
    return mistake(node.range, "a string's characters cannot be changed; use an array of char");
  }
  if (node.op != Op::kPlace) {
    return mistake(node.range, "only a variable or a field of the output can be changed");
  }
  if (node.place.root == Root::kInput) return mistake(node.range, "the input cannot be changed");
  return {};
}

Result<NodeId> Typist::assign(NodeId place, NodeId value) {
  TRY(check_writable(place));
  if (type(place) != kAggregate) {
    TRY_ASSIGN(value, convert(value, type(place)));
    return add({.op = Op::kAssign, .type = type(place), .operands = {place, value}});
  }
  const Place to = (*this)[place].place;
  const Node& from = (*this)[value];
  if (to.root != Root::kOutput || from.op != Op::kPlace || from.place.root == Root::kVariable) {
    return mistake((*this)[place].range,
                   "a whole struct or array is copied only to the output, and from an event");
  }
  TRY(check_copy(to, from.place, {(*this)[place].range.begin, from.range.end}));
  return add({.op = Op::kCopy, .operands = {place, value}});
}

/// Members are paired by name. Those that only one side has are left alone.
Result<> Typist::check_copy(const Place& to, const Place& from, TextRange range) const {
  static const Field kEvent;
  const schemas::Schema& ours = program_.schema_of(to);
  const schemas::Schema& theirs = program_.schema_of(from);
  const Field& target = to.field == kNoField ? kEvent : ours.fields[to.field];
  const Field& source = from.field == kNoField ? kEvent : theirs.fields[from.field];
  const auto refusal = [&] {
    return mistake(range, fmt::format("the two sides have different types of {}",
                                      to.field == kNoField ? "event" : ours.full_name(to.field)));
  };
  if (type_of(target) != kAggregate) {
    if (!can_assign(type_of(target), type_of(source))) return refusal();
    const Result<> alike = check_meaning(target, source);
    if (alike) return {};
    return mistake(range, fmt::format("{} cannot be copied: {}; assign the members one by one",
                                      ours.full_name(to.field), alike.error().message));
  }
  if (type_of(source) != kAggregate || target.is_mixed || source.is_mixed ||
      target.has_elements() != source.has_elements()) {
    return refusal();
  }
  bool has_pair = false;
  for (const schemas::FieldId part : ours.members_of(to.field)) {
    const auto other = theirs.find(ours.fields[part].name, from.field);
    has_pair = has_pair || other;
    if (other) TRY(check_copy({to.root, 0, part}, {from.root, 0, *other}, range));
  }
  return has_pair || ours.members_of(to.field).empty() ? Result<>{} : refusal();
}

Result<NodeId> Typist::update(NodeId place, Op op, NodeId value, bool gives_previous) {
  TRY(check_writable(place));
  TRY_ASSIGN(const NodeId previous,
             add({.op = Op::kPrevious, .type = type(place), .range = (*this)[place].range}));
  TRY_ASSIGN(value, arithmetic(op, previous, value));
  TRY_ASSIGN(value, convert(value, type(place)));
  return add({.op = Op::kAssign,
              .type = type(place),
              .operands = {place, value},
              .reads_first = true,
              .gives_previous = gives_previous});
}

Result<NodeId> Typist::size_of(NodeId id) {
  const Node& node = (*this)[id];
  std::size_t size = node.type.size;
  bool is_fixed = node.type.is_number();
  if (const Field* field = field_of(id)) {
    size = field->size;
    is_fixed = !ndr::is_pointer(*field->type);
  } else if (node.op == Op::kPlace && node.place.root == Root::kVariable) {
    const Variable& own = program_.variables[node.place.variable];
    size = own.size(node.operands.size());
    is_fixed = !own.type.is_string();
  }
  if (!is_fixed) return mistake(node.range, "this has no fixed size; use len() for a length");
  return constant(integer_constant(size, kUnsignedLong), node.range);
}

}  // namespace penstock::transform

#include "matcher/transform/program.h"

#include <algorithm>

namespace penstock::transform {

std::size_t Variable::size(std::size_t indices) const {
  std::size_t bytes = type.size;
  for (std::size_t i = indices; i < dimensions.size(); ++i) bytes *= dimensions[i];
  return bytes;
}

bool Program::has_state_like(const Program& other) const {
  const auto kept_by = [](const Program& program) {
    std::vector<Variable> kept = program.variables;
    std::erase_if(kept,
                  [](const Variable& each) { return each.storage < Variable::Storage::kState; });
    return kept;
  };
  return kept_by(*this) == kept_by(other);
}

bool Program::reads(schemas::FieldId field) const {
  const auto is_input = [&](const Node& node, schemas::FieldId part) {
    return node.op == Op::kPlace && node.place.root == Place::Root::kInput &&
           node.place.field == part;
  };
  return std::ranges::any_of(nodes, [&](const Node& node) {
    return is_input(node, field) ||
           (node.op == Op::kCopy && is_input(nodes[node.operands[1]], schemas::kNoField));
  });
}

Failure Program::mistake(TextRange range, std::string_view text) const {
  const auto [line, column] = position_of(source.code, range.begin);
  return fail("{}:{}:{}: {}\n{}", source.name, line, column, text, underline(source.code, range));
}

Type type_of(const schemas::Field& field) {
  using Kind = schemas::Field::Kind;
  switch (field.is_mixed ? Kind::kStruct : field.kind) {
    case Kind::kBoolean: return kBool;
    case Kind::kFloat: return field.size == kFloat.size ? kFloat : kDouble;
    case Kind::kText: return field.size == 1 ? kChar : kString;
    case Kind::kString: return kString;
    case Kind::kArray:
    case Kind::kSequence:
    case Kind::kStruct: return kAggregate;
    default: break;
  }
  if (field.decimals != 0) return decimal_type(field.decimals);
  const bool is_wide = field.size == kLong.size && !field.varies_in_size;
  return field.kind == Kind::kUnsigned && is_wide ? kUnsignedLong : kLong;
}

}  // namespace penstock::transform

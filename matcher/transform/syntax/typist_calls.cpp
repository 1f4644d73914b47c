// The part of the typist for functions.

#include <algorithm>
#include <array>

#include "matcher/transform/builtins.h"
#include "matcher/transform/syntax/literals.h"
#include "matcher/transform/syntax/typist.h"

namespace penstock::transform {
namespace {

/// The functions that become nodes of their own, and how many arguments each takes.
constexpr std::array<std::pair<std::string_view, std::size_t>, 13> kIntrinsics{{
    {"abs", 1},
    {"labs", 1},
    {"llabs", 1},
    {"has", 1},
    {"len", 1},
    {"strlen", 1},
    {"min", 2},
    {"max", 2},
    {"resize", 2},
    {"strcpy", 2},
    {"strcat", 2},
    {"strncmp", 3},
    {"substr", 3},
}};

std::string advice_on_function(std::string_view name) {
  std::vector<std::string_view> known;
  known.reserve(kIntrinsics.size() + builtins().size());
  for (const auto& [word, count] : kIntrinsics) known.push_back(word);
  for (const Builtin& each : builtins()) known.push_back(each.name);
  return did_you_mean(name, known);
}

std::string wants_arguments(std::string_view name, std::size_t count) {
  return fmt::format("{} takes {} argument{}", name, count, count == 1 ? "" : "s");
}

}  // namespace

Result<NodeId> Typist::call(const Token& token, std::span<const NodeId> arguments) {
  const std::string_view name = token.text;
  const auto* intrinsic =
      std::ranges::find_if(kIntrinsics, [&](const auto& each) { return each.first == name; });
  if (intrinsic == kIntrinsics.end()) return call_builtin(token, arguments);
  if (arguments.size() != intrinsic->second) {
    return mistake(token.range, wants_arguments(name, intrinsic->second));
  }
  const NodeId first = arguments.front();
  const NodeId last = arguments.back();
  if (name == "len" || name == "strlen") return length(first);
  if (name == "min" || name == "max")
    return extreme(name == "min" ? Op::kMin : Op::kMax, first, last);
  if (name == "substr") return substring(first, arguments[1], last);
  if (name == "strcpy" || name == "strcat") {
    if (!type(first).is_string()) return unsuited(first, "a string");
    return name == "strcpy" ? assign(first, last) : update(first, Op::kAdd, last);
  }
  if (name == "strncmp") {
    if ((*this)[last].assigns) return mistake((*this)[last].range, "this length cannot assign");
    TRY_ASSIGN(const NodeId zero, constant(integer_constant(0, kInt), token.range));
    TRY_ASSIGN(const NodeId left, substring(first, zero, last));
    TRY_ASSIGN(const NodeId right, substring(arguments[1], zero, last));
    return call_builtin({.text = "strcmp", .range = token.range}, std::array{left, right});
  }
  const schemas::Field* field = field_of(first);
  if (name == "has") {
    if (field == nullptr) return mistake((*this)[first].range, "has takes a field");
    return add({.op = Op::kHas, .type = kBool, .operands = {first}});
  }
  if (name == "resize") {
    if (field == nullptr || !field->has_elements() || field->kind != ndr::Kind::kSequence) {
      return mistake((*this)[first].range, "resize takes a sequence of the output");
    }
    TRY(check_writable(first));
    TRY(integer(last));
    return add({.op = Op::kResize, .operands = {first, last}});
  }
  TRY(number(first));
  const bool widens = name != "abs" && !type(first).is_real() && !type(first).is_decimal();
  TRY_ASSIGN(const NodeId value, convert(first, widens ? kLong : promoted(type(first))));
  if (type(value).is_real()) return call_builtin({.text = "fabs", .range = token.range}, arguments);
  return add({.op = Op::kAbs, .type = type(value), .operands = {value}});
}

Result<NodeId> Typist::call_builtin(const Token& name, std::span<const NodeId> arguments) {
  const Builtin* builtin = find_builtin(name.text);
  const bool is_of_floats = builtin == nullptr && name.text.ends_with('f');
  if (is_of_floats) builtin = find_builtin(name.text.substr(0, name.text.size() - 1));
  if (builtin == nullptr || (is_of_floats && builtin->result != kDouble)) {
    return mistake(name.range, fmt::format("there is no function {}{}", name.described(),
                                           advice_on_function(name.text)));
  }
  if (arguments.size() != builtin->argument_count) {
    return mistake(name.range, wants_arguments(name.text, builtin->argument_count));
  }
  Node node{.op = Op::kCall, .type = builtin->result, .range = name.range, .builtin = builtin};
  for (NodeId argument : arguments) {
    if (is_of_floats) {
      TRY_ASSIGN(argument, convert(argument, kFloat));
    }
    TRY_ASSIGN(node.operands.emplace_back(), convert(argument, builtin->argument));
  }
  TRY_ASSIGN(const NodeId result, add(std::move(node)));
  return is_of_floats ? convert(result, kFloat) : result;
}

Result<NodeId> Typist::length(NodeId id) {
  const Node& node = (*this)[id];
  const schemas::Field* field = field_of(id);
  if (node.type == kAggregate && node.place.root == Place::Root::kVariable) {
    const std::uint32_t count =
        program_.variables[node.place.variable].dimensions[node.operands.size()];
    return constant(integer_constant(count, kLong), node.range);
  }
  if (!node.type.is_string() && (field == nullptr || !field->has_elements())) {
    return unsuited(id, "a string, an array or a sequence");
  }
  return add({.op = Op::kLength, .type = kLong, .operands = {id}});
}

Result<NodeId> Typist::substring(NodeId text, NodeId start, NodeId size) {
  TRY_ASSIGN(text, convert(text, kString));
  TRY(integer(start));
  TRY(integer(size));
  return add({.op = Op::kSubstring, .type = kString, .operands = {text, start, size}});
}

Result<NodeId> Typist::extreme(Op op, NodeId left, NodeId right) {
  TRY_ASSIGN(Operands operands, numbers(left, right));
  Type own = common_type(type(operands.left), type(operands.right));
  if (own.is_integral() && !own.is_signed &&
      (type(operands.left).is_signed || type(operands.right).is_signed)) {
    // They go by value, and the result is of a type that is sure to hold it.
    if (op == Op::kMin) own = kLong;
  } else {
    TRY_ASSIGN(operands, both_as(own, operands));
  }
  if (!own.is_real())
    return add({.op = op, .type = own, .operands = {operands.left, operands.right}});
  return call_builtin({.text = op == Op::kMin ? "fmin" : "fmax", .range = (*this)[left].range},
                      std::array{operands.left, operands.right});
}

}  // namespace penstock::transform

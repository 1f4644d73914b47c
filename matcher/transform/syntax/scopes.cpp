#include "matcher/transform/syntax/scopes.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "matcher/language/names.h"
#include "matcher/transform/syntax/literals.h"

namespace penstock::transform {
namespace {

using Life = Scopes::Specifiers::Life;
using Storage = Variable::Storage;

std::uint64_t bits_of(const Node& constant) {
  if (constant.type == kFloat)
    return std::bit_cast<std::uint32_t>(static_cast<float>(constant.real));
  if (constant.type == kDouble) return std::bit_cast<std::uint64_t>(constant.real);
  return static_cast<std::uint64_t>(constant.integer);
}

/// As `parameter_value` reads it.
std::string spelling_of(const Node& constant, bool is_letter) {
  const Type type = constant.type;
  if (type.is_string()) return constant.text;
  if (type == kFloat) return fmt::format("{}", static_cast<float>(constant.real));
  if (type == kDouble) return fmt::format("{}", constant.real);
  if (type == kBool) return constant.integer != 0 ? "true" : "false";
  if (is_letter && constant.integer >= ' ') return std::string(1, constant.integer);
  const Int128 size = constant.integer < 0 ? -constant.integer : constant.integer;
  std::string digits =
      fmt::format("{:0{}}", static_cast<std::uint64_t>(size), is_letter ? 2 : type.places + 1);
  if (type.places != 0) digits.insert(digits.size() - type.places, ".");
  return (constant.integer < 0 ? "-" : "") + digits;
}

/// Reads a constant of an IDL file, as a filter would spell it.
Result<Node> constant_spelt(std::string_view spelling) {
  schemas::Tokens tokens{spelling};
  const bool is_negative = tokens.take_if("-");
  const Token token = tokens.take();
  if (token.kind == Token::Kind::kString) {
    const std::string text = token.unquoted();
    if (text.size() != 1) return string_constant(text);
    return integer_constant(static_cast<signed char>(text[0]), kChar);
  }
  if (std::optional<Node> truth = standard_constant(token.text)) return std::move(*truth);
  TRY_ASSIGN(Node number, number_literal(token.text));
  if (!is_negative) return number;
  return negated(number).value_or(integer_constant(-number.integer, kLong));
}

}  // namespace

void Scopes::leave() {
  names_.resize(starts_.back());
  starts_.pop_back();
}

const Scopes::Name* Scopes::find(std::string_view text) const {
  const auto found = std::find_if(names_.rbegin(), names_.rend(),
                                  [&](const Name& name) { return name.text == text; });
  return found == names_.rend() ? nullptr : &*found;
}

Result<std::optional<NodeId>> Scopes::declare(const Specifiers& specifiers, Declarator declarator) {
  const Token& name = declarator.name;
  if (const Name* same = find(name.text);
      same != nullptr && same >= names_.data() + starts_.back()) {
    return typist_.mistake(name.range, fmt::format("{} is already declared", name.described()));
  }
  if (specifiers.life == Life::kParameter) {
    TRY(declare_parameter(specifiers, declarator));
    return std::nullopt;
  }
  if (specifiers.is_const && declarator.dimensions.empty() && declarator.values.size() == 1 &&
      typist_[declarator.values.front()].op == Op::kConstant) {
    names_.push_back({.text = name.text, .value = declarator.values.front()});
    return std::nullopt;
  }
  TRY_ASSIGN(const VariableId id, add_variable(specifiers, declarator));
  names_.push_back({name.text, id});
  is_const_.push_back(specifiers.is_const);
  if (program_.variables[id].storage >= Storage::kState) {
    TRY(write_first_values(program_.variables[id], declarator.values));
    return std::nullopt;
  }
  return typist_.add({.op = Op::kDeclare,
                      .operands = std::move(declarator.values),
                      .range = name.range,
                      .place = {.variable = id}});
}

Result<> Scopes::declare_parameter(const Specifiers& specifiers, const Declarator& declarator) {
  const Token& name = declarator.name;
  const auto refusal = [&](std::string_view why) {
    return typist_.mistake(name.range, fmt::format("parameter {} {}", name.described(), why));
  };
  const std::string key{name.text};
  const bool has_default = !declarator.values.empty();
  if (program_.parameters.contains(key)) return refusal("is already declared");
  if (!declarator.dimensions.empty()) return refusal("cannot be an array");
  Node value = has_default ? typist_[declarator.values.front()] : Node{};
  if (value.op != Op::kConstant) return refusal("needs a constant for its default");
  const Source& source = program_.source;
  const Parameters& values =
      source.parameters.contains(key) ? source.parameters : source.earlier_parameters;
  if (const auto given = values.find(key); given != values.end()) {
    Result<Node> read = parameter_value(given->second, specifiers.type, specifiers.is_letter);
    if (!read)
      return refusal(fmt::format("cannot be '{:.40}': {}", given->second, read.error().message));
    value = std::move(*read);
  } else if (!has_default) {
    return refusal(fmt::format("has no default; give it a value, as in --param {}=1", name.text));
  }
  value.is_parameter = true;
  program_.parameters[key] = spelling_of(value, specifiers.is_letter);
  TRY_ASSIGN(const NodeId id, typist_.constant(std::move(value), name.range));
  names_.push_back({.text = name.text, .value = id});
  return {};
}

Result<VariableId> Scopes::add_variable(const Specifiers& specifiers,
                                        const Declarator& declarator) {
  const TextRange range = declarator.name.range;
  if (program_.variables.size() == kMaxVariables) {
    return typist_.mistake(range, fmt::format("the limit is {} variables", kMaxVariables));
  }
  Variable variable{std::string{declarator.name.text}, specifiers.type, declarator.dimensions};
  // A table of constants is no state, though C programmers call it static.
  const bool is_kept = specifiers.life != Life::kLocal && !specifiers.is_const;
  if (is_kept && variable.type.is_string()) {
    variable.type = kChar;
    variable.dimensions.push_back(kKeptStringSize);
  }
  if (is_kept) {
    variable.storage = specifiers.life == Life::kState ? Storage::kState : Storage::kStatic;
  } else if (!variable.dimensions.empty() || variable.type.is_string()) {
    variable.storage = Storage::kLocal;
  }

  std::vector<std::byte>& kept =
      variable.storage == Storage::kState ? program_.first_state : program_.first_statics;
  if (variable.storage != Storage::kRegister) {
    variable.offset = is_kept ? kept.size() : local_bytes_;
    const std::size_t end = variable.offset + padded(variable.size());
    const std::size_t limit = is_kept ? kMaxStateBytes : kMaxLocalBytes;
    if (end > limit) {
      return typist_.mistake(range, fmt::format("with this, the {} take {} bytes; the limit is {}",
                                                is_kept ? "kept variables" : "arrays", end, limit));
    }
    is_kept ? kept.resize(end) : void(local_bytes_ = end);
  }
  program_.variables.push_back(std::move(variable));
  return program_.variables.size() - 1;
}

Result<> Scopes::write_first_values(const Variable& variable, std::span<const NodeId> values) {
  std::byte* next =
      (variable.storage == Storage::kState ? program_.first_state : program_.first_statics).data() +
      variable.offset;
  for (const NodeId id : values) {
    const Node& value = typist_[id];
    if (value.op != Op::kConstant || value.is_parameter) {
      return typist_.mistake(value.range, "a variable that is kept must start as a constant");
    }
    if (value.text.size() > kKeptStringSize) {
      return typist_.mistake(
          value.range, fmt::format("a string that is kept has at most {} bytes", kKeptStringSize));
    }
    const std::uint64_t bits = bits_of(value);
    const bool is_text = value.type.is_string();
    std::memcpy(next, is_text ? static_cast<const void*>(value.text.data()) : &bits,
                is_text ? value.text.size() : value.type.size);
    next += is_text ? kKeptStringSize : value.type.size;
  }
  return {};
}

Result<NodeId> Scopes::resolve(const Token& name) {
  if (const Name* own = find(name.text)) {
    if (!own->value) return typist_.variable(own->variable, name.range);
    Node value = typist_[*own->value];
    value.exact_places.reset();  // it has the type that it was declared with
    return typist_.constant(std::move(value), name.range);
  }
  if (name.text == "input" || name.text == "output") return typist_.event(name);
  if (auto value = standard_constant(name.text))
    return typist_.constant(std::move(*value), name.range);
  return schema_constant(name);
}

Result<NodeId> Scopes::schema_constant(const Token& name) {
  std::vector<matcher::Constant> found;
  for (const schemas::SchemaPtr& schema : {program_.source.input, program_.source.output}) {
    if (!schema) continue;
    std::ranges::move(matcher::constants_named(*schema, name.text, nullptr),
                      std::back_inserter(found));
  }
  if (found.empty()) return unknown(name);
  for (const matcher::Constant& other : found) {
    if (other.spelling == found.front().spelling) continue;
    return typist_.mistake(name.range,
                           fmt::format("{} may be {} or {}; write its scope too", name.described(),
                                       found.front().name, other.name));
  }
  Result<Node> value = constant_spelt(found.front().spelling);
  if (!value) return typist_.mistake(name.range, value.error().message);
  return typist_.constant(std::move(*value), name.range);
}

Failure Scopes::unknown(const Token& name) const {
  std::vector<std::string_view> known{"input", "output"};
  known.reserve(known.size() + names_.size());
  for (const Name& each : names_) known.push_back(each.text);
  std::string advice = did_you_mean(name.text, known);
  if (program_.source.output && program_.source.output->find(name.text)) {
    advice = fmt::format("; did you mean 'output.{}'?", name.text);
  }
  if (program_.source.input->find(name.text)) {
    advice = fmt::format("; did you mean 'input.{}'?", name.text);
  }
  return typist_.mistake(name.range, fmt::format("{} is not declared{}", name.described(), advice));
}

Result<> Scopes::check_changeable(NodeId place) const {
  const Node& node = typist_[place];
  const bool is_variable = node.op == Op::kPlace && node.place.root == Place::Root::kVariable;
  if (node.is_parameter) return typist_.mistake(node.range, "code cannot change a parameter");
  if (node.op != Op::kConstant && !(is_variable && is_const_[node.place.variable])) return {};
  return typist_.mistake(node.range, "this is constant, and cannot be changed");
}

Result<> Scopes::check_parameters() const {
  std::vector<std::string_view> known;
  known.reserve(program_.parameters.size());
  for (const auto& [name, value] : program_.parameters) known.emplace_back(name);
  for (const auto& [name, value] : program_.source.parameters) {
    if (program_.parameters.contains(name)) continue;
    return fail("{} has no parameter '{:.40}'{}", program_.source.name, name,
                did_you_mean(name, known));
  }
  return {};
}

}  // namespace penstock::transform

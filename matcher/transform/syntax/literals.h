#pragma once

#include <optional>
#include <string_view>

#include "base/result.h"
#include "matcher/transform/program.h"

/// Constants: how they are spelt, and what becomes of them before the code runs.
namespace penstock::transform {

Node integer_constant(Int128 value, Type type);
Node real_constant(double value, Type type = kDouble);
Node string_constant(std::string text);

/// A number as C spells it, with the type that C gives it.
Result<Node> number_literal(std::string_view text);
/// With its quotes. One character between single quotes is a `char`, and all else is a string.
Result<Node> quoted_literal(std::string_view text);
/// Such as `true`, `M_PI` and `INT_MAX`.
std::optional<Node> standard_constant(std::string_view name);
/// A value that a user has given, which the type must hold exactly unless it is a real.
Result<Node> parameter_value(std::string_view text, Type type, bool is_letter);

// Each gives nothing where it leaves the answer, or the fault, until the code runs.
std::optional<Node> converted(const Node& constant, Type type);
std::optional<Node> negated(const Node& constant);
/// The operands already have the type.
std::optional<Node> folded(Op op, Type type, const Node& left, const Node& right);

}  // namespace penstock::transform

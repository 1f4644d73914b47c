#pragma once

#include <cstdint>
#include <optional>

#include "matcher/language/expression.h"
#include "schemas/event.h"

/// The plain meaning of a filter, by walking its tree. The index is tested against this, and
/// calls it for what it cannot index. Nothing here allocates.
namespace penstock::matcher {

/// In this order, `and` is the least of its operands and `or` the greatest.
enum class Truth : std::uint8_t { kFalse, kUnknown, kTrue };

/// Which of an event's fields a filter may see. The rest are unknown.
enum class Sight : std::uint8_t {
  kAll,
  kIdentity,  ///< the keys, and the field that is looked up
};

bool can_see(const schemas::Schema& schema, Sight sight, schemas::FieldId field);

Truth evaluate(const Filter& filter, NodeId node, const schemas::Event& event,
               Sight sight = Sight::kAll);

/// Whether a subscription with this filter wants the event, orders that it follows aside.
bool passes(const Filter& filter, const schemas::Event& event, bool include_status);

/// The result of a node's arithmetic. `kAbs` ignores `b`.
std::optional<Number> calculate(const Node& node, Number a, Number b);
std::optional<double> calculate(const Node& node, double a, double b);

/// A constant of any type of number, as a double.
double real_of(const Node& constant);

/// A text field as the schema has it: a string ends at a NUL, and other text before its padding.
std::optional<std::string_view> read_text(const schemas::Field& field, const schemas::Path& path,
                                          const schemas::Event& event);

}  // namespace penstock::matcher

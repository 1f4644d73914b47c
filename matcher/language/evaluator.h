#pragma once

#include <cstdint>
#include <optional>

#include "matcher/language/expression.h"
#include "matcher/language/key.h"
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

/// What one filter needs besides the event's own bytes.
class Surroundings {
 public:
  /// The value of `Filter::recalls[recall]`, as `read_key` gives it.
  [[nodiscard]] virtual std::optional<Key> recalled(RecallId recall) const = 0;
  /// Whether `Filter::regexes[regex]` matches somewhere in the text.
  [[nodiscard]] virtual bool matches(std::size_t regex, std::string_view text) const = 0;

 protected:
  ~Surroundings() = default;
};

/// Whether a node that reads may do so.
bool can_see(const schemas::Schema& schema, Sight sight, const Node& node);

Truth evaluate(const Filter& filter, NodeId node, const schemas::Event& event,
               const Surroundings& surroundings, Sight sight = Sight::kAll);

/// The result of a node's arithmetic. `kAbs` ignores `b`.
std::optional<Number> calculate(const Node& node, Number a, Number b);
std::optional<double> calculate(const Node& node, double a, double b);

/// A constant of any type of number, as a double.
double real_of(const Node& constant);

}  // namespace penstock::matcher

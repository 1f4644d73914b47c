#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "matcher/transform/syntax/typist.h"

namespace penstock::transform {

/// The names that a program has declared so far, and where its variables are kept.
class Scopes {
 public:
  /// What stands before the names in a declaration.
  struct Specifiers {
    enum class Life : std::uint8_t { kLocal, kState, kStatic, kParameter };

    Life life = Life::kLocal;
    bool is_const = false;
    bool is_letter = false;  ///< spelt `char`, and not `int8`
    Type type;
  };

  struct Declarator {
    Token name;
    std::vector<std::uint32_t> dimensions;
    /// Flattened, and each of the type of an element. A gap is a zero.
    std::vector<NodeId> values;
  };

  Scopes(Program& program, Typist& typist) : program_{program}, typist_{typist} {}

  void enter() { starts_.push_back(names_.size()); }
  void leave();

  /// Gives the statement that starts a local variable off, and nothing for anything else.
  Result<std::optional<NodeId>> declare(const Specifiers& specifiers, Declarator declarator);

  [[nodiscard]] bool knows(std::string_view name) const { return find(name) != nullptr; }
  /// A variable, a parameter, an event, or a constant of C or of either schema.
  Result<NodeId> resolve(const Token& name);
  /// Refuses a place in a `const` variable.
  [[nodiscard]] Result<> check_changeable(NodeId place) const;
  /// Refuses a value that was given for a parameter which has not been declared.
  [[nodiscard]] Result<> check_parameters() const;

 private:
  struct Name {
    std::string_view text;
    VariableId variable = 0;
    std::optional<NodeId> value;  ///< if it stands for a constant instead
  };

  [[nodiscard]] const Name* find(std::string_view text) const;
  Result<> declare_parameter(const Specifiers& specifiers, const Declarator& declarator);
  Result<VariableId> add_variable(const Specifiers& specifiers, const Declarator& declarator);
  Result<> write_first_values(const Variable& variable, std::span<const NodeId> values);
  Result<NodeId> schema_constant(const Token& name);
  [[nodiscard]] Failure unknown(const Token& name) const;

  Program& program_;
  Typist& typist_;
  std::vector<Name> names_;
  std::vector<std::size_t> starts_{0};
  std::vector<bool> is_const_;  ///< for each variable
  std::size_t local_bytes_ = 0;
};

}  // namespace penstock::transform

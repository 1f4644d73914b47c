#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/idl/syntax/cursor.h"
#include "schemas/idl/tree.h"

namespace penstock::idl {

struct Symbol {
  enum class Kind : std::uint8_t { kModule, kType, kTypedef, kConstant, kAmbiguous };

  Kind kind = Kind::kModule;
  Place place;
  const Type* type = nullptr;
  Constant value;
  std::vector<std::string> inherited;  ///< all the interfaces that an interface derives from
};

/// The names declared so far, and the scope in which the parser stands.
class Scopes {
 public:
  Result<> enter(const Name& name);
  void leave();
  [[nodiscard]] const std::string& current() const { return current_; }
  void return_to(std::string scope) { current_ = std::move(scope); }

  /// What `name` is called from outside, once it is declared here.
  [[nodiscard]] std::string scoped(std::string_view name) const;

  /// Refuses a name that this scope has already, unless both are modules.
  Result<Symbol*> declare(const Name& name, Symbol symbol);
  /// An enumerator or a flag is known inside its type, and beside it unless that is ambiguous.
  Result<> declare_value(const Name& type, const Name& name, const Constant& value);
  /// Lets the names declared in `base` be used in `derived`.
  Result<> inherit(Symbol& derived, const Name& base) const;

  /// Looks in this scope alone. Null if it is not there.
  Symbol* find_here(std::string_view name);
  /// These look in this scope, and then in each one around it.
  [[nodiscard]] Result<const Type*> type(const Name& name) const;
  /// An enumerator of `wanted` needs no scope.
  [[nodiscard]] Result<Constant> constant(const Name& name, const Type* wanted) const;

 private:
  using Symbols = std::map<std::string, Symbol, std::less<>>;
  using Entry = Symbols::value_type;

  [[nodiscard]] const Entry* find(std::string_view name) const;
  [[nodiscard]] const Entry* find_in(std::string_view scope, std::string_view name) const;
  [[nodiscard]] Failure unknown(const Name& name, std::string_view what) const;

  Symbols symbols_;
  std::string current_;  ///< empty at the top
};

}  // namespace penstock::idl

#pragma once

#include <functional>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "schemas/idl/syntax/annotations.h"
#include "schemas/idl/syntax/cursor.h"
#include "schemas/idl/syntax/expression.h"
#include "schemas/idl/syntax/scopes.h"
#include "schemas/idl/tree.h"

namespace penstock::idl {

/// Reads a tree's source into its types and definitions, by recursive descent. Each function takes
/// the construct that it is named for, whose keyword, if it has one, has just been taken.
class Parser {
 public:
  explicit Parser(Tree& tree) : tree_{tree}, cursor_{tree.source} {}

  Result<> run();

 private:
  /// A pragma may stand before the struct that it names.
  struct KeyPragma {
    std::string scope;
    Name type;
    std::vector<Name> paths;
  };

  // definitions.cpp
  Result<> definition(bool is_in_interface);
  Result<> definitions_in(const Name& scope, bool is_interface);
  Result<> module();
  Result<> interface();
  Result<> constant();
  Result<> type_definition(Annotations& annotations);
  Result<> key_pragma();
  Result<> apply(const KeyPragma& pragma);
  Result<> foreign_definition();
  Result<> operation();
  Result<Symbol*> declare_unsupported(const Name& name, std::string_view what);

  // records.cpp
  /// Null if no struct, union, bitset, enum or bitmask is defined here.
  Result<const Type*> constructed_type(Annotations& annotations);
  Result<Type*> announce(const Name& name, Type::Kind kind);
  Result<const Type*> record(Type::Kind kind, Annotations& annotations);
  Result<> base_of(Type& type);
  Result<Type::Traits> traits(const Type* base, Annotations& annotations);
  Result<> body(Type& type);
  Result<> members(Type& owner);
  Result<> member_annotations(Member& member, Annotations& annotations);
  Result<> bit_width(Member& member);
  Result<> discriminator(Type& choice);
  Result<> branch(Type& choice, std::set<std::int64_t>& taken);
  Result<> bitfields(Type& bitset);
  Result<> widen_to_holder(Type& bitset);

  // enumerations.cpp
  Result<const Type*> enumeration(Annotations& annotations);
  Result<const Type*> bitmask(Annotations& annotations);
  using OnName = std::function<Result<>(const Name&, std::int64_t number)>;
  Result<> numbered_names(std::string_view annotation, Bounds bounds, const OnName& found);

  // types.cpp
  Result<const Type*> type_reference(std::size_t depth = 0);
  /// A type that may be defined on the spot, with the annotations of integers applied to it.
  Result<const Type*> annotated_type(Annotations& annotations);
  Result<const Type*> qualified(const Type* type, Annotations& annotations);
  Result<Type> qualified_integer(Type type, Annotations& annotations);
  Result<const Type*> sequence(std::size_t depth);
  Result<const Type*> string();
  Result<const Type*> map(std::size_t depth);
  Result<std::uint32_t> bound_after(std::string_view symbol);
  Result<const Type*> fixed_point();
  Result<Member> declarator(const Type* type);
  Result<const Type*> repetition(Type::Kind kind, const Type* element, std::uint32_t count);

  /// Asked often enough that the limit is never passed by much.
  [[nodiscard]] Result<> check_type_count() const;
  Type* add(Type type) { return &tree_.types.emplace_back(std::move(type)); }

  Tree& tree_;
  Cursor cursor_;
  Scopes scopes_;
  std::map<std::string, Type*> records_;  ///< by scoped name, defined or only announced
  std::vector<KeyPragma> key_pragmas_;
};

}  // namespace penstock::idl

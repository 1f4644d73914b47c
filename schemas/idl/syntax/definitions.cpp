// Modules, interfaces, constants and typedefs, and the definitions that are only skipped.

#include <algorithm>
#include <array>

#include "base/number.h"
#include "schemas/idl/syntax/expression.h"
#include "schemas/idl/syntax/parser.h"

namespace penstock::idl {
namespace {

constexpr auto kModifiers = std::to_array<std::string_view>({"abstract", "local", "custom"});
constexpr auto kForeignTypes =
    std::to_array<std::string_view>({"exception", "valuetype", "eventtype", "component", "home",
                                     "porttype", "connector", "native"});
constexpr auto kForeignStatements =
    std::to_array<std::string_view>({"import", "typeid", "typeprefix"});

bool is_among(const auto& words, const Token& token) {
  return std::ranges::find(words, token.text) != words.end();
}

bool has_path(const Type& type, std::string_view path) {
  const std::size_t dot = path.find('.');
  const Member* member = type.find_member(path.substr(0, dot));
  if (member == nullptr) return false;
  return dot == std::string_view::npos || has_path(*member->type, path.substr(dot + 1));
}

/// So that three times 0.1 is 0.3.
double rounded(double value, unsigned decimals) {
  return number_in<double>(fmt::format("{:.{}f}", value, decimals)).value_or(value);
}

}  // namespace

Result<> Parser::run() {
  while (!cursor_.at_end()) TRY(definition(false));
  for (const KeyPragma& pragma : key_pragmas_) TRY(apply(pragma));
  return {};
}

Result<> Parser::definition(bool is_in_interface) {
  if (cursor_.take_if(";")) return {};
  if (cursor_.at("#")) return key_pragma();
  Annotations annotations;
  TRY(annotations.read(cursor_));
  if (is_among(kModifiers, cursor_.peek())) cursor_.take();
  TRY_ASSIGN(const Type* constructed, constructed_type(annotations));
  if (constructed != nullptr) {
    // Only its semicolon is left.
  } else if (cursor_.take_if("module")) {
    TRY(module());
  } else if (cursor_.take_if("interface")) {
    TRY(interface());
  } else if (cursor_.take_if("const")) {
    TRY(constant());
  } else if (cursor_.take_if("typedef")) {
    TRY(type_definition(annotations));
  } else if (cursor_.at("@") || is_among(kForeignTypes, cursor_.peek()) ||
             is_among(kForeignStatements, cursor_.peek())) {
    TRY(foreign_definition());
  } else if (is_in_interface) {
    TRY(operation());
  } else {
    return cursor_.unexpected("a definition, such as a module, struct, enum or typedef");
  }
  annotations.note_unused(tree_.notes);
  return cursor_.expect(";");
}

Result<> Parser::definitions_in(const Name& scope, bool is_interface) {
  TRY(cursor_.expect("{"));
  TRY(scopes_.enter(scope));
  while (!cursor_.take_if("}")) {
    if (cursor_.at_end()) return cursor_.unexpected(fmt::format("the '}}' of {}", scope.text));
    TRY(definition(is_interface));
  }
  scopes_.leave();
  return {};
}

Result<> Parser::module() {
  TRY_ASSIGN(const Name name, cursor_.name("the module's name"));
  TRY(scopes_.declare(name, {.kind = Symbol::Kind::kModule}));
  return definitions_in(name, false);
}

Result<> Parser::interface() {
  TRY_ASSIGN(const Name name, cursor_.name("the interface's name"));
  TRY_ASSIGN(Symbol * symbol, declare_unsupported(name, "the interface"));
  if (cursor_.at(";")) return {};
  for (bool more = cursor_.take_if(":"); more; more = cursor_.take_if(",")) {
    TRY_ASSIGN(const Name base, cursor_.scoped_name("an interface"));
    TRY(scopes_.inherit(*symbol, base));
  }
  return definitions_in(name, true);
}

/// Such a name may come again, since its forward declarations are not told from the rest.
Result<Symbol*> Parser::declare_unsupported(const Name& name, std::string_view what) {
  Symbol* known = scopes_.find_here(name.text);
  if (known != nullptr && known->kind == Symbol::Kind::kType &&
      known->type->kind == Type::Kind::kUnsupported) {
    return known;
  }
  Type* type = add({.kind = Type::Kind::kUnsupported,
                    .name = fmt::format("{} {}", what, scopes_.scoped(name.text))});
  return scopes_.declare(name, {.kind = Symbol::Kind::kType, .type = type});
}

Result<> Parser::foreign_definition() {
  const Place place = cursor_.place();
  cursor_.take_if("@");
  const Token keyword = cursor_.take();
  std::string what{keyword.text};
  if (!is_among(kForeignStatements, keyword)) {
    TRY_ASSIGN(const Name name, cursor_.name("a name"));
    if (keyword.text != "annotation") TRY(declare_unsupported(name, "the " + what));
    what = fmt::format("the {} {}", what, scopes_.scoped(name.text));
  }
  tree_.notes.add(place, "skipped " + what);
  return cursor_.skip_to(";");
}

Result<> Parser::operation() {
  tree_.notes.add(cursor_.place(),
                  fmt::format("skipped the operations and attributes of {}", scopes_.current()));
  return cursor_.skip_to(";");
}

Result<> Parser::constant() {
  static const Type kReal{.kind = Type::Kind::kFloat, .size = sizeof(double)};
  const Type* type = &kReal;
  if (cursor_.peek_second().text == "<" || !cursor_.take_if("fixed")) {
    TRY_ASSIGN(type, type_reference());
  }
  TRY_ASSIGN(const Name name, cursor_.name("the constant's name"));
  TRY(cursor_.expect("="));
  if (type->kind == Type::Kind::kUnsupported) {
    tree_.notes.add(name.place, fmt::format("skipped the constant {}, whose type is {}", name.text,
                                            type->name));
    return cursor_.skip_to(";");
  }
  // It is the number that it says, not a count of last places.
  const unsigned decimals = type->decimals;
  if (decimals != 0) type = &kReal;
  TRY_ASSIGN(Constant value, read_constant(cursor_, scopes_, *type));
  if (decimals != 0) value.real = rounded(value.real, decimals);
  TRY(scopes_.declare(name, {.kind = Symbol::Kind::kConstant, .value = value}));
  tree_.definitions.push_back(
      {Definition::Kind::kConstant, scopes_.scoped(name.text), name.place, type, value});
  return {};
}

Result<> Parser::type_definition(Annotations& annotations) {
  TRY(annotations.read(cursor_));
  TRY_ASSIGN(const Type* type, annotated_type(annotations));
  do {
    TRY_ASSIGN(const Member alias, declarator(type));
    // As in C's `typedef struct Quote {...} Quote;`.
    if (alias.type->name == scopes_.scoped(alias.name)) continue;
    TRY(scopes_.declare({alias.name, alias.place},
                        {.kind = Symbol::Kind::kTypedef, .type = alias.type}));
    tree_.definitions.push_back(
        {Definition::Kind::kTypedef, scopes_.scoped(alias.name), alias.place, alias.type});
  } while (cursor_.take_if(","));
  return {};
}

Result<> Parser::key_pragma() {
  for (const char* word : {"#", "pragma", "keylist"}) TRY(cursor_.expect(word));
  KeyPragma& pragma = key_pragmas_.emplace_back(KeyPragma{.scope = scopes_.current()});
  TRY_ASSIGN(pragma.type, cursor_.scoped_name("a struct's name"));
  while (!cursor_.at_end() && cursor_.gap().find('\n') == std::string_view::npos) {
    if (cursor_.take_if(",")) continue;
    TRY_ASSIGN(Name path, cursor_.name("a member's name"));
    for (std::size_t depth = 0; depth < kMaxNesting && cursor_.take_if("."); ++depth) {
      TRY_ASSIGN(const Name inner, cursor_.name("a member's name"));
      path.text += "." + inner.text;
    }
    pragma.paths.push_back(std::move(path));
  }
  return {};
}

Result<> Parser::apply(const KeyPragma& pragma) {
  scopes_.return_to(pragma.scope);
  TRY_ASSIGN(const Type* type, scopes_.type(pragma.type));
  for (const Name& path : pragma.paths) {
    if (!has_path(*type, path.text)) {
      return path.place.mistake(fmt::format("{} has no member '{}'", pragma.type.text, path.text));
    }
    tree_.key_lists[type].push_back(path.text);
  }
  return {};
}

}  // namespace penstock::idl

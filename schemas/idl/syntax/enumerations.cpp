// Enums and bitmasks.

#include <algorithm>
#include <bit>
#include <limits>

#include "schemas/idl/syntax/expression.h"
#include "schemas/idl/syntax/parser.h"

namespace penstock::idl {
namespace {

Result<std::int64_t> bit_bound(Annotations& annotations, const Scopes& scopes, std::int64_t most) {
  const Annotation* bound = annotations.use("bit_bound");
  return bound == nullptr ? 32 : bound->integer(scopes, 1, most);
}

std::uint32_t size_for(std::int64_t bits) {
  return std::bit_ceil(static_cast<std::uint32_t>(bits + 7) / 8);
}

std::int64_t signed_width(std::int64_t value) {
  return 1 + static_cast<std::int64_t>(
                 std::bit_width(static_cast<std::uint64_t>(value < 0 ? ~value : value)));
}

}  // namespace

Result<const Type*> Parser::enumeration(Annotations& annotations) {
  using Limits = std::numeric_limits<std::int32_t>;
  TRY_ASSIGN(const Name name, cursor_.name("the enum's name"));
  TRY_ASSIGN(std::int64_t bits, bit_bound(annotations, scopes_, 32));
  Type* type =
      add({.kind = Type::Kind::kEnum, .name = scopes_.scoped(name.text), .place = name.place});
  TRY(scopes_.declare(name, {.kind = Symbol::Kind::kType, .type = type}));
  const auto add_enumerator = [&](const Name& each, std::int64_t value) {
    type->enumerators.push_back({each.text, value});
    bits = std::max(bits, signed_width(value));
    return scopes_.declare_value(name, each,
                                 {.kind = Constant::Kind::kEnumerator,
                                  .integer = value,
                                  .text = each.text,
                                  .enumeration = type});
  };
  TRY(numbered_names("value", {"a value is", Limits::min(), Limits::max()}, add_enumerator));
  type->size = size_for(bits);
  tree_.definitions.push_back({Definition::Kind::kType, type->name, name.place, type});
  return type;
}

/// A bitmask is a typedef of an unsigned integer, with a constant for each flag.
Result<const Type*> Parser::bitmask(Annotations& annotations) {
  TRY_ASSIGN(const Name name, cursor_.name("the bitmask's name"));
  TRY_ASSIGN(const std::int64_t bits, bit_bound(annotations, scopes_, 64));
  const Type* type = add({.kind = Type::Kind::kUnsigned, .size = size_for(bits)});
  const std::string scoped = scopes_.scoped(name.text);
  TRY(scopes_.declare(name, {.kind = Symbol::Kind::kTypedef, .type = type}));
  tree_.definitions.push_back({Definition::Kind::kTypedef, scoped, name.place, type});
  const auto add_flag = [&](const Name& each, std::int64_t position) {
    const Constant flag{.integer = Int128{1} << position};
    tree_.definitions.push_back(
        {Definition::Kind::kConstant, scoped + "::" + each.text, each.place, type, flag});
    return scopes_.declare_value(name, each, flag);
  };
  TRY(numbered_names("position", {"a position is", 0, bits - 1}, add_flag));
  return type;
}

/// Each number is one more than the last, unless the annotation or `= N` gives it.
Result<> Parser::numbered_names(std::string_view annotation, Bounds bounds, const OnName& found) {
  TRY(cursor_.expect("{"));
  std::int64_t number = 0;
  do {
    Annotations annotations;
    TRY(annotations.read(cursor_));
    TRY_ASSIGN(const Name name, cursor_.name("a name"));
    if (const Annotation* given = annotations.use(annotation)) {
      TRY_ASSIGN(number, given->integer(scopes_, bounds.least, bounds.most));
    } else if (cursor_.take_if("=")) {
      TRY_ASSIGN(number, read_integer(cursor_, scopes_, bounds));
    } else if (number > bounds.most) {
      return name.place.mistake(fmt::format("{} at most {}", bounds.what, bounds.most));
    }
    annotations.note_unused(tree_.notes);
    TRY(found(name, number++));
  } while (cursor_.take_if(",") && !cursor_.at("}"));
  return cursor_.expect("}");
}

}  // namespace penstock::idl

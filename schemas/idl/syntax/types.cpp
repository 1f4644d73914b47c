// The types of members, typedefs and constants.

#include <algorithm>
#include <array>

#include "schemas/idl/syntax/expression.h"
#include "schemas/idl/syntax/parser.h"

namespace penstock::idl {
namespace {

using Kind = Type::Kind;

constexpr auto kMaxCount = static_cast<std::int64_t>(kMaxEventSize);

struct Primitive {
  std::string_view name;
  Kind kind;
  std::uint32_t size;
};

constexpr auto kPrimitives = std::to_array<Primitive>({
    {"boolean", Kind::kBoolean, 1},
    {"char", Kind::kCharacter, 1},
    {"octet", Kind::kUnsigned, 1},
    {"uint8", Kind::kUnsigned, 1},
    {"uint16", Kind::kUnsigned, 2},
    {"uint32", Kind::kUnsigned, 4},
    {"uint64", Kind::kUnsigned, 8},
    {"unsigned short", Kind::kUnsigned, 2},
    {"unsigned long", Kind::kUnsigned, 4},
    {"unsigned long long", Kind::kUnsigned, 8},
    {"int8", Kind::kSigned, 1},
    {"int16", Kind::kSigned, 2},
    {"int32", Kind::kSigned, 4},
    {"int64", Kind::kSigned, 8},
    {"short", Kind::kSigned, 2},
    {"long", Kind::kSigned, 4},
    {"long long", Kind::kSigned, 8},
    {"float", Kind::kFloat, 4},
    {"double", Kind::kFloat, 8},
    {"long double", Kind::kUnsupported, 0},
    {"wchar", Kind::kUnsupported, 0},
    {"any", Kind::kUnsupported, 0},
    {"Object", Kind::kUnsupported, 0},
    {"ValueBase", Kind::kUnsupported, 0},
});

/// Takes the words of a primitive type, if they come next.
const Type* take_primitive(Cursor& cursor) {
  static const std::vector<Type> kTypes = [] {
    std::vector<Type> types;
    types.reserve(kPrimitives.size());
    for (const auto& [name, kind, size] : kPrimitives) {
      types.push_back({.kind = kind, .name = fmt::format("'{}'", name), .size = size});
    }
    return types;
  }();
  Cursor ahead = cursor;
  std::string name{ahead.take().text};
  if (name == "unsigned") name += fmt::format(" {}", ahead.take().text);
  if (name.ends_with("long") && (ahead.at("long") || ahead.at("double"))) {
    name += fmt::format(" {}", ahead.take().text);
  }
  const auto* found = std::ranges::find(kPrimitives, name, &Primitive::name);
  if (found == kPrimitives.end()) return nullptr;
  cursor = ahead;
  return &kTypes[found - kPrimitives.begin()];
}

/// What IDL calls a type of C, or nothing.
std::string_view idl_for_c(std::string_view name) {
  if (name == "int") return "int32";
  if (name == "bool") return "boolean";
  if (name.ends_with("_t")) name.remove_suffix(2);
  const auto* found = std::ranges::find(kPrimitives, name, &Primitive::name);
  return found == kPrimitives.end() ? "" : found->name;
}

Result<Duration> tick_of(const Annotation& time) {
  using namespace std::chrono_literals;
  const std::string unit = time.word().value_or("");
  if (unit == "s") return 1s;
  if (unit == "ms") return 1ms;
  if (unit == "us") return 1us;
  if (unit == "ns") return 1ns;
  return time.place.mistake("a time is a whole number of s, ms, us or ns");
}

}  // namespace

Result<> Parser::check_type_count() const {
  if (tree_.types.size() <= kMaxTypes) return {};
  return cursor_.place().mistake(fmt::format("there are more than {} types", kMaxTypes));
}

Result<const Type*> Parser::type_reference(std::size_t depth) {
  TRY(check_type_count());
  if (depth > kMaxNesting) {
    return cursor_.place().mistake(fmt::format("types nest at most {} deep", kMaxNesting));
  }
  if (const Type* primitive = take_primitive(cursor_)) return primitive;
  if (cursor_.take_if("sequence")) return sequence(depth);
  if (cursor_.take_if("string")) return string();
  if (cursor_.take_if("fixed")) return fixed_point();
  if (cursor_.take_if("wstring")) {
    TRY(string());
    return add({.kind = Kind::kUnsupported, .name = "'wstring'"});
  }
  if (cursor_.at("map") && cursor_.peek_second().text == "<") return map(depth);
  TRY_ASSIGN(const Name name, cursor_.scoped_name("a type"));
  Result<const Type*> type = scopes_.type(name);
  if (const std::string_view ours = type ? "" : idl_for_c(name.text); !ours.empty()) {
    return name.place.mistake(
        fmt::format("unknown type '{}'; did you mean '{}'?", name.text, ours));
  }
  return type;
}

Result<const Type*> Parser::annotated_type(Annotations& annotations) {
  TRY_ASSIGN(const Type* type, constructed_type(annotations));
  if (type == nullptr) {
    TRY_ASSIGN(type, type_reference());
  }
  return qualified(type, annotations);
}

/// On an array or a sequence, they are about its elements.
Result<const Type*> Parser::qualified(const Type* type, Annotations& annotations) {
  const Annotation* any = nullptr;
  for (const char* name : {"bytes", "decimal", "time", "zone"}) {
    if (const Annotation* each = annotations.use(name)) any = each;
  }
  if (any == nullptr) return type;
  if (type->element != nullptr) {
    TRY_ASSIGN(const Type* element, qualified(type->element, annotations));
    return add({.kind = type->kind, .element = element, .count = type->count});
  }
  if (!type->is_integer()) {
    return any->place.mistake(fmt::format("@{} goes on an integer", any->name));
  }
  TRY_ASSIGN(Type integer, qualified_integer(*type, annotations));
  if (integer.decimals != 0 && integer.tick != Duration{0}) {
    return any->place.mistake("a time has no decimals");
  }
  return add(std::move(integer));
}

Result<Type> Parser::qualified_integer(Type type, Annotations& annotations) {
  if (const Annotation* width = annotations.use("bytes")) {
    TRY_ASSIGN(const std::int64_t bytes, width->integer(scopes_, 1, type.size));
    type.bytes = bytes == type.size ? 0 : bytes;
  }
  if (const Annotation* decimal = annotations.use("decimal")) {
    TRY_ASSIGN(type.decimals, decimal->integer(scopes_, 0, ndr::kMaxDecimals));
  }
  if (const Annotation* time = annotations.use("time")) {
    TRY_ASSIGN(type.tick, tick_of(*time));
  }
  if (const Annotation* zone = annotations.use("zone")) {
    if (type.tick == Duration{0}) return zone->place.mistake("@zone needs @time");
    const Type text{.kind = Kind::kString, .count = ndr::kMaxNameSize};
    TRY_ASSIGN(const Constant name, zone->constant(scopes_, text));
    type.zone = name.text;
  }
  return type;
}

Result<const Type*> Parser::sequence(std::size_t depth) {
  TRY(cursor_.expect("<"));
  Annotations annotations;
  TRY(annotations.read(cursor_));
  TRY_ASSIGN(const Type* element, type_reference(depth + 1));
  TRY_ASSIGN(element, qualified(element, annotations));
  annotations.note_unused(tree_.notes);
  TRY_ASSIGN(const std::uint32_t most, bound_after(","));
  TRY(cursor_.close_angle());
  return repetition(Kind::kSequence, element, most);
}

Result<const Type*> Parser::string() {
  TRY_ASSIGN(const std::uint32_t most, bound_after("<"));
  if (most != 0) TRY(cursor_.close_angle());
  return add({.kind = Kind::kString, .count = most});
}

Result<const Type*> Parser::map(std::size_t depth) {
  cursor_.take();
  for (const char* before : {"<", ","}) {
    TRY(cursor_.expect(before));
    TRY(type_reference(depth + 1));
  }
  TRY(bound_after(","));
  TRY(cursor_.close_angle());
  return add({.kind = Kind::kUnsupported, .name = "a map"});
}

/// 0 if `symbol` does not come next.
Result<std::uint32_t> Parser::bound_after(std::string_view symbol) {
  if (!cursor_.take_if(symbol)) return 0;
  return read_integer(cursor_, scopes_, {"a bound is", 1, UINT32_MAX, true});
}

Result<const Type*> Parser::fixed_point() {
  TRY(cursor_.expect("<"));
  TRY_ASSIGN(const auto digits, read_integer(cursor_, scopes_, {"its digits are", 1, 31, true}));
  TRY(cursor_.expect(","));
  TRY_ASSIGN(const auto scale, read_integer(cursor_, scopes_, {"its scale is", 0, digits, true}));
  TRY(cursor_.close_angle());
  if (digits > ndr::kMaxDecimals) {
    return add({.kind = Kind::kUnsupported,
                .name = fmt::format("'fixed' with more than {} digits", ndr::kMaxDecimals)});
  }
  return add({.kind = Kind::kSigned, .size = 8, .decimals = static_cast<unsigned>(scale)});
}

Result<Member> Parser::declarator(const Type* type) {
  TRY_ASSIGN(const Name name, cursor_.name("a name"));
  std::vector<std::int64_t> lengths;
  while (lengths.size() <= kMaxNesting && cursor_.take_if("[")) {
    TRY_ASSIGN(lengths.emplace_back(),
               read_integer(cursor_, scopes_, {"an array's length is", 1, kMaxCount}));
    TRY(cursor_.expect("]"));
  }
  for (; !lengths.empty(); lengths.pop_back()) {
    TRY_ASSIGN(type, repetition(Kind::kArray, type, lengths.back()));
  }
  return Member{.name = name.text, .type = type, .place = name.place};
}

Result<const Type*> Parser::repetition(Kind kind, const Type* element, std::uint32_t count) {
  TRY(check_type_count());
  std::size_t depth = 0;
  for (const Type* each = element; each != nullptr; each = each->element) ++depth;
  if (depth > kMaxNesting) {
    return cursor_.place().mistake(fmt::format("types nest at most {} deep", kMaxNesting));
  }
  return add({.kind = kind, .element = element, .count = count});
}

}  // namespace penstock::idl

#include "schemas/idl/gen/declarations.h"

#include <algorithm>
#include <limits>

#include "schemas/idl/layout/fields.h"

namespace penstock::idl {
namespace {

using Kind = Type::Kind;

/// A type as it stands around a name: `int16_t` and `[2][3]`.
struct Spelling {
  std::string before;
  std::string after;

  [[nodiscard]] std::string alone() const { return before + after; }
  [[nodiscard]] std::string around(std::string_view name) const {
    return fmt::format("{} {}{}", before, name, after);
  }
  [[nodiscard]] Spelling pointer_to_const() const {
    if (after.empty()) return {before + " const*"};
    return {before + " const (*", ")" + after};
  }
};

class Declarer {
 public:
  Declarer(const Definition& definition, Names& names)
      : definition_{definition}, type_{*definition.type}, names_{names}, is_c_{names.is_c()} {}

  Result<std::string> run() {
    TRY_ASSIGN(const std::string name, claim(""));
    if (definition_.kind == Definition::Kind::kConstant) return constant(name);
    if (definition_.kind == Definition::Kind::kTypedef) {
      const Spelling type = spelled(type_);
      if (!is_c_) return fmt::format("using {} = {};\n", name, type.alone());
      names_.typedefs.emplace(&type_, name);
      return fmt::format("typedef {};\n", type.around(name));
    }
    if (type_.kind == Kind::kEnum) return enumeration(name);
    return type_.kind == Kind::kUnion ? choice(name) : structure(name);
  }

 private:
  Result<std::string> claim(std::string_view suffix) {
    return names_.claim(definition_.name, suffix, definition_.place);
  }

  [[nodiscard]] std::string integer(const Type& type) const {
    const bool is_signed = type.kind == Kind::kSigned || type.kind == Kind::kEnum;
    return fmt::format("{}{}int{}_t", is_c_ ? "" : "std::", is_signed ? "" : "u", 8 * type.size);
  }

  [[nodiscard]] Spelling spelled(const Type& type) const {
    switch (type.kind) {
      case Kind::kBoolean: return {type.size == 1 ? "bool" : integer(type)};
      case Kind::kCharacter: return {"char"};
      case Kind::kFloat: return {type.size == 4 ? "float" : "double"};
      case Kind::kSigned:
      case Kind::kUnsigned:
        if (is_c_ || type.decimals == 0) return {integer(type)};
        return {fmt::format("penstock::Decimal<{}, {}>", type.decimals, integer(type))};
      case Kind::kString:
        if (is_c_) return {"char const*"};
        if (type.count == 0) return {"penstock::String"};
        return {fmt::format("penstock::BoundedString<{}>", type.count)};
      case Kind::kArray: {
        const Spelling element = spelled(*type.element);
        return {element.before, fmt::format("[{}]{}", type.count, element.after)};
      }
      case Kind::kSequence: return {sequence(type)};
      default: return {names_.full(type.name)};
    }
  }

  [[nodiscard]] std::string sequence(const Type& type) const {
    if (names_.typedefs.contains(&type)) return names_.typedefs.at(&type);
    const Spelling element = spelled(*type.element);
    if (is_c_) {
      return fmt::format("struct {{ {}; uint32_t length; }}",
                         element.pointer_to_const().around("data"));
    }
    return fmt::format("penstock::Sequence<{}{}>", element.alone(),
                       type.count == 0 ? "" : fmt::format(", {}", type.count));
  }

  [[nodiscard]] Spelling spelled(const Member& member) const {
    const Type& type = *member.type;
    if (const unsigned bits = generated_bits(type_, member); bits != 0) {
      // C's own enums may be unsigned, and a decimal is a class in C++.
      const bool is_plain = type.is_integer() || (is_c_ && type.kind == Kind::kEnum);
      return {is_plain ? integer(type) : spelled(type).before, fmt::format(" : {}", bits)};
    }
    if (!member.chosen_by.empty()) return {names_.full(type.name) + "_branches"};
    if (!member.sized_by.empty()) return spelled(*type.element).pointer_to_const();
    if (!member.is_optional) return spelled(type);
    if (is_c_)
      return {fmt::format("struct {{ {}; bool present; }}", spelled(type).around("value"))};
    return {fmt::format("penstock::Optional<{}>", spelled(type).alone())};
  }

  /// In C++ it starts as zero.
  [[nodiscard]] std::string line(const Spelling& type, std::string_view name) const {
    return fmt::format("  {}{};\n", type.around(name), is_c_ || name.empty() ? "" : "{}");
  }

  [[nodiscard]] std::string record(std::string_view keyword, const std::string& name,
                                   const std::string& lines) const {
    if (is_c_) return fmt::format("typedef {0} {1} {{\n{2}}} {1};\n", keyword, name, lines);
    return fmt::format("{} {} {{\n{}}};\n", keyword, name, lines);
  }

  /// Inherited members are written out, so that C and C++ agree and designators reach them all.
  [[nodiscard]] std::string structure(const std::string& name) const {
    const std::vector<const Member*> members = type_.all_members();
    std::string lines;
    for (const Member* member : members) lines += line(spelled(*member), escaped(member->name));
    if (is_c_ && std::ranges::all_of(members, &std::string::empty, &Member::name)) {
      lines = line({"char"}, "unused");
    }
    return record("struct", name, lines);
  }

  Result<std::string> choice(const std::string& name) {
    TRY_ASSIGN(const std::string branches, claim("_branches"));
    std::string lines;
    for (const Member& branch : type_.members) {
      lines += fmt::format("  {};\n", spelled(*branch.type).around(escaped(branch.name)));
    }
    return record("union", branches, lines) +
           record("struct", name,
                  line(spelled(*type_.discriminator), kDiscriminatorName) +
                      line({names_.full(type_.name) + "_branches"}, "_u"));
  }

  Result<std::string> enumeration(const std::string& name) {
    std::string lines;
    for (const auto& [own_name, value] : type_.enumerators) {
      std::string written = escaped(own_name);
      if (is_c_) {
        TRY_ASSIGN(written, names_.claim(type_.name + "::" + own_name, "", definition_.place));
      }
      lines += fmt::format("  {} = {},\n", written, value);
    }
    if (!is_c_) return fmt::format("enum class {} : {} {{\n{}}};\n", name, integer(type_), lines);
    if (type_.size == sizeof(int)) return record("enum", name, lines);
    return fmt::format("typedef {} {};\nenum {{\n{}}};\n", integer(type_), name, lines);
  }

  [[nodiscard]] std::string literal(const Constant& value) const {
    switch (value.kind) {
      case Constant::Kind::kInteger: return integer_literal(value.integer);
      case Constant::Kind::kReal: return fmt::format("{:#}", value.real);
      case Constant::Kind::kBoolean: return value.integer != 0 ? "true" : "false";
      case Constant::Kind::kString: return string_literal(value.text);
      case Constant::Kind::kCharacter: {
        const std::string text = string_literal(std::string(1, static_cast<char>(value.integer)));
        return fmt::format("'{}{}'", value.integer == '\'' ? "\\" : "",
                           text.substr(1, text.size() - 2));
      }
      default:
        if (is_c_) return names_.full(type_.name + "::" + value.text);
        return fmt::format("{}::{}", names_.full(type_.name), escaped(value.text));
    }
  }

  [[nodiscard]] std::string constant(const std::string& name) const {
    using Limits = std::numeric_limits<int>;
    const Constant& value = definition_.value;
    // Only such a constant can be an array's length or a case's label in C.
    const bool fits_enum = value.kind != Constant::Kind::kReal &&
                           value.kind != Constant::Kind::kString &&
                           value.integer >= Limits::min() && value.integer <= Limits::max();
    if (is_c_ && fits_enum) return fmt::format("enum {{ {} = {} }};\n", name, literal(value));
    const Spelling type = type_.kind == Kind::kString ? Spelling{"char", "[]"} : spelled(type_);
    return fmt::format("{} {} = {};\n", is_c_ ? "PENSTOCK_CONSTANT" : "inline constexpr",
                       type.around(name), literal(value));
  }

  const Definition& definition_;
  const Type& type_;
  Names& names_;
  bool is_c_;
};

}  // namespace

Result<std::string> declaration_of(const Definition& definition, Names& names) {
  return Declarer{definition, names}.run();
}

unsigned generated_bits(const Type& owner, const Member& member) {
  if (member.type->bytes == 0 || member.is_optional) return member.bit_count;
  const auto counts = [&](const Member* each) { return each->sized_by == member.name; };
  return std::ranges::any_of(owner.all_members(), counts) ? 0 : 8 * member.type->bytes;
}

}  // namespace penstock::idl

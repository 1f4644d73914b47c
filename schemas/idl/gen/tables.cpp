#include "schemas/idl/gen/tables.h"

#include <algorithm>
#include <cctype>

#include "schemas/idl/gen/declarations.h"
#include "schemas/idl/layout/fields.h"

namespace penstock::idl {
namespace {

using Kind = Type::Kind;
using Rows = std::vector<std::string>;

std::string type_row(std::string_view kind, std::string_view rest) {
  return fmt::format("{{.version = 1, .kind = PENSTOCK_KIND_{}{}}}", kind, rest);
}

std::string scalar_row(const Type& type) {
  std::string rest = fmt::format(", .size = {}", type.size);
  if (type.decimals != 0) rest += fmt::format(", .decimals = {}", type.decimals);
  if (type.tick != Duration{0}) rest += fmt::format(", .tick_ns = {}", type.tick.count());
  if (!type.zone.empty()) rest += ", .zone = " + string_literal(type.zone);
  switch (type.kind) {
    case Kind::kBoolean: return type_row("BOOLEAN", rest);
    case Kind::kCharacter: return type_row("TEXT", rest);
    case Kind::kSigned: return type_row("SIGNED", rest);
    case Kind::kUnsigned: return type_row("UNSIGNED", rest);
    default: return type_row("FLOAT", rest);
  }
}

/// What leads from the struct to the field's own member, if it has one.
std::string path_to(const Field& field) {
  std::string path = field.choice != nullptr ? escaped(field.choice->name) + "." : "";
  if (field.branch == nullptr) {
    return field.member != nullptr ? path : path.append(kDiscriminatorName);
  }
  if (field.choice == nullptr || field.choice->chosen_by.empty()) path += "_u.";
  return path + escaped(field.branch->name) + (field.member != nullptr ? "." : "");
}

class TableWriter {
 public:
  TableWriter(const Type& type, Names& names)
      : type_{type},
        names_{names},
        is_c_{names.is_c()},
        self_{is_c_ ? names.full(type.name) : "Self"} {}

  Result<std::string> run() {
    std::string rest =
        fmt::format(", .size = sizeof({}),\n    .name = {}", self_, string_literal(type_.name));
    if (type_.kind == Kind::kEnum) {
      TRY(add_enumerators(rest));
    } else {
      TRY(add_fields(rest));
    }
    if (type_.base != nullptr) rest += ", .base = " + pointer_to(*type_.base);
    TRY(add_type("type", type_row(type_.kind == Kind::kEnum ? "ENUM" : "STRUCT", rest)));
    if (is_c_) return text_;
    return fmt::format(
        "template <>\nstruct penstock::Described<{0}> {{\n  using Self = {0};\n{1}}};\n",
        names_.full(type_.name), indented(text_));
  }

 private:
  Result<> add_enumerators(std::string& rest) {
    Rows rows;
    for (const auto& [name, value] : type_.enumerators) {
      rows.push_back(fmt::format("{{{}, {}}}", string_literal(name), value));
    }
    rest += fmt::format(", .enumerators = {}, .enumerator_count = {}", table("enumerators"),
                        rows.size());
    return add_table("penstock_enumerator", "enumerators", rows);
  }

  Result<> add_fields(std::string& rest) {
    TRY_ASSIGN(const std::vector<Field> fields, fields_of(type_));
    Rows rows;
    for (const Field& field : fields) {
      TRY_ASSIGN(const std::string place, place_of(field, rows.size()));
      rows.push_back(fmt::format("{{.name = {}, .type = {}, {}{}}}", string_literal(field.name),
                                 pointer_to(*field.type), place, branch_of(field, fields)));
    }
    if (!rows.empty()) {
      rest += fmt::format(", .fields = {}, .field_count = {}", table("fields"), rows.size());
    }
    for (std::size_t i = 0; i < parts_.size(); ++i) TRY(add_type(part_name(i), parts_[i]));
    TRY(add_table("int64_t", "labels", labels_));
    return add_table("penstock_field", "fields", rows);
  }

  /// From `offset` to `set_bits`, in the order of `penstock_field`, on which C++ insists.
  Result<std::string> place_of(const Field& field, std::size_t index) {
    const Member unremarkable{.type = field.type};
    const Member& member = field.member != nullptr ? *field.member : unremarkable;
    const std::string prefix = path_to(field);
    const std::string path = prefix + escaped(member.name);
    const Type& home = field.branch != nullptr ? *field.branch->type : type_;
    const bool is_default = field.guard && field.guard->is_default;
    const std::string flags = is_default ? "PENSTOCK_DEFAULT_BRANCH" : "";

    if (field.member != nullptr && generated_bits(home, member) != 0) {
      TRY_ASSIGN(const std::string setter, bit_setter(path, index));
      return fmt::format("{}.set_bits = {}", is_default ? ".flags = " + flags + ", " : "", setter);
    }
    if (member.is_optional) {
      return fmt::format(
          "PENSTOCK_AT({0}, {1}.value),\n   .flags = PENSTOCK_OPTIONAL{2}{3}, "
          ".presence_offset = offsetof({0}, {1}.present)",
          self_, path, is_default ? " | " : "", flags);
    }
    std::string text = fmt::format("PENSTOCK_AT({}, {})", self_, path);
    if (is_default) text += ", .flags = " + flags;
    if (!member.sized_by.empty()) {
      text += fmt::format(",\n   PENSTOCK_LENGTH_AT({}, {}{})", self_, prefix,
                          escaped(member.sized_by));
    }
    return text;
  }

  Result<std::string> bit_setter(const std::string& path, std::size_t index) {
    if (!is_c_) return fmt::format("PENSTOCK_SET_BITS({})", path);
    TRY_ASSIGN(const std::string name,
               names_.claim(type_.name, fmt::format("_set_{}", index), type_.place));
    text_ += fmt::format("PENSTOCK_BIT_SETTER({}, {}, {})\n", name, self_, path);
    return name;
  }

  std::string branch_of(const Field& field, const std::vector<Field>& fields) {
    if (!field.guard) return "";
    std::string text =
        ",\n   .discriminator = " + string_literal(fields[field.guard->discriminator].name);
    const std::vector<std::int64_t>& labels = field.guard->labels;
    if (labels.empty()) return text;
    if (field.branch != last_branch_ || field.choice != last_choice_) {
      for (const std::int64_t label : labels) labels_.push_back(integer_literal(label));
    }
    last_branch_ = field.branch;
    last_choice_ = field.choice;
    return fmt::format("{}, .labels = &{}[{}], .label_count = {}", text, table("labels"),
                       labels_.size() - labels.size(), labels.size());
  }

  /// Types that have no name are listed once each, as parts of the struct that uses them.
  std::string pointer_to(const Type& type) {
    if (type.is_record() || type.kind == Kind::kEnum) {
      return fmt::format(fmt::runtime(is_c_ ? "&{}_type" : "&type_of<{}>()"),
                         names_.full(type.name));
    }
    const std::string row = part_row(type);
    const auto index = std::ranges::find(parts_, row) - parts_.begin();
    if (index == std::ssize(parts_)) parts_.push_back(row);
    return "&" + table(part_name(index));
  }

  static std::string part_name(std::size_t index) { return fmt::format("part{}", index + 1); }

  std::string part_row(const Type& type) {
    const std::string count = type.count != 0 ? fmt::format(", .count = {}", type.count) : "";
    if (type.kind == Kind::kString) return type_row("STRING", count);
    if (type.element == nullptr) return scalar_row(type);
    if (type.is_text()) return type_row("TEXT", fmt::format(", .size = {}", type.count));
    return type_row(type.kind == Kind::kArray ? "ARRAY" : "SEQUENCE",
                    ", .element = " + pointer_to(*type.element) + count);
  }

  Result<> add_type(std::string_view name, std::string_view row) {
    text_ += fmt::format("{} penstock_type {} = {};\n", storage(), table(name), row);
    return claim(name);
  }

  Result<> add_table(std::string_view row_type, std::string_view name, const Rows& rows) {
    if (rows.empty()) return {};
    text_ += fmt::format("{} {} {}[{}] = {{\n", storage(), row_type, table(name), rows.size());
    for (const std::string& row : rows) text_ += fmt::format("  {},\n", row);
    text_ += "};\n";
    return claim(name);
  }

  Result<> claim(std::string_view name) {
    if (is_c_) TRY(names_.claim(type_.name, fmt::format("_{}", name), type_.place));
    return {};
  }

  [[nodiscard]] std::string table(std::string_view name) const {
    if (is_c_) return fmt::format("{}_{}", self_, name);
    return fmt::format("k{}{}", static_cast<char>(std::toupper(name[0])), name.substr(1));
  }

  [[nodiscard]] std::string_view storage() const {
    return is_c_ ? "PENSTOCK_CONSTANT" : "static constexpr";
  }

  static std::string indented(std::string_view lines) {
    std::string text;
    for (const char letter : lines) {
      if (text.empty() || text.back() == '\n') text += "  ";
      text += letter;
    }
    return text;
  }

  const Type& type_;
  Names& names_;
  bool is_c_;
  std::string self_;
  std::string text_;
  Rows parts_;
  Rows labels_;
  const Member* last_choice_ = nullptr;
  const Member* last_branch_ = nullptr;
};

}  // namespace

Result<std::string> tables_of(const Type& type, Names& names) {
  return TableWriter{type, names}.run();
}

}  // namespace penstock::idl

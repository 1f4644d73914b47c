#include "schemas/idl/declaration.h"

#include <algorithm>

#include "schemas/idl/layout/fields.h"
#include "schemas/idl/layout/layout.h"

namespace penstock::idl {
namespace {

using Paths = std::vector<std::string>;

/// As in DDS, a struct that is a key stands for its own keys, or for all its members if it has
/// none.
Result<Paths> keys_of(const Tree& tree, const Type& type, bool is_key_itself) {
  TRY_ASSIGN(const std::vector<Field> fields, fields_of(type));
  Paths keys;
  const auto add = [&](const std::string& path) {
    if (std::ranges::find(keys, path) == keys.end()) keys.push_back(path);
  };
  const auto is_marked = [](const Field& field) {
    if (field.branch != nullptr && field.choice->chosen_by.empty()) return false;
    const Member* written =
        field.branch != nullptr || field.choice == nullptr ? field.member : field.choice;
    return written != nullptr && written->is_key;
  };
  for (const Type* each = &type; each != nullptr && keys.empty(); each = each->base) {
    if (!tree.key_lists.contains(each)) continue;
    for (const std::string& path : tree.key_lists.at(each)) add(path);
  }
  const bool takes_all = is_key_itself && keys.empty() && std::ranges::none_of(fields, is_marked);
  for (const Field& field : fields) {
    if (takes_all ? field.branch != nullptr : !is_marked(field)) continue;
    if (field.type->kind != Type::Kind::kStruct) {
      add(field.name);
      continue;
    }
    TRY_ASSIGN(const Paths inner, keys_of(tree, *field.type, true));
    for (const std::string& path : inner) add(field.name + "." + path);
  }
  return keys;
}

void add_message_types(Declaration& declaration, const Type& event) {
  for (const Member* member : event.all_members()) {
    if (member->chosen_by.empty() || !declaration.discriminator.empty()) continue;
    declaration.discriminator = member->chosen_by;
    for (const Member& branch : member->type->members) {
      declaration.message_types.push_back(
          {branch.name, branch.labels, branch.role,
           branch.role != Role::kPlain ? branch.place.spelled() : ""});
    }
  }
}

std::string in_quotes(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter;
  }
  return result + '"';
}

std::string spelled(const Constant& value) {
  switch (value.kind) {
    case Constant::Kind::kReal: return fmt::format("{:#}", value.real);
    case Constant::Kind::kBoolean: return value.integer != 0 ? "true" : "false";
    case Constant::Kind::kCharacter:
      return in_quotes(std::string(1, static_cast<char>(value.integer)));
    case Constant::Kind::kString: return in_quotes(value.text);
    default: return fmt::format("{}", value.integer);
  }
}

}  // namespace

Result<Declaration> declare(const Tree& tree, const Type& event) {
  const Type::Traits& traits = *event.traits;
  Declaration declaration{
      .framing = traits.framing, .lookup = traits.lookup, .life_cycle = traits.life_cycle};
  if (declaration.lookup) declaration.lookup->place = traits.lookup_place.spelled();
  if (declaration.life_cycle) declaration.life_cycle->place = traits.life_cycle_place.spelled();
  TRY_ASSIGN(declaration.format, lay_out(event));
  TRY_ASSIGN(declaration.keys, keys_of(tree, event, false));
  add_message_types(declaration, event);
  for (const Definition& each : tree.definitions) {
    if (each.kind != Definition::Kind::kConstant) continue;
    declaration.constants[each.name] = spelled(each.value);
  }
  return declaration;
}

}  // namespace penstock::idl

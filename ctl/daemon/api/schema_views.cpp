#include "ctl/daemon/api/schema_views.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <nlohmann/json.hpp>

#include "schemas/ndr/description/traits.h"

namespace penstock::ctl {
namespace {

using ndr::Kind;
using plant::Json;

std::string_view word_for(const ndr::Type& type) {
  if (type.tick != Duration::zero()) return "time";
  if (type.decimals != 0) return "decimal";
  switch (type.kind) {
    case Kind::kBoolean: return "boolean";
    case Kind::kSigned: return "signed";
    case Kind::kUnsigned: return "unsigned";
    case Kind::kFloat: return "float";
    case Kind::kEnum: return "enum";
    case Kind::kText: return "text";
    default: return "string";
  }
}

/// A discriminator's value as a filter would spell it, less any quotes.
std::string spell_label(std::int64_t label, const ndr::Type& type) {
  const auto named = std::ranges::find(type.enumerators, label, &ndr::Enumerator::value);
  if (named != type.enumerators.end()) return named->name;
  const bool is_letter = type.kind == Kind::kText && std::isgraph(static_cast<int>(label)) != 0;
  return is_letter ? std::string{static_cast<char>(label)} : std::to_string(label);
}

/// Lists the values that a filter can name. One that several branches have is listed once.
class FieldList {
 public:
  explicit FieldList(const ndr::Format& format) : format_{format} { add(format.root(), {}); }

  Json take() && { return std::move(rows_); }

 private:
  struct Field {
    std::string path;
    bool is_optional = false;
    std::vector<std::string> cases;  ///< of the nearest union around it
  };

  void add(const ndr::Type& type, Field field) {
    if (type.kind == Kind::kStruct) {
      for (const ndr::Member& member : type.members) {
        add(format_.type(member.type), inside(field, type, member));
      }
    } else if (type.kind == Kind::kArray || type.kind == Kind::kSequence) {
      field.path += type.kind == Kind::kArray ? fmt::format("[{}]", type.count) : "[]";
      add(format_.type(type.element), std::move(field));
    } else {
      add_row(type, field);
    }
  }

  [[nodiscard]] Field inside(Field field, const ndr::Type& owner, const ndr::Member& member) const {
    field.path += field.path.empty() ? member.name : "." + member.name;
    field.is_optional |= member.presence.has_value();
    if (!member.branch) return field;
    if (member.branch->is_default) {
      field.cases = {"default"};
      return field;
    }
    field.cases.clear();
    const ndr::Type& tag = format_.type(owner.members[member.branch->discriminator].type);
    for (const auto label : member.branch->labels) field.cases.push_back(spell_label(label, tag));
    return field;
  }

  void add_row(const ndr::Type& type, const Field& field) {
    const auto [place, is_new] = places_.try_emplace(field.path, rows_.size());
    if (is_new) {
      rows_.push_back({{"name", field.path},
                       {"type", word_for(type)},
                       {"size", nullptr},
                       {"decimals", type.decimals},
                       {"optional", field.is_optional},
                       {"values", Json::array()},
                       {"cases", Json::array()}});
      for (const auto& each : type.enumerators) rows_.back()["values"].push_back(each.name);
    }
    Json& row = rows_[place->second];
    if (type.kind != Kind::kString) row["size"] = std::max(row["size"], Json(type.size));
    for (const std::string& each : field.cases) row["cases"].push_back(each);
  }

  const ndr::Format& format_;
  Json rows_ = Json::array();
  std::map<std::string, std::size_t> places_;
};

}  // namespace

Json summarise_schema(const KnownSchema& schema) {
  const idl::Declaration& declared = schema.declaration;
  return {{"name", schema.name()},
          {"built_in", schema.is_built_in},
          {"framing", to_string(schema.framing)},
          {"keys", declared.keys},
          {"follow", declared.life_cycle ? Json(declared.life_cycle->name) : Json()}};
}

Json show_schema(const KnownSchema& schema) {
  Json shown = summarise_schema(schema);
  shown["bases"] = schema.format().root().bases;
  shown["idl"] = *schema.idl;
  shown["description"] = fmt::format("{:02x}", fmt::join(schema.format().bytes(), ""));
  shown["fields"] = FieldList{schema.format()}.take();
  return shown;
}

}  // namespace penstock::ctl

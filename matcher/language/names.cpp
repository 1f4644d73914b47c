#include "matcher/language/names.h"

#include <algorithm>
#include <cctype>

#include "base/diagnostic.h"

namespace penstock::matcher {
namespace {

using schemas::FieldId;
using schemas::Schema;

constexpr std::string_view kScope = "::";

/// All up to and including the last `::`.
std::string_view scope_of(std::string_view name) {
  const std::size_t last = name.rfind(kScope);
  return name.substr(0, last == std::string_view::npos ? 0 : last + kScope.size());
}

std::string_view without_scope(std::string_view name) { return name.substr(scope_of(name).size()); }

bool can_mean(std::string_view written, std::string_view full) {
  if (written.starts_with(kScope)) return written.substr(kScope.size()) == full;
  return full.ends_with(written) &&
         (full.size() == written.size() || full[full.size() - written.size() - 1] == ':');
}

void add_enumerator(std::vector<Constant>& found, const ndr::Type& type, std::string_view name) {
  const auto each =
      std::ranges::find(type.enumerators, without_scope(name), &ndr::Enumerator::name);
  if (each == type.enumerators.end()) return;
  std::string full = fmt::format("{}::{}", type.name, each->name);
  // IDL puts an enumerator beside its enum, and C++ inside it.
  if (!can_mean(name, full) && !can_mean(name, std::string{scope_of(type.name)} + each->name))
    return;
  if (std::ranges::find(found, full, &Constant::name) != found.end()) return;
  found.push_back({std::move(full), std::to_string(each->value), &type});
}

std::string guess(std::string_view name, std::span<const std::string_view> known) {
  std::string close = did_you_mean(name, known);
  if (!close.empty() || known.empty()) return close;
  return fmt::format("; the nearest is '{}'", nearest(name, known));
}

bool looks_like_text(std::string_view name, std::string_view nearest_name) {
  const auto is_lower = [](unsigned char letter) { return std::islower(letter) != 0; };
  const auto same = [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  };
  return std::ranges::none_of(name, is_lower) && !std::ranges::equal(name, nearest_name, same);
}

}  // namespace

std::vector<Constant> constants_named(const Schema& schema, std::string_view name,
                                      const ndr::Type* expected) {
  std::vector<Constant> found;
  if (expected != nullptr) add_enumerator(found, *expected, name);
  if (!found.empty()) return found;
  for (const ndr::Type& type : schema.format->description().types)
    add_enumerator(found, type, name);
  for (const auto& [full, spelling] : schema.constants) {
    if (full == name) return {{full, spelling}};
    if (can_mean(name, full)) found.push_back({full, spelling});
  }
  return found;
}

std::string advice_on_name(const Schema& schema, std::string_view name) {
  const bool is_scoped = !scope_of(name).empty();
  name = without_scope(name);
  std::vector<std::string_view> fields;
  for (FieldId id = 0; id < schema.fields.size() && !is_scoped; ++id) {
    if (id < schema.top_field_count) {
      fields.emplace_back(schema.fields[id].name);
    } else if (schema.fields[id].name == name) {
      return fmt::format("; did you mean '{}'?", schema.full_name(id));
    }
  }
  std::vector<std::string_view> constants;
  for (const auto& [full, spelling] : schema.constants) constants.push_back(without_scope(full));
  for (const ndr::Type& type : schema.format->description().types) {
    for (const ndr::Enumerator& each : type.enumerators) constants.emplace_back(each.name);
  }
  if (is_scoped) return guess(name, constants);
  if (!did_you_mean(name, constants).empty() && did_you_mean(name, fields).empty()) {
    return guess(name, constants);
  }
  if (looks_like_text(name, nearest(name, fields))) {
    return fmt::format("; text goes in quotes, as in \"{}\"", name);
  }
  return guess(name, fields);
}

std::string advice_on_member(const Schema& schema, FieldId parent, std::string_view name) {
  std::vector<std::string_view> known;
  for (const FieldId id : schema.fields[parent].parts) known.emplace_back(schema.fields[id].name);
  return guess(name, known);
}

std::string advice_on_enumerator(const ndr::Type& enumeration, std::string_view name) {
  std::vector<std::string_view> known;
  for (const ndr::Enumerator& each : enumeration.enumerators) known.emplace_back(each.name);
  return guess(without_scope(name), known);
}

}  // namespace penstock::matcher

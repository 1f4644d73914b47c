#include "schemas/idl/syntax/scopes.h"

#include <algorithm>

namespace penstock::idl {
namespace {

std::string joined(std::string_view scope, std::string_view name) {
  return scope.empty() ? std::string{name} : fmt::format("{}::{}", scope, name);
}

std::string_view around(std::string_view scope) {
  const std::size_t colons = scope.rfind("::");
  return colons == std::string_view::npos ? "" : scope.substr(0, colons);
}

/// As many of the last parts of `scoped` as `like` has.
std::string_view last_parts(std::string_view scoped, std::string_view like) {
  std::size_t begin = scoped.size();
  for (auto parts = std::ranges::count(like, ':') / 2 + 1; parts > 0; --parts) {
    begin = scoped.substr(0, begin).rfind("::");
    if (begin == std::string_view::npos) return scoped;
  }
  return scoped.substr(begin + 2);
}

}  // namespace

Result<> Scopes::enter(const Name& name) {
  if (std::ranges::count(current_, ':') / 2 + 1 == kMaxNesting) {
    return name.place.mistake(fmt::format("modules and types nest at most {} deep", kMaxNesting));
  }
  current_ = scoped(name.text);
  return {};
}

void Scopes::leave() { current_.resize(around(current_).size()); }

std::string Scopes::scoped(std::string_view name) const { return joined(current_, name); }

Result<Symbol*> Scopes::declare(const Name& name, Symbol symbol) {
  const std::string full = scoped(name.text);
  if (full.size() > ndr::kMaxNameSize) {
    return name.place.mistake(
        fmt::format("a name has at most {} characters, with its modules", ndr::kMaxNameSize));
  }
  if (symbols_.size() >= kMaxNames) {
    return name.place.mistake(fmt::format("there are more than {} names", kMaxNames));
  }
  symbol.place = name.place;
  const bool is_module = symbol.kind == Symbol::Kind::kModule;
  const auto [entry, is_new] = symbols_.try_emplace(full, std::move(symbol));
  if (is_new || (is_module && entry->second.kind == Symbol::Kind::kModule)) return &entry->second;
  return name.place.mistake(
      fmt::format("'{}' is defined twice, first at {}", full, entry->second.place.spelled()));
}

Result<> Scopes::declare_value(const Name& type, const Name& name, const Constant& value) {
  const Symbol symbol{.kind = Symbol::Kind::kConstant, .value = value};
  TRY(declare({joined(type.text, name.text), name.place}, symbol));
  Symbol* rival = find_here(name.text);
  if (rival == nullptr) {
    TRY(declare(name, symbol));
  } else if (rival->kind == Symbol::Kind::kConstant) {
    rival->kind = Symbol::Kind::kAmbiguous;
  }
  return {};
}

Result<> Scopes::inherit(Symbol& derived, const Name& base) const {
  const Entry* found = find(base.text);
  if (found == nullptr) return unknown(base, "interface");
  std::vector<std::string> added = found->second.inherited;
  added.insert(added.begin(), found->first);
  for (const std::string& each : added) {
    if (std::ranges::count(derived.inherited, each) == 0) derived.inherited.push_back(each);
  }
  if (derived.inherited.size() <= kMaxNesting) return {};
  return base.place.mistake(fmt::format("an interface has at most {} bases in all", kMaxNesting));
}

Symbol* Scopes::find_here(std::string_view name) {
  const auto found = symbols_.find(scoped(name));
  return found == symbols_.end() ? nullptr : &found->second;
}

Result<const Type*> Scopes::type(const Name& name) const {
  const Entry* found = find(name.text);
  if (found == nullptr) return unknown(name, "type");
  if (found->second.type != nullptr) return found->second.type;
  return name.place.mistake(fmt::format("'{}' is not a type", name.text));
}

Result<Constant> Scopes::constant(const Name& name, const Type* wanted) const {
  const Entry* found = nullptr;
  if (wanted != nullptr && wanted->kind == Type::Kind::kEnum) {
    found = find_in(wanted->name, last_parts(name.text, ""));
  }
  const Entry* visible = find(name.text);
  const bool is_bare = name.text.find(':') == std::string::npos;
  if (found == nullptr ||
      (!is_bare && visible != nullptr && visible->second.kind != Symbol::Kind::kAmbiguous)) {
    found = visible;
  }
  if (found == nullptr) return unknown(name, "constant");
  if (found->second.kind == Symbol::Kind::kConstant) return found->second.value;
  if (found->second.kind == Symbol::Kind::kAmbiguous) {
    return name.place.mistake(fmt::format("'{}' is ambiguous; put its enum before it", name.text));
  }
  return name.place.mistake(fmt::format("'{}' is not a constant", name.text));
}

const Scopes::Entry* Scopes::find(std::string_view name) const {
  if (name.starts_with("::")) return find_in("", name.substr(2));
  for (std::string_view scope = current_; !scope.empty(); scope = around(scope)) {
    if (const Entry* found = find_in(scope, name)) return found;
  }
  return find_in("", name);
}

const Scopes::Entry* Scopes::find_in(std::string_view scope, std::string_view name) const {
  const std::size_t colons = name.find("::");
  const std::string_view first = name.substr(0, colons);
  auto found = symbols_.find(joined(scope, first));
  if (const auto owner = symbols_.find(scope); owner != symbols_.end()) {
    for (const std::string& base : owner->second.inherited) {
      if (found == symbols_.end()) found = symbols_.find(joined(base, first));
    }
  }
  if (found == symbols_.end()) return nullptr;
  return colons == std::string_view::npos ? &*found
                                          : find_in(found->first, name.substr(colons + 2));
}

Failure Scopes::unknown(const Name& name, std::string_view what) const {
  std::vector<std::string_view> known;
  for (const auto& [full, symbol] : symbols_) {
    if ((symbol.type != nullptr) == (what == "constant")) continue;
    const std::string_view alike = last_parts(full, name.text);
    if (alike == name.text) {
      return name.place.mistake(
          fmt::format("unknown {} '{}'; did you mean '{}'?", what, name.text, full));
    }
    known.push_back(alike);
  }
  return name.place.mistake(
      fmt::format("unknown {} '{}'{}", what, name.text, did_you_mean(name.text, known)));
}

}  // namespace penstock::idl

#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "schemas/idl/gen/header.h"
#include "schemas/idl/tree.h"

namespace penstock::idl {

/// A keyword or a common macro of either language gains an underscore.
std::string escaped(std::string_view name);

/// A string literal of both languages.
std::string string_literal(std::string_view text);
std::string integer_literal(Int128 value);

/// What IDL's scoped names become. C joins their parts with underscores. C++ does so only after a
/// type, and makes namespaces of the modules and interfaces.
class Names {
 public:
  Names(const Tree& tree, Language language);

  [[nodiscard]] bool is_c() const { return language_ == Language::kC; }

  /// Empty at the top, and always in C.
  [[nodiscard]] std::string namespace_of(std::string_view scoped) const;
  /// As it is called inside that namespace.
  [[nodiscard]] std::string local(std::string_view scoped) const;
  /// As it is called anywhere.
  [[nodiscard]] std::string full(std::string_view scoped) const;

  /// Gives `local(scoped)` with the suffix, unless something else has that name already.
  Result<std::string> claim(std::string_view scoped, std::string_view suffix, Place place);

  /// Each sequence is a struct of its own in C, so members must use the name of its first typedef.
  std::map<const Type*, std::string> typedefs;

 private:
  /// Where the namespaces end and the local name starts.
  [[nodiscard]] std::size_t split(std::string_view scoped) const;

  Language language_;
  std::set<std::string, std::less<>> types_;
  std::set<std::string> claimed_;
};

}  // namespace penstock::idl

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/idl/syntax/cursor.h"
#include "schemas/idl/syntax/scopes.h"

namespace penstock::idl {

/// Its arguments are read only by whoever knows what they mean.
struct Annotation {
  struct Argument {
    std::string_view name;  ///< `value` unless it has another
    Cursor start;
  };

  std::string name;  ///< in lower case
  Place place;
  std::vector<Argument> arguments;
  bool is_used = false;

  [[nodiscard]] Result<std::int64_t> integer(const Scopes& scopes, std::int64_t least,
                                             std::int64_t most) const;
  [[nodiscard]] Result<Constant> constant(const Scopes& scopes, const Type& type) const;
  /// An argument that is a name, with or without quotes.
  [[nodiscard]] Result<std::string> word(std::string_view argument = "value") const;

 private:
  [[nodiscard]] Result<Cursor> find(std::string_view argument) const;
};

/// The annotations of one definition or member.
class Annotations {
 public:
  /// Takes all those that come next.
  Result<> read(Cursor& cursor);

  /// Null if there is none of this name.
  const Annotation* use(std::string_view name);
  /// Whether it is there, and its argument, if it has one, is not FALSE.
  Result<bool> use_flag(std::string_view name, const Scopes& scopes);

  void note_unused(Notes& notes) const;

 private:
  std::vector<Annotation> all_;
};

}  // namespace penstock::idl

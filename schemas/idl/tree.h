#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "schemas/idl/idl.h"
#include "schemas/idl/text/source.h"
#include "schemas/ndr/value.h"

/// IDL as it is written, with names resolved and annotations read, but no layout worked out.
namespace penstock::idl {

using ndr::Int128;

struct Type;

/// A member of a struct or bitset, or a branch of a union.
struct Member {
  std::string name;  ///< empty for bits that are only padding
  const Type* type = nullptr;
  Place place;
  unsigned bit_count = 0;  ///< 0 unless it is a bit-field
  bool is_key = false;
  bool is_optional = false;
  std::string sized_by;   ///< the member that holds this sequence's length, if another does
  std::string chosen_by;  ///< the member that is this union's discriminator, if another is

  // Branches.
  std::vector<std::int64_t> labels;
  bool is_default = false;
  Role role = Role::kPlain;
};

/// A typedef is no type of its own: its name stands for the one that it was given.
struct Type {
  enum class Kind : std::uint8_t {
    kBoolean,
    kCharacter,
    kSigned,
    kUnsigned,
    kFloat,
    kEnum,
    kString,
    kArray,
    kSequence,
    kStruct,
    kBitset,
    kUnion,
    kUnsupported,  ///< refused only when an event needs it
  };

  Kind kind = Kind::kStruct;
  std::string name;  ///< with its scopes; or what to call an unsupported type
  Place place;
  std::uint32_t size = 0;   ///< of a scalar or a bitset
  std::uint32_t bytes = 0;  ///< from `@bytes`: fewer than `size`, or 0
  unsigned decimals = 0;
  Duration tick{0};
  std::string zone;
  std::vector<ndr::Enumerator> enumerators;

  const Type* element = nullptr;
  std::uint32_t count = 0;  ///< an array's; or a bound, and 0 for none

  bool is_defined = true;  ///< rather than only announced by a forward declaration
  const Type* base = nullptr;
  const Type* discriminator = nullptr;
  std::vector<Member> members;  ///< without the base's

  /// What annotations say of a struct. A derived one starts with its base's.
  struct Traits {
    bool is_packed = false;
    bool is_big_endian = false;
    std::string framing;
    std::optional<Declaration::Lookup> lookup;
    Place lookup_place;
    std::optional<Declaration::LifeCycle> life_cycle;
    Place life_cycle_place;
  };
  std::shared_ptr<const Traits> traits;  ///< a struct's, once it is defined

  [[nodiscard]] bool is_integer() const { return kind == Kind::kSigned || kind == Kind::kUnsigned; }
  [[nodiscard]] bool is_integral() const {
    return is_integer() || kind == Kind::kEnum || kind == Kind::kBoolean;
  }
  [[nodiscard]] bool is_record() const {
    return kind == Kind::kStruct || kind == Kind::kBitset || kind == Kind::kUnion;
  }
  [[nodiscard]] bool is_text() const {
    return kind == Kind::kCharacter || (kind == Kind::kArray && element->kind == Kind::kCharacter);
  }

  /// Inherited ones first.
  [[nodiscard]] std::vector<const Member*> all_members() const;
  /// Looks among the inherited ones too. Null if there is none.
  [[nodiscard]] const Member* find_member(std::string_view member_name) const;
};

struct Constant {
  enum class Kind : std::uint8_t { kInteger, kReal, kBoolean, kCharacter, kString, kEnumerator };

  Kind kind = Kind::kInteger;
  Int128 integer = 0;  ///< also a boolean's, a character's and an enumerator's value
  double real = 0;
  std::string text;                   ///< a string, or an enumerator's own name
  const Type* enumeration = nullptr;  ///< an enumerator's
};

struct Definition {
  enum class Kind : std::uint8_t { kType, kTypedef, kConstant };

  Kind kind = Kind::kType;
  std::string name;  ///< with its scopes
  Place place;
  const Type* type = nullptr;
  Constant value;
};

/// Its parts point at each other, so it stays where it was made.
struct Tree {
  Tree() = default;
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  std::deque<File> files;  ///< the first includes the others
  Source source;
  Notes notes;
  std::deque<Type> types;
  std::vector<Definition> definitions;                        ///< in the order in which they end
  std::map<const Type*, std::vector<std::string>> key_lists;  ///< paths, from pragmas
};

}  // namespace penstock::idl

#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.h"
#include "base/result.h"

/// IDL as it is written: types and annotations, before any layout is worked out.
namespace penstock::schemas::idl {

inline constexpr std::size_t kMaxNesting = 32;

struct Source {
  std::string_view file_name;
  std::string_view text;

  /// An error that starts with the file, line and column, and ends with a caret.
  [[nodiscard]] Failure mistake(TextRange range, std::string_view message) const;
};

struct Annotation {
  struct Argument {
    std::string name;  ///< empty unless written as `name = value`
    std::string value;
  };

  std::string name;
  std::vector<Argument> arguments;
  TextRange range;

  /// The value of the named argument, or of the unnamed one. Empty if there is none.
  [[nodiscard]] std::string_view argument(std::string_view wanted = {}) const;
};

using Annotations = std::vector<Annotation>;

const Annotation* find(const Annotations& annotations, std::string_view name);

struct Type;

/// A member of a struct, a branch of a union, or what a typedef stands for.
struct Member {
  std::string name;
  const Type* type = nullptr;
  std::size_t count = 1;  ///< more than 1 in an array
  Annotations annotations;
  std::string labels;  ///< the values of a union's discriminator that choose this branch
  TextRange range;
};

struct Type {
  enum class Kind { kUnsigned, kSigned, kCharacter, kStruct, kUnion, kTypedef };

  std::string name;  ///< with its modules, as in `md::Quote`
  Kind kind = Kind::kStruct;
  std::size_t size = 0;         ///< of an integer or character
  std::vector<Member> members;  ///< a struct's inherited members come first
  Annotations annotations;
  TextRange range;
};

/// The types of one file. They point at each other, so a document moves but is never copied.
class Document {
 public:
  Document() = default;
  Document(Document&&) = default;
  Document& operator=(Document&&) = default;

  [[nodiscard]] const Type* find(std::string_view name) const;
  void add(Type type) { types_.push_back(std::move(type)); }

 private:
  std::deque<Type> types_;
};

Result<Document> parse(Source source);

}  // namespace penstock::schemas::idl

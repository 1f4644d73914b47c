#include "schemas/idl.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "schemas/tokens.h"

namespace penstock::schemas::idl {
namespace {

using Kind = Type::Kind;

const Type* primitive(std::string_view name) {
  static const std::array<Type, 16> kTypes{{
      {"char", Kind::kCharacter, 1},
      {"octet", Kind::kUnsigned, 1},
      {"uint8", Kind::kUnsigned, 1},
      {"uint16", Kind::kUnsigned, 2},
      {"uint32", Kind::kUnsigned, 4},
      {"uint64", Kind::kUnsigned, 8},
      {"unsigned short", Kind::kUnsigned, 2},
      {"unsigned long", Kind::kUnsigned, 4},
      {"unsigned long long", Kind::kUnsigned, 8},
      {"int8", Kind::kSigned, 1},
      {"int16", Kind::kSigned, 2},
      {"int32", Kind::kSigned, 4},
      {"int64", Kind::kSigned, 8},
      {"short", Kind::kSigned, 2},
      {"long", Kind::kSigned, 4},
      {"long long", Kind::kSigned, 8},
  }};
  const auto* found = std::ranges::find(kTypes, name, &Type::name);
  return found == kTypes.end() ? nullptr : found;
}

class Parser {
 public:
  explicit Parser(Source source) : source_{source}, tokens_{source.text} {}

  Result<Document> document() {
    while (tokens_.peek().kind != Token::Kind::kEnd) TRY(definition());
    return std::move(document_);
  }

 private:
  Result<> definition() {
    Type type;
    TRY_ASSIGN(type.annotations, annotations());
    if (tokens_.take_if("module")) return module();
    if (tokens_.take_if("struct")) {
      TRY(structure(type));
    } else if (tokens_.take_if("union")) {
      TRY(choice(type));
    } else if (tokens_.take_if("typedef")) {
      TRY(alias(type));
    } else {
      return unexpected("module, struct, union or typedef");
    }
    type.name = scope(modules_.size()) + type.name;
    if (document_.find(type.name) != nullptr) {
      return source_.mistake(type.range, fmt::format("'{}' is defined twice", type.name));
    }
    document_.add(std::move(type));
    return expect(";");
  }

  Result<> module() {
    TRY_ASSIGN(const Token name, word("the module's name"));
    if (modules_.size() == kMaxNesting) {
      return source_.mistake(name.range, fmt::format("modules nest at most {} deep", kMaxNesting));
    }
    modules_.push_back(name.text);
    TRY(expect("{"));
    while (!tokens_.take_if("}")) TRY(definition());
    modules_.pop_back();
    return expect(";");
  }

  Result<> structure(Type& type) {
    TRY(name_as(type, Kind::kStruct));
    if (tokens_.take_if(":")) {
      const TextRange range = tokens_.peek().range;
      TRY_ASSIGN(const Type* base, type_reference());
      if (base->kind != Kind::kStruct) return source_.mistake(range, "a base must be a struct");
      type.members = base->members;
    }
    TRY(expect("{"));
    while (!tokens_.take_if("}")) {
      TRY_ASSIGN(Member next, member());
      type.members.push_back(std::move(next));
      TRY(expect(";"));
    }
    return {};
  }

  Result<> choice(Type& type) {
    TRY(name_as(type, Kind::kUnion));
    for (const char* text : {"switch", "(", "char", ")", "{"}) TRY(expect(text));
    while (!tokens_.take_if("}")) {
      TRY_ASSIGN(std::string cases, labels());
      TRY_ASSIGN(Member branch, member());
      branch.labels = std::move(cases);
      type.members.push_back(std::move(branch));
      TRY(expect(";"));
    }
    return {};
  }

  Result<std::string> labels() {
    std::string result;
    TRY(expect("case"));
    do {
      const Token label = tokens_.peek();
      if (label.kind != Token::Kind::kString || label.unquoted().size() != 1) {
        return unexpected("one character in quotes");
      }
      result += tokens_.take().unquoted();
      TRY(expect(":"));
    } while (tokens_.take_if("case"));
    return result;
  }

  Result<> alias(Type& type) {
    TRY_ASSIGN(Member meaning, member());
    meaning.annotations.insert(meaning.annotations.end(), type.annotations.begin(),
                               type.annotations.end());
    type = {.name = meaning.name, .kind = Kind::kTypedef, .range = meaning.range};
    type.members.push_back(std::move(meaning));
    return {};
  }

  /// Typedefs are resolved here, so that a member's type is never one.
  Result<Member> member() {
    Member result;
    TRY_ASSIGN(result.annotations, annotations());
    TRY_ASSIGN(result.type, type_reference());
    if (result.type->kind == Kind::kTypedef) {
      const Member& meaning = result.type->members.front();
      result.type = meaning.type;
      result.count = meaning.count;
      result.annotations.insert(result.annotations.end(), meaning.annotations.begin(),
                                meaning.annotations.end());
    }
    TRY_ASSIGN(const Token name, word("a name"));
    result.name = name.text;
    result.range = name.range;
    if (result.count == 1 && tokens_.take_if("[")) {
      TRY_ASSIGN(result.count, array_length());
      TRY(expect("]"));
    }
    return result;
  }

  Result<std::size_t> array_length() {
    const std::string_view text = tokens_.peek().text;
    std::uint16_t length = 0;
    if (std::from_chars(text.begin(), text.end(), length).ptr != text.end() || length == 0) {
      return unexpected("a length from 1 to 65535");
    }
    tokens_.take();
    return length;
  }

  Result<const Type*> type_reference() {
    TRY_ASSIGN(const Token first, word("a type"));
    std::string name{first.text};
    if (name == "unsigned") name += " " + std::string{tokens_.take().text};
    if (name.ends_with("long") && tokens_.take_if("long")) name += " long";
    while (tokens_.take_if("::")) name += "::" + std::string{tokens_.take().text};

    if (const Type* type = primitive(name)) return type;
    for (std::size_t depth = modules_.size() + 1; depth-- > 0;) {
      if (const Type* type = document_.find(scope(depth) + name)) return type;
    }
    return source_.mistake({first.range.begin, tokens_.taken_end()},
                           fmt::format("unknown type '{}'", name));
  }

  Result<Annotations> annotations() {
    Annotations result;
    while (tokens_.take_if("@")) {
      TRY_ASSIGN(const Token name, word("an annotation's name"));
      Annotation& annotation = result.emplace_back();
      annotation.name = name.text;
      if (tokens_.take_if("(")) {
        do {
          annotation.arguments.push_back(argument());
        } while (tokens_.take_if(","));
        TRY(expect(")"));
      }
      annotation.range = {name.range.begin, tokens_.taken_end()};
    }
    return result;
  }

  Annotation::Argument argument() {
    Annotation::Argument result;
    Token value = tokens_.take();
    if (tokens_.take_if("=")) {
      result.name = value.text;
      value = tokens_.take();
    }
    result.value = value.kind == Token::Kind::kString ? value.unquoted() : value.text;
    return result;
  }

  Result<> name_as(Type& type, Kind kind) {
    TRY_ASSIGN(const Token name, word("the type's name"));
    type.name = name.text;
    type.kind = kind;
    type.range = name.range;
    return {};
  }

  [[nodiscard]] std::string scope(std::size_t depth) const {
    std::string prefix;
    for (std::size_t i = 0; i < depth; ++i) prefix += fmt::format("{}::", modules_[i]);
    return prefix;
  }

  Result<Token> word(std::string_view what) {
    if (tokens_.peek().kind != Token::Kind::kWord) return unexpected(what);
    return tokens_.take();
  }

  Result<> expect(std::string_view text) {
    if (!tokens_.take_if(text)) return unexpected(fmt::format("'{}'", text));
    return {};
  }

  [[nodiscard]] Failure unexpected(std::string_view wanted) const {
    const Token& found = tokens_.peek();
    return source_.mistake(found.range,
                           fmt::format("expected {}, found {}", wanted, found.described()));
  }

  Source source_;
  Tokens tokens_;
  std::vector<std::string_view> modules_;
  Document document_;
};

}  // namespace

Failure Source::mistake(TextRange range, std::string_view message) const {
  const TextPosition position = position_of(text, range.begin);
  return fail("{}:{}:{}: {}\n{}", file_name, position.line, position.column, message,
              underline(text, range));
}

std::string_view Annotation::argument(std::string_view wanted) const {
  const auto found = std::ranges::find(arguments, wanted, &Argument::name);
  return found == arguments.end() ? std::string_view{} : found->value;
}

const Annotation* find(const Annotations& annotations, std::string_view name) {
  const auto found = std::ranges::find(annotations, name, &Annotation::name);
  return found == annotations.end() ? nullptr : &*found;
}

const Type* Document::find(std::string_view name) const {
  const auto found = std::ranges::find(types_, name, &Type::name);
  return found == types_.end() ? nullptr : &*found;
}

Result<Document> parse(Source source) { return Parser{source}.document(); }

}  // namespace penstock::schemas::idl

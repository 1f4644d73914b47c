#include "schemas/idl/gen/header.h"

#include <xxhash.h>

#include <map>

#include "schemas/idl/gen/declarations.h"
#include "schemas/idl/gen/names.h"
#include "schemas/idl/gen/tables.h"
#include "schemas/idl/layout/fields.h"
#include "schemas/idl/layout/placement.h"

namespace penstock::idl {
namespace {

constexpr std::size_t kMaxHeaderSize = std::size_t{64} << 20;

const Type& innermost(const Type& type) {
  return type.element != nullptr ? innermost(*type.element) : type;
}

/// Definitions that follow each other in one file. Its include guard is a hash of its text, so
/// that the headers of files which include the same one can be used together.
class Section {
 public:
  void add(const std::string& space, const std::string& declaration, const std::string& tables) {
    enter(space);
    declarations_ += "\n" + declaration;
    if (!tables.empty()) tables_ += "\n" + tables;
  }

  [[nodiscard]] std::size_t size() const { return declarations_.size() + tables_.size(); }

  std::string finish() {
    enter("");
    const std::string text = std::exchange(declarations_, "") + std::exchange(tables_, "");
    if (text.empty()) return "";
    return fmt::format(
        "\n#ifndef PENSTOCK_IDL_{0:016X}\n#define PENSTOCK_IDL_{0:016X}\n{1}\n#endif\n",
        XXH3_64bits(text.data(), text.size()), text);
  }

 private:
  void enter(const std::string& space) {
    if (space == space_) return;
    if (!space_.empty()) declarations_ += fmt::format("\n}}  // namespace {}\n", space_);
    if (!space.empty()) declarations_ += fmt::format("\nnamespace {} {{\n", space);
    space_ = space;
  }

  std::string space_;
  std::string declarations_;
  std::string tables_;
};

class Generator {
 public:
  Generator(const Tree& tree, Language language) : tree_{tree}, names_{tree, language} {
    for (const Definition& each : tree.definitions) {
      if (each.kind == Definition::Kind::kType) definitions_[each.type] = &each;
    }
  }

  Result<Header> run() {
    for (const Definition& each : tree_.definitions) TRY(add(each));
    body_ += section_.finish();
    if (body_.empty()) notes_.add({&tree_.files.front()}, "there is no type or constant to write");
    const std::string file = std::filesystem::path{tree_.files.front().name}.filename();
    const std::string text = fmt::format(
        "// Written by `penctl schema gen` from {}. Change that file, not this one.\n\n{}",
        string_literal(file),
        names_.is_c() ? "#include <penstock/describe.h>\n" + body_
                      : "#include <penstock/describe.hpp>\n\n"
                        "#pragma GCC diagnostic push\n"
                        "#pragma GCC diagnostic ignored \"-Wmissing-field-initializers\"\n" +
                            body_ + "\n#pragma GCC diagnostic pop\n");
    return Header{text, notes_.lines()};
  }

 private:
  /// After what it is made of, which a forward declaration may have put later in the text.
  Result<> add(const Definition& definition) {
    if (outcomes_.contains(&definition)) return {};
    const bool is_type = definition.kind == Definition::Kind::kType;
    std::string& fault = outcomes_[&definition];
    if (is_type && definition.type->is_record()) {
      if (const Result<> sound = check(*definition.type); !sound) fault = sound.error().message;
    }
    for (const Type* part : fault.empty() ? parts_of(definition) : std::vector<const Type*>{}) {
      const auto found = definitions_.find(part);
      if (found != definitions_.end()) TRY(add(*found->second));
      const bool is_missing = found != definitions_.end()
                                  ? !outcomes_[found->second].empty()
                                  : part->is_record() || part->kind == Type::Kind::kUnsupported;
      if (is_missing) fault = fmt::format("an event cannot hold {}", part->name);
    }
    if (fault.empty()) return write(definition);
    notes_.add(definition.place,
               fmt::format("left out {}: {}", definition.name, fault.substr(0, fault.find('\n'))));
    return {};
  }

  Result<> check(const Type& record) {
    TRY(placer_.place(record, false));
    TRY(fields_of(record));
    return {};
  }

  static std::vector<const Type*> parts_of(const Definition& definition) {
    const Type& type = *definition.type;
    if (definition.kind != Definition::Kind::kType) return {&innermost(type)};
    std::vector<const Type*> parts;
    if (type.base != nullptr) parts.push_back(type.base);
    if (type.discriminator != nullptr) parts.push_back(type.discriminator);
    for (const Member& member : type.members) parts.push_back(&innermost(*member.type));
    return parts;
  }

  Result<> write(const Definition& definition) {
    if (definition.place.file != file_) body_ += section_.finish();
    file_ = definition.place.file;
    TRY_ASSIGN(const std::string declaration, declaration_of(definition, names_));
    std::string tables;
    if (definition.kind == Definition::Kind::kType) {
      TRY_ASSIGN(tables, tables_of(*definition.type, names_));
    }
    section_.add(names_.namespace_of(definition.name), declaration, tables);
    if (body_.size() + section_.size() <= kMaxHeaderSize) return {};
    return definition.place.mistake(
        fmt::format("the header grows past {} MiB", kMaxHeaderSize >> 20));
  }

  const Tree& tree_;
  Names names_;
  Placer placer_;
  std::map<const Type*, const Definition*> definitions_;
  std::map<const Definition*, std::string> outcomes_;  ///< why it was left out; empty if it was not
  Notes notes_;
  const File* file_ = nullptr;
  Section section_;
  std::string body_;
};

}  // namespace

Result<Header> generate_header(const Document& document, Language language) {
  return Generator{document.tree(), language}.run();
}

}  // namespace penstock::idl

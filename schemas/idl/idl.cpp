#include "schemas/idl/idl.h"

#include "schemas/idl/declaration.h"
#include "schemas/idl/syntax/parser.h"
#include "schemas/idl/text/preprocessor.h"
#include "schemas/idl/tree.h"

namespace penstock::idl {
namespace {

bool is_struct(const Definition& definition) {
  return definition.kind != Definition::Kind::kConstant &&
         definition.type->kind == Type::Kind::kStruct && definition.type->is_defined;
}

}  // namespace

Result<Document> Document::read(const std::filesystem::path& file, const Options& options) {
  const auto tree = std::make_shared<Tree>();
  TRY(preprocess_file(file, options, *tree));
  TRY(Parser{*tree}.run());
  return Document{tree};
}

Result<Document> Document::parse(std::string_view text, std::string_view file_name) {
  const auto tree = std::make_shared<Tree>();
  TRY(preprocess_text(text, file_name, *tree));
  TRY(Parser{*tree}.run());
  return Document{tree};
}

const std::string& Document::text() const { return tree_->source.text(); }

const std::vector<std::string>& Document::notes() const { return tree_->notes.lines(); }

std::vector<std::string> Document::structs() const {
  std::vector<std::string> names;
  for (const Definition& each : tree_->definitions) {
    if (each.kind == Definition::Kind::kType && is_struct(each)) names.push_back(each.name);
  }
  return names;
}

Result<Declaration> Document::declare(std::string_view struct_name) const {
  if (struct_name.starts_with("::")) struct_name.remove_prefix(2);
  std::vector<std::string_view> known;
  for (const Definition& each : tree_->definitions) {
    if (!is_struct(each)) continue;
    if (each.name == struct_name) return idl::declare(*tree_, *each.type);
    known.push_back(each.name);
  }
  std::string hint = did_you_mean(struct_name, known);
  const std::string ending = fmt::format("::{}", struct_name);
  for (const std::string_view name : known) {
    if (name.ends_with(ending)) hint = fmt::format("; did you mean '{}'?", name);
  }
  return fail("{} has no struct '{}'{}", tree_->files.front().name, struct_name, hint);
}

}  // namespace penstock::idl

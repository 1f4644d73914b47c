#include "schemas/idl/syntax/annotations.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "schemas/idl/syntax/expression.h"

namespace penstock::idl {
namespace {

constexpr std::size_t kMaxAnnotations = 64;

constexpr auto kKnown = std::to_array<std::string_view>(
    {"big_endian", "bit_bound", "bytes",  "closes",   "decimal", "framing",  "key",
     "life_cycle", "lookup",    "opens",  "optional", "packed",  "position", "reduces",
     "replaces",   "sized_by",  "status", "switch",   "time",    "value",    "zone"});

/// In `@key ::md::Id id`, the blank shows where the annotation's name ends.
Result<std::string> read_name(Cursor& cursor) {
  std::string text = cursor.take_if("::") ? "::" : "";
  while (true) {
    TRY_ASSIGN(const Name part, cursor.name("an annotation's name"));
    for (const unsigned char letter : part.text) text += static_cast<char>(std::tolower(letter));
    if (!cursor.gap().empty() || !cursor.take_if("::")) return text;
    text += "::";
  }
}

Result<> read_arguments(Cursor& cursor, Annotation& annotation) {
  if (cursor.take_if(")")) return {};
  do {
    std::string_view name = "value";
    if (cursor.peek_second().text == "=") {
      name = cursor.take().text;
      cursor.take();
    }
    annotation.arguments.push_back({name, cursor});
    TRY(cursor.skip_to(",)"));
  } while (annotation.arguments.size() < kMaxAnnotations && cursor.take_if(","));
  return cursor.expect(")");
}

Result<> expect_end_of_argument(const Cursor& cursor) {
  if (cursor.at(",") || cursor.at(")")) return {};
  return cursor.unexpected("')'");
}

}  // namespace

Result<Cursor> Annotation::find(std::string_view argument) const {
  const auto found = std::ranges::find(arguments, argument, &Argument::name);
  if (found != arguments.end()) return found->start;
  if (argument == "value") return place.mistake(fmt::format("@{} needs an argument", name));
  return place.mistake(fmt::format("@{} needs {} = NAME", name, argument));
}

Result<std::int64_t> Annotation::integer(const Scopes& scopes, std::int64_t least,
                                         std::int64_t most) const {
  TRY_ASSIGN(Cursor cursor, find("value"));
  const std::string what = fmt::format("@{} takes", name);
  TRY_ASSIGN(const std::int64_t value, read_integer(cursor, scopes, {what, least, most}));
  TRY(expect_end_of_argument(cursor));
  return value;
}

Result<Constant> Annotation::constant(const Scopes& scopes, const Type& type) const {
  TRY_ASSIGN(Cursor cursor, find("value"));
  TRY_ASSIGN(Constant value, read_constant(cursor, scopes, type));
  TRY(expect_end_of_argument(cursor));
  return value;
}

Result<std::string> Annotation::word(std::string_view argument) const {
  TRY_ASSIGN(Cursor cursor, find(argument));
  Name given;
  if (cursor.peek().kind == Token::Kind::kString) {
    given.text = cursor.take().unquoted();
  } else {
    TRY_ASSIGN(given, cursor.name("a name"));
  }
  TRY(expect_end_of_argument(cursor));
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (given.text.empty() || given.text.size() > ndr::kMaxNameSize ||
      !std::ranges::all_of(given.text, in_name)) {
    return place.mistake(fmt::format("@{} takes a name", name));
  }
  return given.text;
}

Result<> Annotations::read(Cursor& cursor) {
  while (cursor.at("@") && cursor.peek_second().text != "annotation") {
    const Cursor start = cursor;
    cursor.take();
    Annotation& annotation = all_.emplace_back();
    TRY_ASSIGN(annotation.name, read_name(cursor));
    if (cursor.take_if("(")) TRY(read_arguments(cursor, annotation));
    annotation.place = cursor.since(start);
    if (all_.size() > kMaxAnnotations) {
      return annotation.place.mistake(
          fmt::format("at most {} annotations stand together", kMaxAnnotations));
    }
  }
  return {};
}

const Annotation* Annotations::use(std::string_view name) {
  const auto found = std::ranges::find(all_, name, &Annotation::name);
  if (found == all_.end()) return nullptr;
  found->is_used = true;
  return &*found;
}

Result<bool> Annotations::use_flag(std::string_view name, const Scopes& scopes) {
  const Annotation* annotation = use(name);
  if (annotation == nullptr || annotation->arguments.empty()) return annotation != nullptr;
  TRY_ASSIGN(const Constant value, annotation->constant(scopes, {.kind = Type::Kind::kBoolean}));
  return value.integer != 0;
}

void Annotations::note_unused(Notes& notes) const {
  for (const Annotation& each : all_) {
    if (each.is_used) continue;
    if (std::ranges::count(kKnown, each.name) != 0) {
      notes.add(each.place, fmt::format("skipped @{}, which means nothing here", each.name));
    } else {
      // Among short names everything is near, and DDS has many: @id is no slip for @key.
      const std::string hint = each.name.size() > 4 ? did_you_mean(each.name, kKnown) : "";
      notes.add(each.place, fmt::format("skipped the unknown annotation @{}{}", each.name, hint));
    }
  }
}

}  // namespace penstock::idl

// The part of the typist that gives names their meaning: paths, enumerators and constants.

#include <algorithm>

#include "matcher/language/names.h"
#include "matcher/language/typing.h"

namespace penstock::matcher {
namespace {

using schemas::Field;
using schemas::FieldId;
using schemas::Token;

ValueType type_of(const Field& field) {
  if (field.is_mixed) return ValueType::kMixed;
  switch (field.kind) {
    case Field::Kind::kFloat: return ValueType::kFloat;
    case Field::Kind::kText:
    case Field::Kind::kString: return ValueType::kText;
    case Field::Kind::kArray:
    case Field::Kind::kSequence: return ValueType::kList;
    case Field::Kind::kStruct: return ValueType::kStruct;
    default: return field.decimals == 0 ? ValueType::kInteger : ValueType::kDecimal;
  }
}

}  // namespace

bool Typist::is_field(std::string_view name) const {
  return filter_.schema->find(name).has_value();
}

Result<Phrase> Typist::field(const Token& name) {
  const schemas::Schema& schema = *filter_.schema;
  if (const std::optional<FieldId> id = schema.find(name.text)) return path({*id}, name.range);
  return mistake(name.range, fmt::format("{} has no field {}{}", schema.name, name.described(),
                                         advice_on_name(schema, name.text.substr(0, kMaxQuoted))));
}

Result<Phrase> Typist::member(Phrase parent, const Token& name) {
  const schemas::Schema& schema = *filter_.schema;
  schemas::Path inner = node_of(parent).path;
  if (node_of(parent).type != ValueType::kStruct) {
    const bool is_list = node_of(parent).type == ValueType::kList;
    return mistake(name.range, fmt::format("{} has no fields{}", described(parent),
                                           is_list ? "; pick an element first, as in [0]" : ""));
  }
  const std::optional<FieldId> id = schema.find(name.text, inner.field);
  if (!id) {
    return mistake(
        name.range,
        fmt::format("{} has no field {}{}", schema.full_name(inner.field), name.described(),
                    advice_on_member(schema, inner.field, name.text.substr(0, kMaxQuoted))));
  }
  inner.field = *id;
  return path(inner, {parent.range.begin, name.range.end});
}

Result<Phrase> Typist::element(Phrase list, Phrase index, std::size_t end) {
  if (node_of(list).type != ValueType::kList) {
    return mistake(index.range, fmt::format("{} has no elements", described(list)));
  }
  const Node& number = node_of(index);
  if (number.op != Operator::kConstant || number.type != ValueType::kInteger ||
      index.is_time_of_day) {
    return mistake(index.range,
                   fmt::format("expected a constant integer, found {}", described(index)));
  }
  schemas::Path inner = node_of(list).path;
  const Field& whole = filter_.schema->fields[inner.field];
  if (number.number.numerator < 0 || number.number.numerator >= Int128{whole.capacity}) {
    return mistake(index.range,
                   fmt::format("an index of {} is from 0 to {}",
                               filter_.schema->full_name(inner.field), whole.capacity - 1));
  }
  if (whole.index_count == schemas::kMaxIndices) {
    return mistake(index.range, fmt::format("a path has at most {} indices", schemas::kMaxIndices));
  }
  inner.indices.at(whole.index_count) = static_cast<std::uint32_t>(number.number.numerator);
  inner.field = whole.parts.front();
  return path(inner, {list.range.begin, end});
}

Phrase Typist::path(const schemas::Path& path, TextRange range) {
  const Field& about = filter_.schema->fields[path.field];
  Phrase phrase = leaf({.op = Operator::kField, .type = type_of(about), .path = path}, range);
  if (about.kind == Field::Kind::kEnum && !about.is_mixed) phrase.enumeration = about.type;
  return phrase;
}

Result<Phrase> Typist::constant(const Token& name, const ndr::Type* expected) {
  const schemas::Schema& schema = *filter_.schema;
  const std::vector<Constant> found = constants_named(schema, name.text, expected);
  if (found.empty()) return unknown(name, expected);
  const auto other = std::ranges::find_if(
      found, [&](const Constant& each) { return each.spelling != found.front().spelling; });
  if (other != found.end()) {
    return mistake(name.range, fmt::format("{} may be {} or {}; write its scope too",
                                           name.described(), found.front().name, other->name));
  }

  schemas::Tokens spelling{found.front().spelling};
  const bool is_negative = spelling.take_if("-");
  Token value = spelling.take();
  value.range = name.range;
  if (value.kind == Token::Kind::kString) return text(value);
  if (value.text == "true" || value.text == "false") return truth(value.text == "true", name.range);
  TRY_ASSIGN(Phrase phrase, number(value));
  if (is_negative) {
    TRY_ASSIGN(phrase, arithmetic(Operator::kSubtract, std::array{integer(0, name.range), phrase}));
  }
  if (found.size() == 1) phrase.enumeration = found.front().enumeration;
  return phrase;
}

Failure Typist::unknown(const Token& name, const ndr::Type* expected) const {
  const schemas::Schema& schema = *filter_.schema;
  const std::string_view start = name.text.substr(0, kMaxQuoted);
  if (expected != nullptr) {
    return mistake(name.range, fmt::format("{} has no value '{}'{}", expected->name, start,
                                           advice_on_enumerator(*expected, start)));
  }
  const bool is_scoped = name.text.find(':') != std::string_view::npos;
  return mistake(name.range,
                 fmt::format("{} has no {} {}{}", schema.name, is_scoped ? "constant" : "field",
                             name.described(), advice_on_name(schema, start)));
}

}  // namespace penstock::matcher

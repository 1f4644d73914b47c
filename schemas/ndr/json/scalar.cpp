#include "schemas/ndr/json/scalar.h"

#include <fmt/format.h>

#include <bit>
#include <vector>

#include "base/diagnostic.h"
#include "schemas/ndr/description/traits.h"
#include "schemas/ndr/json/number.h"
#include "schemas/ndr/json/text.h"

namespace penstock::ndr {
namespace {

constexpr std::size_t kMaxListed = 8;  // enumerators in an error

/// A time as a number of the field's ticks.
Result<Draft> ticks_of(const Draft& time, const Type& type) {
  TRY_ASSIGN(const Int128 nanoseconds, parse_decimal(time.text, 0));
  // Some 18,000 years, and well short of where `parse_decimal` stops being exact.
  constexpr Int128 kFurthest = Int128{1} << 69;
  if (nanoseconds > kFurthest || nanoseconds < -kFurthest) return fail("the time is too large");
  if (nanoseconds % type.tick.count() != 0) {
    return fail("it counts units of {}, and {} ns is not a whole number of them",
                format_duration(type.tick), time.text);
  }
  return Draft{.kind = Draft::Kind::kNumber,
               .text = fmt::to_string(nanoseconds / type.tick.count())};
}

Result<std::uint64_t> integer_for(const Draft& draft, const Type& type, unsigned bit_count) {
  if (draft.kind == Draft::Kind::kTime && type.tick != Duration{0}) {
    TRY_ASSIGN(const Draft ticks, ticks_of(draft, type));
    return integer_for(ticks, type, bit_count);
  }
  if (draft.kind != Draft::Kind::kNumber) return wrong_kind("a number", draft);
  TRY_ASSIGN(const Int128 value, parse_decimal(draft.text, type.decimals));
  const Range range = range_of(type, bit_count);
  if (range.holds({value, value})) return static_cast<std::uint64_t>(value);
  std::string bounds;
  append_decimal(bounds, range.least, type.decimals);
  append_decimal(bounds.append(" to "), range.most, type.decimals);
  return fail("{} is outside the range {}", excerpt(draft.text), bounds);
}

Failure unknown_enumerator(std::string_view name, const Type& type) {
  std::vector<std::string_view> names;
  for (const Enumerator& each : type.enumerators) names.push_back(each.name);
  std::string hint = did_you_mean(name, names);
  if (hint.empty() && names.size() <= kMaxListed) {
    for (const std::string_view each : names) hint.append(hint.empty() ? "; use " : ", ") += each;
  }
  return fail("{} has no value '{}'{}", type.name.empty() ? "the enum" : type.name, excerpt(name),
              hint);
}

Result<std::uint64_t> enum_for(const Draft& draft, const Type& type, unsigned bit_count) {
  if (draft.kind == Draft::Kind::kNumber) return integer_for(draft, type, bit_count);
  if (draft.kind != Draft::Kind::kString) return wrong_kind("an enumerator's name", draft);
  for (const Enumerator& each : type.enumerators) {
    if (each.name == draft.text) return static_cast<std::uint64_t>(each.value);
  }
  return unknown_enumerator(draft.text, type);
}

Result<std::uint64_t> real_for(const Draft& draft, const Type& type) {
  const std::string& text = draft.text;
  const bool is_named = draft.kind == Draft::Kind::kString &&
                        (text == "NaN" || text == "Infinity" || text == "-Infinity");
  if (draft.kind != Draft::Kind::kNumber && !is_named) return wrong_kind("a number", draft);
  if (type.size == sizeof(float)) {
    TRY_ASSIGN(const float value, parse_real<float>(text));
    return std::bit_cast<std::uint32_t>(value);
  }
  TRY_ASSIGN(const double value, parse_real<double>(text));
  return std::bit_cast<std::uint64_t>(value);
}

}  // namespace

Result<std::uint64_t> bits_for(const Draft& draft, const Type& type, unsigned bit_count) {
  switch (type.kind) {
    case Kind::kBoolean:
      if (draft.kind != Draft::Kind::kBoolean) return wrong_kind("true or false", draft);
      return draft.text == "true" ? 1 : 0;
    case Kind::kFloat: return real_for(draft, type);
    case Kind::kEnum: return enum_for(draft, type, bit_count);
    default: return integer_for(draft, type, bit_count);
  }
}

Result<std::string_view> text_for(const Draft& draft, const Type& type, std::string& scratch) {
  if (draft.kind != Draft::Kind::kString) return wrong_kind("a string", draft);
  const std::string_view text = draft.text;
  if (type.kind == Kind::kString && text.find('\0') != std::string_view::npos) {
    return fail("a string cannot hold a NUL character");
  }
  const std::size_t most = capacity_of(type);
  if (text.size() <= most) return text;
  if (std::optional<std::string> narrow = as_latin1(text)) {
    scratch = std::move(*narrow);
    if (type.kind == Kind::kText && scratch.size() <= most) return scratch;
  }
  return fail("\"{}\" has {} bytes, and at most {} fit", excerpt(text), text.size(), most);
}

Failure wrong_kind(std::string_view expected, const Draft& draft) {
  switch (draft.kind) {
    case Draft::Kind::kNull: return fail("expected {}, not null", expected);
    case Draft::Kind::kBoolean:
    case Draft::Kind::kNumber: return fail("expected {}, not {}", expected, excerpt(draft.text));
    case Draft::Kind::kString:
      return fail("expected {}, not the string \"{}\"", expected, excerpt(draft.text));
    case Draft::Kind::kArray:
    case Draft::Kind::kPackedArray: return fail("expected {}, not an array", expected);
    case Draft::Kind::kTime: return fail("expected {}, not a time", expected);
    case Draft::Kind::kObject: break;
  }
  return fail("expected {}, not an object", expected);
}

}  // namespace penstock::ndr

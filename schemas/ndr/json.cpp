#include "schemas/ndr/json.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "schemas/ndr/description/traits.h"
#include "schemas/ndr/json/number.h"
#include "schemas/ndr/json/text.h"

namespace penstock::ndr {
namespace {

/// Every part starts with a separator. The first one's becomes the opening bracket.
void enclose(std::string& out, std::size_t start, char open, char close) {
  if (out.size() == start) out += open;
  out[start] = open;
  out += close;
}

void append_digits(std::string& out, std::int64_t value, std::size_t width, std::string_view then) {
  std::array<char, 9> digits{};
  for (std::size_t i = width; i-- != 0; value /= 10)
    digits[i] = static_cast<char>('0' + value % 10);
  out.append(digits.data(), width).append(then);
}

/// A time of day, or a moment in UTC if it counts from the epoch. False if it is neither.
bool append_time(std::string& out, const Type& type, Int128 ticks) {
  if (type.tick == Duration{0}) return false;
  const Int128 nanoseconds = ticks * type.tick.count();
  const Duration most = type.zone.empty() ? std::chrono::days{1} : Duration::max();
  if (nanoseconds < 0 || nanoseconds >= most.count()) return false;
  const Duration time{static_cast<Duration::rep>(nanoseconds)};
  const auto days = std::chrono::floor<std::chrono::days>(time);
  if (!type.zone.empty()) {
    const std::chrono::year_month_day date{std::chrono::sys_days{days}};
    append_digits(out, int{date.year()}, 4, "-");
    append_digits(out, unsigned{date.month()}, 2, "-");
    append_digits(out, unsigned{date.day()}, 2, "T");
  }
  const std::chrono::hh_mm_ss clock{time - days};
  append_digits(out, clock.hours().count(), 2, ":");
  append_digits(out, clock.minutes().count(), 2, ":");
  append_digits(out, clock.seconds().count(), 2, ".");
  append_digits(out, clock.subseconds().count(), 9, type.zone.empty() ? "" : "Z");
  return true;
}

bool is_labelled(const Branch* branch) { return branch != nullptr && !branch->is_default; }

bool share_a_run(const Branch* a, const Branch* b) {
  if (is_labelled(a) && is_labelled(b)) return a->discriminator == b->discriminator;
  return a == nullptr || b == nullptr ? a == b : *a == *b;
}

}  // namespace

Printer::Printer(FormatPtr format, Style style)
    : format_{std::move(format)}, style_{style}, separator_{style == Style::kJson ? ',' : ' '} {
  for (const Type& type : format_->description().types) plans_.push_back(plan(type));
}

std::vector<Printer::Run> Printer::plan(const Type& type) const {
  std::vector<Run> runs;
  for (const Member& member : type.members) {
    const Branch* const branch = member.branch ? &*member.branch : nullptr;
    if (runs.empty() || !share_a_run(runs.back().branch, branch)) runs.push_back({branch});
    Field field{.member = &member, .end = end_of(*format_, member)};
    append_label(field.label, member.name);
    if (is_labelled(branch)) {
      for (const std::int64_t label : branch->labels) {
        runs.back().fields_by_label[label].push_back(field);
      }
    } else {
      runs.back().fields.push_back(field);
    }
  }
  return runs;
}

void Printer::append_label(std::string& out, std::string_view name) const {
  const bool is_json = style_ == Style::kJson;
  out += separator_;
  if (is_json) out += '"';
  out += name;
  if (is_json) out += '"';
  out += is_json ? ':' : '=';
}

void Printer::append(std::string& out, Bytes event, Addition addition) const {
  const std::size_t start = out.size();
  append_members(out, Value{*format_, event}, event.size());
  if (!addition.name.empty()) {
    append_label(out, addition.name);
    append_text(out, addition.text);
  }
  if (style_ == Style::kJson) return enclose(out, start, '{', '}');
  out.erase(start, 1);
}

std::span<const Printer::Field> Printer::fields_of(const Run& run, const Value& record,
                                                   std::size_t size) const {
  if (run.branch == nullptr) return run.fields;
  const Member& discriminator = record.type().members[run.branch->discriminator];
  if (discriminator.offset + format_->type(discriminator.type).size > size) return {};
  const auto label = static_cast<std::int64_t>(record.member(discriminator).integer());
  if (run.branch->is_default && chooses(*run.branch, label)) return run.fields;
  const auto found = run.fields_by_label.find(label);
  if (found == run.fields_by_label.end()) return {};
  return found->second;
}

void Printer::append_members(std::string& out, const Value& record, std::size_t size) const {
  for (const Run& run : plans_[&record.type() - format_->description().types.data()]) {
    for (const Field& field : fields_of(run, record, size)) {
      if (field.end > size || (field.member->presence && !record.has(*field.member))) continue;
      out += field.label;
      append_value(out, record.member(*field.member));
    }
  }
}

void Printer::append_value(std::string& out, const Value& value) const {
  const Type& type = value.type();
  switch (type.kind) {
    case Kind::kBoolean: out += value.integer() != 0 ? "true" : "false"; return;
    case Kind::kSigned:
    case Kind::kUnsigned:
      if (style_ == Style::kWords && append_time(out, type, value.integer())) return;
      return append_decimal(out, value.integer(), type.decimals);
    case Kind::kFloat:
      if (type.size == sizeof(float)) return append_real(out, static_cast<float>(value.real()));
      return append_real(out, value.real());
    case Kind::kEnum: {
      const auto number = static_cast<std::int64_t>(value.integer());
      const auto named = std::ranges::find(type.enumerators, number, &Enumerator::value);
      if (named == type.enumerators.end()) return append_decimal(out, number, 0);
      return append_text(out, named->name);
    }
    case Kind::kText:
    case Kind::kString: return append_text(out, value.text());
    case Kind::kArray:
    case Kind::kSequence: return append_elements(out, value);
    case Kind::kStruct: break;
  }
  const std::size_t start = out.size();
  append_members(out, value, type.size);
  enclose(out, start, '{', '}');
}

void Printer::append_elements(std::string& out, const Value& value) const {
  const std::size_t start = out.size();
  for (std::size_t i = 0, length = value.length(); i < length; ++i) {
    out += separator_;
    append_value(out, value.element(i));
  }
  enclose(out, start, '[', ']');
}

void Printer::append_text(std::string& out, std::string_view text) const {
  if (style_ == Style::kJson || !is_bare_word(text)) return append_quoted(out, text);
  out += text;
}

}  // namespace penstock::ndr

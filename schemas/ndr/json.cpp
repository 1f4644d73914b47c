#include "schemas/ndr/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <iterator>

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

/// A time of day, or a moment in UTC if it counts from the epoch. False if it is neither.
bool append_time(std::string& out, const Type& type, Int128 ticks) {
  const Int128 nanoseconds = ticks * type.tick.count();
  const Duration most = type.zone.empty() ? std::chrono::days{1} : Duration::max();
  if (type.tick == Duration{0} || nanoseconds < 0 || nanoseconds >= most.count()) return false;
  const Duration time{static_cast<Duration::rep>(nanoseconds)};
  const auto days = std::chrono::floor<std::chrono::days>(time);
  if (!type.zone.empty()) {
    const std::chrono::year_month_day date{std::chrono::sys_days{days}};
    fmt::format_to(std::back_inserter(out), "{}-{:02}-{:02}T", int{date.year()},
                   unsigned{date.month()}, unsigned{date.day()});
  }
  const std::chrono::hh_mm_ss clock{time - days};
  fmt::format_to(std::back_inserter(out), "{:02}:{:02}:{:02}.{:09}{}", clock.hours().count(),
                 clock.minutes().count(), clock.seconds().count(), clock.subseconds().count(),
                 type.zone.empty() ? "" : "Z");
  return true;
}

/// Saves a call and a search in the usual case, since a feed's event passes dozens of branches.
bool is_chosen_by(const Branch& branch, std::int64_t discriminator) {
  if (branch.labels.size() != 1) return chooses(branch, discriminator);
  return (branch.labels.front() == discriminator) != branch.is_default;
}

}  // namespace

Printer::Printer(FormatPtr format, Style style)
    : format_{std::move(format)}, style_{style}, separator_{style == Style::kJson ? ',' : ' '} {
  for (const Type& type : format_->description().types) plans_.push_back(plan(type));
}

std::vector<Printer::Run> Printer::plan(const Type& type) const {
  const auto end_of = [&](const Member& member) -> std::size_t {
    return std::max(member.offset + format_->type(member.type).size,
                    member.presence.value_or(0) + 1);
  };
  std::vector<Run> runs;
  for (const Member& member : type.members) {
    if (runs.empty() || runs.back().fields.back().member->branch != member.branch) {
      runs.push_back({member.branch ? &*member.branch : nullptr});
    }
    runs.back().fields.push_back({&member, label_of(member.name), end_of(member)});
  }
  return runs;
}

std::string Printer::label_of(std::string_view name) const {
  std::string label = style_ == Style::kJson ? ",\"" : " ";
  return label.append(name).append(style_ == Style::kJson ? "\":" : "=");
}

void Printer::append(std::string& out, Bytes event, Addition addition) const {
  const std::size_t start = out.size();
  append_members(out, Value{*format_, event}, event.size());
  if (!addition.name.empty()) {
    out += label_of(addition.name);
    append_text(out, addition.text);
  }
  if (style_ == Style::kJson) return enclose(out, start, '{', '}');
  out.erase(start, 1);
}

void Printer::append_members(std::string& out, const Value& record, std::size_t size) const {
  const Type& type = record.type();
  std::optional<std::uint32_t> known;  // the discriminator whose value is at hand
  std::int64_t choice = 0;
  for (const Run& run : plans_[&type - format_->description().types.data()]) {
    if (run.branch != nullptr && known != run.branch->discriminator) {
      const Member& discriminator = type.members[run.branch->discriminator];
      if (discriminator.offset + format_->type(discriminator.type).size > size) continue;
      known = run.branch->discriminator;
      choice = static_cast<std::int64_t>(record.member(discriminator).integer());
    }
    if (run.branch != nullptr && !is_chosen_by(*run.branch, choice)) continue;
    for (const Field& field : run.fields) {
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

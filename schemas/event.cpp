#include "schemas/event.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

namespace penstock::schemas {
namespace {

void append_number(std::string& out, Int128 value, unsigned decimals) {
  if (value < 0) out += '-';
  const fmt::format_int text{static_cast<std::uint64_t>(value < 0 ? -value : value)};
  if (text.size() <= decimals) out.append(decimals + 1 - text.size(), '0');
  out.append(text.data(), text.size());
  if (decimals != 0) out.insert(out.size() - decimals, 1, '.');
}

bool needs_escape(char letter) {
  return letter < ' ' || letter > '~' || letter == '"' || letter == '\\';
}

void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  for (const char letter : text) {
    if (needs_escape(letter)) {
      fmt::format_to(std::back_inserter(out), "\\u{:04x}", static_cast<unsigned char>(letter));
    } else {
      out += letter;
    }
  }
  out += '"';
}

void append_time_of_day(std::string& out, Duration since_midnight) {
  const std::chrono::hh_mm_ss time{since_midnight};
  fmt::format_to(std::back_inserter(out), "{:02}:{:02}:{:02}.{:09}", time.hours().count(),
                 time.minutes().count(), time.seconds().count(), time.subseconds().count());
}

template <typename Visit>
void for_each_field(const Event& event, Visit visit) {
  for (const FieldId field : event.layout->fields) visit(field);
  if (event.resolved != kNoField && !event.layout->has(event.resolved)) visit(event.resolved);
}

}  // namespace

Int128 integer_of(const Schema& schema, const Event& event, FieldId field) {
  const Slot slot = event.layout->slots[field];
  Int128 value = 0;
  for (std::size_t i = 0; i < slot.size; ++i) {
    const std::size_t at = schema.byte_order == std::endian::big ? i : slot.size - 1 - i;
    value = value * 256 + static_cast<std::uint8_t>(event.bytes[slot.offset + at]);
  }
  const Int128 range = Int128{1} << (8 * slot.size);
  const bool is_negative = schema.fields[field].kind == Field::Kind::kSigned && value >= range / 2;
  return is_negative ? value - range : value;
}

std::string_view text_of(const Event& event, FieldId field) {
  const Slot slot = event.layout->slots[field];
  return without_padding(penstock::text_of(
      slot.size != 0 ? event.bytes.subspan(slot.offset, slot.size) : event.resolved_text));
}

std::string_view without_padding(std::string_view text) {
  return text.substr(0, text.find_last_not_of(std::string_view{" \0", 2}) + 1);
}

void append_json(std::string& out, const Schema& schema, const Event& event) {
  out += '{';
  for_each_field(event, [&](FieldId id) {
    const Field& field = schema.fields[id];
    out += out.back() == '{' ? "\"" : ",\"";
    out += field.name;
    out += "\":";
    if (field.kind == Field::Kind::kText) {
      append_quoted(out, text_of(event, id));
    } else {
      append_number(out, integer_of(schema, event, id), field.decimals);
    }
  });
  out += '}';
}

void append_text(std::string& out, const Schema& schema, const Event& event) {
  const std::size_t start = out.size();
  for_each_field(event, [&](FieldId id) {
    const Field& field = schema.fields[id];
    if (out.size() != start) out += ' ';
    out += field.name;
    out += '=';
    if (field.kind == Field::Kind::kText) {
      const std::string_view text = text_of(event, id);
      const auto is_odd = [](char letter) { return letter == ' ' || needs_escape(letter); };
      if (text.empty() || std::ranges::any_of(text, is_odd)) return append_quoted(out, text);
      out += text;
      return;
    }
    const Int128 value = integer_of(schema, event, id);
    if (field.tick != Duration::zero() && value >= 0 && value < std::chrono::days{1} / field.tick) {
      return append_time_of_day(out, field.tick * static_cast<Duration::rep>(value));
    }
    append_number(out, value, field.decimals);
  });
}

}  // namespace penstock::schemas

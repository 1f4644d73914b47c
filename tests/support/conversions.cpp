#include "tests/support/conversions.h"

#include <cmath>

#include "schemas/ndr/check.h"
#include "schemas/ndr/description/pairing.h"
#include "schemas/ndr/description/traits.h"
#include "schemas/ndr/value.h"
#include "tests/support/must.h"

namespace penstock::ndr::shapes {
namespace {

using Output = Converter::Output;

bool is_repeated(const Type& type) {
  return type.kind == Kind::kArray || type.kind == Kind::kSequence;
}

/// Whether the sent value has all that the receiver requires in the branches that it chooses.
bool is_complete(const Value& sent, const Format& format, const Type& wanted) {
  for (std::size_t i = 0; is_repeated(wanted) && i < sent.length(); ++i) {
    if (!is_complete(sent.element(i), format, format.type(wanted.element))) return false;
  }
  for (const Member& member : wanted.members) {
    if (is_length(format, wanted, member)) continue;
    if (member.branch) {
      const std::optional<Value> on = sent.find(wanted.members[member.branch->discriminator].name);
      if (!on || !chooses(*member.branch, static_cast<std::int64_t>(on->integer()))) continue;
    }
    const std::optional<Value> part = sent.find(member.name);
    if (part ? !is_complete(*part, format, format.type(member.type)) : !member.presence) {
      return false;
    }
  }
  return true;
}

bool has_same_text(const Value& sent, const Value& got) {
  if (got.type().kind == Kind::kText) return got.text() == without_padding(sent.text());
  return got.text() == sent.text().substr(0, sent.text().find('\0'));
}

bool is_same(const Value& sent, const Value& got, const Format& format);

bool has_same_members(const Value& sent, const Value& got, const Format& format) {
  for (const Member& member : got.type().members) {
    if (!got.is_chosen(member) || is_length(format, got.type(), member)) continue;
    const std::optional<Value> part = sent.find(member.name);
    if (part.has_value() != got.has(member)) return false;
    if (part && !is_same(*part, got.member(member), format)) return false;
  }
  return true;
}

bool is_same(const Value& sent, const Value& got, const Format& format) {
  switch (got.type().kind) {
    case Kind::kFloat:
      return sent.real() == got.real() || (std::isnan(sent.real()) && std::isnan(got.real()));
    case Kind::kText:
    case Kind::kString: return has_same_text(sent, got);
    case Kind::kArray:
    case Kind::kSequence:
      if (sent.length() != got.length()) return false;
      for (std::size_t i = 0; i < sent.length(); ++i) {
        if (!is_same(sent.element(i), got.element(i), format)) return false;
      }
      return true;
    case Kind::kStruct: return has_same_members(sent, got, format);
    default: return sent.integer() == got.integer();
  }
}

}  // namespace

ConversionOracle::ConversionOracle(FormatPtr from, FormatPtr to)
    : from_{std::move(from)}, to_{std::move(to)} {
  const auto add_way = [&](Output output) {
    const auto make = [&](Converter::Engine engine) {
      return must(Converter::make({*from_, "the sender"}, {*to_, "the receiver"}, output, engine));
    };
    ways_.push_back(
        {output, make(Converter::Engine::kMachineCode), make(Converter::Engine::kInterpreter)});
  };
  add_way(Output::kEvent);
  if (check_host_pointers(*to_)) {
    add_way(Output::kStruct);
    encoder_ = must(Encoder::make(to_));
  }
}

std::string ConversionOracle::fault_with(Bytes event) {
  const bool is_good = check(*from_, event) && is_complete({*from_, event}, *to_, to_->root());
  converted_ += is_good ? 1 : 0;
  for (Way& way : ways_) {
    const std::string fault = fault_with(way, event, is_good);
    if (!fault.empty()) return (way.output == Output::kEvent ? "event: " : "struct: ") + fault;
  }
  return "";
}

std::string ConversionOracle::fault_with(Way& way, Bytes event, bool is_good) {
  const std::optional<Bytes> compiled = way.compiled.convert(event);
  const std::optional<Bytes> interpreted = way.interpreted.convert(event);
  if (!is_good) return compiled || interpreted ? "a bad event was converted" : "";
  if (!compiled || !interpreted) return "a good event was refused";

  const std::string result = as_event(way.output, *compiled);
  if (result != as_event(way.output, *interpreted)) return "the engines differ";
  if (!check(*to_, bytes_of(result))) return "the result is not sound";
  return is_same({*from_, event}, {*to_, bytes_of(result)}, *to_) ? "" : "a value changed";
}

std::string ConversionOracle::as_event(Output output, Bytes result) {
  if (output == Output::kEvent || !encoder_) return std::string{text_of(result)};
  std::string event;
  for (const Bytes piece : must(encoder_->encode(result.data()))) event += text_of(piece);
  return event;
}

}  // namespace penstock::ndr::shapes

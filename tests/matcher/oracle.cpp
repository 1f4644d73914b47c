#include "tests/matcher/oracle.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "schemas/ndr/description/traits.h"

namespace penstock::matcher {
namespace {

using ndr::Kind;
using Scalar = Oracle::Scalar;

Truth truth_of(bool value) { return value ? Truth::kTrue : Truth::kFalse; }

bool is_nan(const Scalar& value) {
  return std::holds_alternative<double>(value) && std::isnan(std::get<double>(value));
}

/// Empty if a filter cannot spell the value.
std::string spell(const Scalar& value) {
  if (const auto* integer = std::get_if<ndr::Int128>(&value)) return fmt::format("{}", *integer);
  if (const auto* real = std::get_if<double>(&value)) {
    return std::isfinite(*real) ? fmt::format("{:.16e}", *real) : "";
  }
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr || text->find_first_of(std::string_view{"\0\\'", 3}) != std::string::npos) {
    return "";
  }
  return "'" + *text + "'";
}

Scalar scalar_of(const ndr::Value& sent, const ndr::Type& wanted) {
  switch (wanted.kind) {
    case Kind::kFloat: return sent.real();
    case Kind::kText: return std::string{ndr::without_padding(sent.text())};
    case Kind::kString: return std::string{sent.text().substr(0, sent.text().find('\0'))};
    default: return ndr::is_integral(wanted) ? Scalar{sent.integer()} : Scalar{};
  }
}

bool holds(std::string_view op, const Scalar& value, std::span<const Scalar> literals) {
  if (op == "<") return value < literals[0];
  if (op == ">=") return value >= literals[0];
  const bool is_listed = std::find(literals.begin(), literals.end(), value) != literals.end();
  return is_listed == (op == "==" || op == "in");
}

}  // namespace

Oracle::Question Oracle::question(unsigned depth) {
  if (depth == 0) return atom();
  Question whole{.op = std::array{"&&", "&&", "||", "!"}.at(below(4))};
  whole.operands.push_back(question(depth - 1));
  if (whole.op == "!") {
    whole.text = fmt::format("!({})", whole.operands[0].text);
  } else {
    whole.operands.push_back(question(below(depth)));
    whole.text =
        fmt::format("({} {} {})", whole.operands[0].text, whole.op, whole.operands[1].text);
  }
  return whole;
}

Oracle::Question Oracle::atom() {
  Question atom;
  const ndr::Type* type = descend(channel_.root(), atom, 0);
  atom.op = std::array{"==", "==", "!=", "<", ">=", "in", "not in", "has"}.at(below(8));
  const bool is_list = atom.op.ends_with("in");
  std::vector<std::string> spellings;
  for (int tries = 0; tries < 4 && type != nullptr && (is_list || spellings.empty()); ++tries) {
    const Scalar value =
        read(samples_[below(samples_.size())], channel_.root(), atom.path).value_or(Scalar{});
    if (spell(value).empty()) continue;
    spellings.push_back(spell(value));
    atom.literals.push_back(value);
  }
  if (spellings.empty()) atom.op = "has";
  atom.text = atom.op == "has"
                  ? fmt::format("has({})", atom.text)
                  : fmt::format("{} {} ({})", atom.text, atom.op, fmt::join(spellings, ", "));
  return atom;
}

const ndr::Type* Oracle::descend(const ndr::Type& type, Question& question, std::size_t indices) {
  if (!question.path.empty() && below(12) == 0) return &type;
  if (type.kind == Kind::kArray || type.kind == Kind::kSequence) {
    if (indices == schemas::kMaxIndices) return &type;
    const std::size_t index = below(type.count != 0 ? type.count : 4);
    question.path.emplace_back(index);
    question.text += fmt::format("[{}]", index);
    return descend(channel_.type(type.element), question, indices + 1);
  }
  if (type.members.empty()) return &type;
  const ndr::Member& member = type.members[below(type.members.size())];
  question.text += (question.path.empty() ? "" : ".") + member.name;
  question.path.emplace_back(member.name);
  const ndr::Type& own = channel_.type(member.type);
  for (const ndr::Member& other : type.members) {
    if (other.name != member.name || other.type == member.type) continue;
    const bool is_sized = ndr::is_integer(own) || own.kind == Kind::kText;
    if (!is_sized || channel_.type(other.type).kind != own.kind) return nullptr;
  }
  return descend(own, question, indices);
}

std::optional<Scalar> Oracle::read(const ndr::Value& sent, const ndr::Type& wanted,
                                   std::span<const Step> path) const {
  if (path.empty()) return scalar_of(sent, wanted);
  if (const auto* index = std::get_if<std::size_t>(&path.front())) {
    if (*index >= sent.length()) return std::nullopt;
    return read(sent.element(*index), channel_.type(wanted.element), path.subspan(1));
  }
  for (const ndr::Member& member : wanted.members) {
    if (member.name != std::get<std::string>(path.front())) continue;
    if (member.branch) {
      const ndr::Value on = sent.find(wanted.members[member.branch->discriminator].name).value();
      if (!ndr::chooses(*member.branch, static_cast<std::int64_t>(on.integer()))) continue;
    }
    const std::optional<ndr::Value> part = sent.find(member.name);
    if (part) return read(*part, channel_.type(member.type), path.subspan(1));
  }
  return std::nullopt;
}

Truth Oracle::answer(const Question& question, const ndr::Value& event) const {
  if (!question.operands.empty()) {
    const Truth a = answer(question.operands.front(), event);
    if (question.op == "!") return a == Truth::kUnknown ? a : truth_of(a == Truth::kFalse);
    const Truth b = answer(question.operands.back(), event);
    return question.op == "&&" ? std::min(a, b) : std::max(a, b);
  }
  const std::optional<Scalar> value = read(event, channel_.root(), question.path);
  if (question.op == "has") return truth_of(value.has_value());
  if (!value || is_nan(*value)) return Truth::kUnknown;
  return truth_of(holds(question.op, *value, question.literals));
}

}  // namespace penstock::matcher

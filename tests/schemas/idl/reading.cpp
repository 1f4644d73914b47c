#include "tests/schemas/idl/reading.h"

#include "tests/support/must.h"

namespace penstock::idl {
namespace {

std::string sketch_of(const ndr::Format& format, const ndr::Type& type);

std::string sketch_of(const ndr::Format& format, const ndr::Type& owner,
                      const ndr::Member& member) {
  std::string text = fmt::format("{}@{}:{}", member.name, member.offset,
                                 sketch_of(format, format.type(member.type)));
  if (member.bit_count != 0) text += fmt::format(".{}+{}", member.bit_offset, member.bit_count);
  if (member.presence) text += fmt::format("?{}", *member.presence);
  if (!member.branch) return text;
  text += fmt::format("|{}{}", owner.members[member.branch->discriminator].name,
                      member.branch->is_default ? "!" : "");
  for (const std::int64_t label : member.branch->labels) text += fmt::format("={}", label);
  return text;
}

std::string members_of(const ndr::Format& format, const ndr::Type& type) {
  std::string text;
  for (const ndr::Member& member : type.members) text += sketch_of(format, type, member) + " ";
  return fmt::format("{}={}", text, type.size);
}

std::string sketch_of(const ndr::Format& format, const ndr::Type& type) {
  const auto element = [&] { return sketch_of(format, format.type(type.element)); };
  switch (type.kind) {
    case ndr::Kind::kString: return fmt::format("string<{}>", type.count);
    case ndr::Kind::kArray: return fmt::format("[{}]{}", type.count, element());
    case ndr::Kind::kSequence:
      return fmt::format("<{},{:+}:{}>{}", type.count, type.length_offset, type.length_size,
                         element());
    case ndr::Kind::kStruct: return "{" + members_of(format, type) + "}";
    default:
      return fmt::format("{}{}{}", "biufet"[static_cast<int>(type.kind)], type.size,
                         type.decimals != 0 ? fmt::format("d{}", type.decimals) : "");
  }
}

}  // namespace

Result<Declaration> declare_t(std::string_view text) {
  TRY_ASSIGN(const Document document, Document::parse(text, "t.idl"));
  return document.declare("T");
}

std::string refusal_of(std::string_view text) {
  const Result<Declaration> declaration = declare_t(text);
  if (declaration) return "no error";
  return declaration.error().message.substr(0, declaration.error().message.find('\n'));
}

std::string sketch(const ndr::Format& format) { return members_of(format, format.root()); }

std::string sketch(std::string_view text) { return sketch(*must(declare_t(text)).format); }

}  // namespace penstock::idl

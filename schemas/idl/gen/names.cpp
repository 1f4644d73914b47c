#include "schemas/idl/gen/names.h"

#include <limits>

namespace penstock::idl {
namespace {

constexpr std::string_view kTaken =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " restrict return short signed sizeof static static_assert static_cast struct switch template"
    " this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned"
    " using virtual void volatile wchar_t while xor xor_eq"
    // What the standard headers and ours define.
    " int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t size_t ptrdiff_t offsetof"
    " std penstock main errno stdin stdout stderr linux unix i386 NULL EOF BUFSIZ TRUE FALSE"
    " BIG_ENDIAN LITTLE_ENDIAN BYTE_ORDER INFINITY NAN DOMAIN OVERFLOW UNDERFLOW"
    " INT8_MIN INT16_MIN INT32_MIN INT64_MIN INT8_MAX INT16_MAX INT32_MAX INT64_MAX UINT8_MAX"
    " UINT16_MAX UINT32_MAX UINT64_MAX SIZE_MAX INT_MIN INT_MAX UINT_MAX LONG_MIN LONG_MAX CHAR_MIN"
    " CHAR_MAX PATH_MAX NAME_MAX RAND_MAX EXIT_SUCCESS EXIT_FAILURE SEEK_SET SEEK_CUR SEEK_END"
    " EACCES EAGAIN EBUSY EEXIST EINTR EINVAL EIO ENOENT ENOMEM EPERM ERANGE ETIMEDOUT ";

// The C library's functions and types that a module or a type might well be called.
constexpr std::string_view kTakenAtTop =
    " FILE abort abs accept access alarm bind clock close connect div exit exp floor free index"
    " link listen log open pause pipe poll raise rand random read remove rename round select send"
    " signal sleep socket stat sync system time timespec timeval timezone tm wait write ";

bool is_listed(std::string_view list, std::string_view stem) {
  return list.find(fmt::format(" {} ", stem)) != std::string_view::npos;
}

/// `class_` moves on too, to make room for `class`.
std::string_view stem_of(std::string_view name) {
  return name.substr(0, name.find_last_not_of('_') + 1);
}

/// For a name that is outside all namespaces.
std::string escaped_at_top(std::string_view name) {
  return is_listed(kTakenAtTop, stem_of(name)) ? fmt::format("{}_", name) : escaped(name);
}

std::string replaced_colons(std::string_view scoped, std::string_view joint, bool escapes) {
  std::string result;
  while (true) {
    const std::size_t colons = scoped.find("::");
    const std::string_view part = scoped.substr(0, colons);
    const auto escape = result.empty() ? escaped_at_top : escaped;
    result += escapes ? escape(part) : std::string{part};
    if (colons == std::string_view::npos) return result;
    result += joint;
    scoped.remove_prefix(colons + 2);
  }
}

}  // namespace

std::string escaped(std::string_view name) {
  const std::string_view stem = stem_of(name);
  const bool is_taken =
      is_listed(kTaken, stem) || stem.starts_with("penstock_") || stem.starts_with("PENSTOCK_");
  return fmt::format("{}{}", name, is_taken ? "_" : "");
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char letter : text) {
    // Two question marks could start a trigraph.
    if (letter == '"' || letter == '\\' || letter == '?') literal += '\\';
    if (letter >= ' ' && letter <= '~') {
      literal += static_cast<char>(letter);
    } else {
      literal += fmt::format("\\{:03o}", letter);
    }
  }
  return literal + '"';
}

std::string integer_literal(Int128 value) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (value == Limits::min()) return "INT64_MIN";
  return fmt::format("{}{}", value, value > Limits::max() ? "u" : "");
}

Names::Names(const Tree& tree, Language language) : language_{language} {
  for (const Definition& definition : tree.definitions) types_.insert(definition.name);
}

std::size_t Names::split(std::string_view scoped) const {
  std::size_t begin = 0;
  while (!is_c()) {
    const std::size_t colons = scoped.find("::", begin);
    if (colons == std::string_view::npos || types_.contains(scoped.substr(0, colons))) break;
    begin = colons + 2;
  }
  return begin;
}

std::string Names::namespace_of(std::string_view scoped) const {
  const std::size_t begin = split(scoped);
  return begin == 0 ? "" : replaced_colons(scoped.substr(0, begin - 2), "::", true);
}

std::string Names::local(std::string_view scoped) const {
  const std::size_t begin = split(scoped);
  const std::string name = replaced_colons(scoped.substr(begin), "_", false);
  return begin == 0 ? escaped_at_top(name) : escaped(name);
}

std::string Names::full(std::string_view scoped) const {
  if (is_c()) return local(scoped);
  const std::string space = namespace_of(scoped);
  return fmt::format("{}{}::{}", space.empty() ? "" : "::", space, local(scoped));
}

Result<std::string> Names::claim(std::string_view scoped, std::string_view suffix, Place place) {
  const std::string name = local(scoped).append(suffix);
  if (claimed_.insert(full(scoped).append(suffix)).second) return name;
  return place.mistake(
      fmt::format("this needs the name '{}' in {}, but that is taken", name, is_c() ? "C" : "C++"));
}

}  // namespace penstock::idl

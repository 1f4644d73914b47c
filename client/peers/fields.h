#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <variant>
#include <vector>

#include "client/peers/handler.h"

/// Peers' messages as bytes. The writer and the reader take the same calls, so each message lists
/// its fields once, in a `fields_of(message, field)` beside it.
namespace penstock::client {

static_assert(std::endian::native == std::endian::little, "integers travel as they lie");

/// Any bytes of its size are one, and it has no padding.
template <typename T>
concept Plain = std::has_unique_object_representations_v<T> && !std::same_as<T, bool>;

struct FieldWriter {
  std::vector<std::byte>& to;

  void operator()(const Plain auto& value) { rest(bytes_in(value)); }
  void operator()(bool flag) { (*this)(static_cast<std::uint8_t>(flag)); }
  void operator()(const std::string& text) {
    count(text, 0);
    rest(bytes_of(text));
  }
  void count(const auto& list, std::size_t /*most*/) {
    (*this)(static_cast<std::uint32_t>(list.size()));
  }
  void rest(Bytes bytes) { to.insert(to.end(), bytes.begin(), bytes.end()); }
};

struct FieldReader {
  Bytes left;
  bool is_good = true;

  void operator()(Plain auto& value) {
    std::ranges::copy(take(sizeof value), reinterpret_cast<std::byte*>(&value));
  }
  void operator()(bool& flag) {
    std::uint8_t byte = 0;
    (*this)(byte);
    flag = byte != 0;
  }
  void operator()(std::string& text) {
    count(text, left.size());
    text = text_of(take(text.size()));
  }
  void count(auto& list, std::size_t most) {
    std::uint32_t size = 0;
    (*this)(size);
    is_good = is_good && size <= most;
    list.resize(is_good ? size : 0);
  }
  void rest(Bytes& bytes) { bytes = take(left.size()); }

  Bytes take(std::size_t size) {
    is_good = is_good && size <= left.size();
    return is_good ? std::exchange(left, left.subspan(size)).first(size) : Bytes{};
  }
};

/// Replaces what `to` holds. A message's kind is its place in the variant.
template <typename... Kinds>
void write_fields(std::variant<Kinds...>& message, std::vector<std::byte>& to) {
  to.clear();
  FieldWriter field{to};
  field(static_cast<std::uint8_t>(kFirstKind + message.index()));
  std::visit([&](auto& each) { fields_of(each, field); }, message);
}

template <typename... Kinds>
Result<> read_fields(Bytes bytes, std::variant<Kinds...>& message) {
  static const std::array<std::variant<Kinds...>, sizeof...(Kinds)> kBlanks{Kinds{}...};
  FieldReader field{bytes};
  std::uint8_t kind = 0;
  field(kind);
  const std::size_t index = kind - kFirstKind;
  if (index >= kBlanks.size()) return fail("it sent a message of the unknown kind {}", kind);
  message = kBlanks[index];
  std::visit([&](auto& each) { fields_of(each, field); }, message);
  if (!field.is_good) return fail("it sent a message that is cut short");
  return {};
}

}  // namespace penstock::client

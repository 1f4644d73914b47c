#include "matcher/language/key.h"

#include <xxhash.h>

#include <algorithm>

namespace penstock::matcher {

using schemas::Field;

Key key_of_text(std::string_view text) {
  Letters padded{};
  std::ranges::copy(bytes_of(text.substr(0, sizeof(Key))), padded.begin());
  return load_big<Key>(padded.data());
}

std::string_view text_of_key(Key key, Letters& room) {
  store_big(room.data(), key);
  return schemas::without_padding(text_of(room));
}

Key fingerprint_of(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

std::optional<std::string_view> read_text(const Field& field, const schemas::Path& path,
                                          const schemas::Event& event) {
  const std::optional<std::string_view> text = event.text(path);
  if (!text) return text;
  const bool is_string = field.kind == Field::Kind::kString;
  return is_string ? text->substr(0, text->find('\0')) : schemas::without_padding(*text);
}

std::optional<Key> read_key(const Field& field, const schemas::Path& path,
                            const schemas::Event& event) {
  switch (field.is_mixed ? Field::Kind::kStruct : field.kind) {
    case Field::Kind::kArray:
    case Field::Kind::kSequence:
    case Field::Kind::kStruct: return event.has(path) ? std::optional<Key>{0} : std::nullopt;
    case Field::Kind::kFloat:
      if (const auto value = event.real(path)) return key_of_real(*value);
      break;
    case Field::Kind::kText:
    case Field::Kind::kString:
      if (const auto text = read_text(field, path, event)) {
        return holds_words(field) ? fingerprint_of(*text) : key_of_text(*text);
      }
      break;
    default:
      if (const auto value = event.integer(path)) return key_of_integer(field, *value);
  }
  return std::nullopt;
}

}  // namespace penstock::matcher

#pragma once

#include <algorithm>
#include <concepts>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "base/diagnostic.h"
#include "plant/coding/codec.h"
#include "plant/plant.h"
#include "plant/users.h"

/// How `codec.h` works, for the few files that give it records. Each record has a `keys_of` in this
/// namespace, which lists its keys once for both directions.
namespace penstock::plant {
namespace coding {

enum Presence { kRequired, kOptional };

/// Makes a key optional, and leaves it out where it has this value.
template <typename T>
struct Usually {
  const T& value;
};

template <typename T>
Usually(const T&) -> Usually<T>;

/// A `Record` that is being read, or a const one that is being written.
template <typename T, typename Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

/// Written as null when it is absent.
template <typename T>
concept Nullable = std::same_as<T, std::optional<typename T::value_type>>;

using Texts = std::map<std::string, std::string>;

// Values that are written as the words that a user would type.

inline std::string words_for(Duration duration) { return format_duration(duration); }
inline std::string words_for(const std::string& text) { return text; }
auto words_for(const auto& value) -> decltype(to_string(value)) { return to_string(value); }

template <typename T>
concept Worded = requires(const T& value) {
  words_for(value);
};

template <Worded T>
Result<T> parse(const std::string& text) {
  if constexpr (std::same_as<T, Duration>) return parse_duration(text);
  if constexpr (std::same_as<T, Endpoint>) return parse_endpoint(text);
  if constexpr (std::same_as<T, Ipv4>) return parse_ipv4(text);
  if constexpr (std::same_as<T, Subnet>) return parse_subnet(text);
  if constexpr (std::same_as<T, Role>) return parse_role(text);
  if constexpr (std::same_as<T, Publishers>) return parse_publishers(text);
  if constexpr (std::same_as<T, Framing>) return parse_framing(text);
  if constexpr (std::same_as<T, OnGap>) return parse_on_gap(text);
  if constexpr (std::same_as<T, OnFull>) return parse_on_full(text);
  if constexpr (std::same_as<T, Placement>) return parse_placement(text);
  if constexpr (std::same_as<T, Routing>) return parse_routing(text);
  if constexpr (std::same_as<T, Mode>) return parse_mode(text);
  if constexpr (std::same_as<T, std::string>) return text;
}

template <typename T>
Result<T> decode_scalar(const Json& json) {
  if constexpr (Worded<T>) {
    if (json.is_string()) return parse<T>(json.get_ref<const std::string&>());
    return fail("expected a string, found {}", json.type_name());
  } else if constexpr (std::same_as<T, bool>) {
    if (json.is_boolean()) return json.get<bool>();
    return fail("expected true or false, found {}", json.type_name());
  } else {
    constexpr T kMost = std::numeric_limits<T>::max();
    if (json.is_number_unsigned() && json.get<std::uint64_t>() <= kMost) return json.get<T>();
    return fail("expected a whole number from 0 to {}", kMost);
  }
}

template <typename List>
Result<List> decode_list(const Json& json) {
  if (!json.is_array()) return fail("expected an array, found {}", json.type_name());
  List list(json.size());
  for (std::size_t i = 0; i < list.size(); ++i) {
    TRY_ASSIGN(list[i], decode<typename List::value_type>(json[i]));
  }
  return list;
}

inline Result<Texts> decode_texts(const Json& json) {
  if (!json.is_object()) return fail("expected an object, found {}", json.type_name());
  Texts texts;
  for (const auto& item : json.items()) {
    if (!item.value().is_string()) {
      return fail("{}: expected a string, found {}", item.key(), item.value().type_name());
    }
    texts[item.key()] = item.value();
  }
  return texts;
}

/// Fills a record's members from an object, and remembers the first mistake.
class RecordReader {
 public:
  explicit RecordReader(const Json& object) : object_{object} {}

  template <typename T>
  void operator()(std::string_view key, T& member, Presence presence = kRequired) {
    known_.push_back(key);
    if (!outcome_) return;
    const auto found = object_.find(key);
    if (found == object_.end()) {
      if (presence == kRequired) outcome_ = fail("the key '{}' is missing", key);
    } else if (Result<T> value = decode<T>(*found)) {
      member = std::move(*value);
    } else {
      outcome_ = fail("{}: {}", key, value.error().message);
    }
  }

  template <typename T>
  void operator()(std::string_view key, T& member, Usually<T> /*usual*/) {
    (*this)(key, member, kOptional);
  }

  /// An unknown key comes first, since a misspelling also explains a missing one.
  [[nodiscard]] Result<> finish() const {
    for (const auto& item : object_.items()) {
      if (std::ranges::find(known_, item.key()) != known_.end()) continue;
      return fail("unknown key '{}'{}", item.key(), did_you_mean(item.key(), known_));
    }
    return outcome_;
  }

 private:
  const Json& object_;
  std::vector<std::string_view> known_;
  Result<> outcome_;
};

struct RecordWriter {
  template <typename T>
  void operator()(const char* key, const T& member, Presence /*presence*/ = kRequired) {
    object[key] = encode(member);
  }

  template <typename T>
  void operator()(const char* key, const T& member, Usually<T> usual) {
    if (member != usual.value) (*this)(key, member);
  }

  Json object;
};

template <typename Record>
Result<Record> decode_record(const Json& json) {
  if (!json.is_object()) return fail("expected an object, found {}", json.type_name());
  Record record;
  RecordReader reader{json};
  keys_of(record, reader);
  TRY(reader.finish());
  return record;
}

/// What is of the wrong type stays, for `decode` to refuse.
template <typename T>
Json known_part(const Json& json) {
  if constexpr (Worded<T> || std::integral<T> || std::same_as<T, Texts>) {
    return json;
  } else if constexpr (Nullable<T>) {
    return known_part<typename T::value_type>(json);
  } else if constexpr (std::ranges::range<T>) {
    if (!json.is_array()) return json;
    Json list = Json::array();
    for (const Json& item : json) list.push_back(known_part<typename T::value_type>(item));
    return list;
  } else {
    if (!json.is_object()) return json;
    Json known = Json::object();
    auto keep = [&]<typename Member>(const char* key, Member& /*member*/, auto... /*presence*/) {
      if (json.contains(key)) known[key] = known_part<Member>(json.at(key));
    };
    T record;
    keys_of(record, keep);
    return known;
  }
}

}  // namespace coding

template <typename T>
Json encode(const T& value) {
  using namespace coding;
  if constexpr (Worded<T>) {
    return words_for(value);
  } else if constexpr (std::integral<T> || std::same_as<T, Texts>) {
    return value;
  } else if constexpr (Nullable<T>) {
    return value ? encode(*value) : Json();
  } else if constexpr (std::ranges::range<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(encode(item));
    return list;
  } else {
    RecordWriter writer;
    keys_of(value, writer);
    return std::move(writer.object);
  }
}

template <typename T>
Result<T> decode(const Json& json) {
  using namespace coding;
  if constexpr (Worded<T> || std::integral<T>) {
    return decode_scalar<T>(json);
  } else if constexpr (Nullable<T>) {
    if (json.is_null()) return T{};
    return decode<typename T::value_type>(json);
  } else if constexpr (std::same_as<T, Texts>) {
    return decode_texts(json);
  } else if constexpr (std::ranges::range<T>) {
    return decode_list<T>(json);
  } else {
    return decode_record<T>(json);
  }
}

template <typename T>
Result<T> decode_known(const Json& json) {
  return decode<T>(coding::known_part<T>(json));
}

template <typename T>
std::string serialize(const T& value) {
  return json_text(encode(value));
}

template <typename T>
Result<T> deserialize(std::string_view text) {
  return parse_json(text).and_then(decode<T>);
}

#define PENSTOCK_CODEC(Record)                   \
  template Json encode(const Record&);           \
  template Result<Record> decode(const Json&);   \
  template std::string serialize(const Record&); \
  template Result<Record> deserialize(std::string_view)

}  // namespace penstock::plant

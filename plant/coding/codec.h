#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "plant/coding/json.h"

/// The JSON form of the records of `plant.h` and of `Report`, which the API, the
/// registry and the data plane's socket share. Each of those carries the version.
namespace penstock::plant {

template <typename T>
Json encode(const T& value);

/// Refuses unknown keys and values of the wrong type, naming the key. Options left out keep their
/// defaults.
template <typename T>
Result<T> decode(const Json& json);

/// For a client, whose appliance may be of a later release: passes over unknown keys.
template <typename T>
Result<T> decode_known(const Json& json);

/// `encode` and `decode` as text, for callers that have no other use for JSON.
template <typename T>
std::string serialize(const T& value);

template <typename T>
Result<T> deserialize(std::string_view text);

}  // namespace penstock::plant

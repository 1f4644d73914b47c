#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "schemas/event.h"

/// Made-up events and packets, held in strings so that failures print them.
namespace penstock::support {

struct FieldValue {
  std::string_view name;
  std::variant<std::int64_t, std::string_view> value;  ///< a decimal is given in its last places
};

const schemas::Schema& itch();

/// An event whose other fields are zero or blank.
std::string encode(const schemas::Schema& schema, char type,
                   std::initializer_list<FieldValue> fields);
void set_field(const schemas::Schema& schema, std::string& event, const FieldValue& field);

/// ITCH adds for AAPL whose `order_ref` and `shares` run from `first` to `last`.
std::vector<std::string> adds(std::int64_t first, std::int64_t last);

std::string mold(std::uint64_t first, std::span<const std::string> events,
                 std::string_view session = "SESSION001");
/// A packet of TOPS 1.6 on channel 1, with a stream offset of 0.
std::string iex(std::uint64_t first, std::span<const std::string> events,
                std::uint32_t session = 7);
std::string mold_end(std::uint64_t next, std::string_view session = "SESSION001");

}  // namespace penstock::support

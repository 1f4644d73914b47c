#pragma once

#include <string>
#include <vector>

#include "plant/json.h"

namespace penstock::penctl {

using plant::Json;
using Row = std::vector<std::string>;

/// Aligned columns on standard output. Cells may hold any bytes.
void print_table(const std::vector<Row>& rows);

/// A row for each object of `items`, under a heading made of `keys`.
void print_listing(const Json& items, const std::vector<std::string>& keys);

/// A row for each of the `keys` that `item` has.
void print_details(const Json& item, const std::vector<std::string>& keys);

/// One line on standard output.
void print_json(const Json& json);

/// The `warnings` of an API's reply, if it has any, on standard error.
void print_warnings(const Json& reply);

/// A value as a table shows it: text without quotes, lists with commas, and `-` for nothing.
std::string cell_of(const Json& value);

}  // namespace penstock::penctl

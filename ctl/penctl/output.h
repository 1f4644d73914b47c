#pragma once

#include <string>
#include <vector>

#include "plant/coding/json.h"

namespace penstock::penctl {

using plant::Json;
using Row = std::vector<std::string>;

/// Aligned columns on standard output. Cells may hold any bytes.
void print_table(const std::vector<Row>& rows);

/// A row for each object of `items`, under a heading made of `keys`.
void print_listing(const Json& items, const std::vector<std::string>& keys);

/// The same for items that come in pages, or else one JSON array of them all. A later page may
/// widen the columns.
class Listing {
 public:
  Listing(std::vector<std::string> keys, bool as_json)
      : keys_{std::move(keys)}, as_json_{as_json} {}

  void print(const Json& items);
  void finish();

 private:
  std::vector<std::string> keys_;
  bool as_json_;
  bool has_begun_ = false;
  std::vector<std::size_t> widths_;
};

/// Adds a row for the value, or one for each value inside an object.
void add_detail(std::vector<Row>& rows, const std::string& name, const Json& value);

/// A row for each of the `keys` that `item` has.
void print_details(const Json& item, const std::vector<std::string>& keys);

/// One line on standard output.
void print_json(const Json& json);

/// The `warnings` of an API's reply, if it has any, on standard error.
void print_warnings(const Json& reply);

/// A value as a table shows it: text without quotes, lists with commas, and `-` for nothing.
std::string cell_of(const Json& value);

}  // namespace penstock::penctl

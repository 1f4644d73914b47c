#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

/// CSV as people and spreadsheets save it.
namespace penstock::penctl::csv {

inline constexpr std::size_t kMaxFileSize = std::size_t{256} << 20;

struct Column {
  std::string_view name;  ///< in lower case, with `-` between words
  bool is_required = false;
};

/// Gets a row's first line, and a cell for each column that was asked for. Its error is put after
/// the file's name and the line.
using RowReader = std::function<Result<>(std::size_t line, std::span<const std::string> cells)>;

/// The header is the first line that names all the required columns, in any letter case, and it
/// shows whether commas, semicolons or tabs part the cells. Other columns are left out, with a
/// note. Rows that are empty or start with `#` are skipped. `-` is standard input.
Result<> read(const std::string& path, std::span<const Column> columns, const RowReader& take);

/// With its line's end. Cells are quoted where they need it.
std::string row_of(std::span<const std::string> cells);

/// Whether a spreadsheet would run the cell as a formula.
bool looks_like_formula(std::string_view cell);

}  // namespace penstock::penctl::csv

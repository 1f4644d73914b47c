#include "ctl/penctl/csv/table.h"

#include <csv.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <vector>

#include "base/diagnostic.h"
#include "base/encoding.h"
#include "base/file_descriptor.h"
#include "ctl/penctl/notice.h"
#include "plant/coding/lines.h"

namespace penstock::penctl::csv {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t kMaxLinesAboveHeader = 100;
constexpr std::size_t kMaxCells = 16'384;
constexpr std::size_t kIgnored = SIZE_MAX;

Result<std::string> read_whole(const std::string& path) {
  const FileDescriptor file{path == "-" ? dup(STDIN_FILENO)
                                        : open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file) return fail("cannot open {}: {}", path, errno_text());
  std::string bytes;
  std::array<char, 1 << 16> piece;
  while (const ssize_t size = ::read(file.get(), piece.data(), piece.size())) {
    if (size < 0) return fail("cannot read {}: {}", path, errno_text());
    if (bytes.append(piece.data(), size).size() > kMaxFileSize)
      return fail("{} is over the limit of {} MiB", path, kMaxFileSize >> 20);
  }
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    return fail("{} is a workbook or an archive; save the sheet as CSV", path);
  }
  return to_plain_utf8(bytes, path);
}

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = SIZE_MAX; std::exchange(before, text.size()) != text.size();) {
    for (const std::string_view blank : {" ", "\t", "\n", "\xC2\xA0", "\xEF\xBB\xBF"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

/// Cuts lines into cells. A quote inside a cell that does not start with one is just a quote.
class Splitter {
 public:
  explicit Splitter(char delimiter) {
    csv_init(&parser_, CSV_REPALL_NL);
    csv_set_delim(&parser_, delimiter);
  }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  /// Returns false if the row goes on in the next line.
  bool add(std::string_view line) {
    if (std::exchange(is_whole_, false)) cells_.clear();
    for (const std::string_view part : {line, std::string_view{"\n"}})
      csv_parse(&parser_, part.data(), part.size(), end_cell, end_row, this);
    return is_whole_;
  }

  Cells& cells() { return cells_; }

 private:
  static void end_cell(void* text, std::size_t size, void* self) {
    Cells& cells = static_cast<Splitter*>(self)->cells_;
    if (cells.size() <= kMaxCells)
      cells.emplace_back(trimmed({static_cast<const char*>(text), size}));
  }
  static void end_row(int /*ending*/, void* self) {
    static_cast<Splitter*>(self)->is_whole_ = true;
  }

  csv_parser parser_{};
  Cells cells_;
  bool is_whole_ = false;
};

/// `On Gap`, `on_gap` and `--on-gap` are all `on-gap`.
std::string as_column_name(std::string heading) {
  for (char& letter : heading) {
    letter = letter == ' ' || letter == '_'
                 ? '-'
                 : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return heading.erase(0, heading.find_first_not_of("-#"));
}

struct Header {
  char delimiter = ',';
  Cells names;
  std::size_t line = 0;
  std::vector<std::string_view> missing;  ///< of the required columns
};

Header as_header(std::string_view text, char delimiter, std::size_t line,
                 std::span<const Column> columns) {
  Splitter splitter{delimiter};
  splitter.add(text);
  Header header{delimiter, std::move(splitter.cells()), line};
  std::ranges::transform(header.names, header.names.begin(), as_column_name);
  for (const auto& [name, is_required] : columns) {
    if (is_required && std::ranges::count(header.names, name) == 0) header.missing.push_back(name);
  }
  return header;
}

/// Leaves in `text` what follows the header.
Result<Header> take_header(std::string_view& text, std::span<const Column> columns) {
  const Header none = as_header("", ',', 0, columns);
  Header best = none;
  for (std::size_t line = 1; line <= kMaxLinesAboveHeader && !text.empty() && !best.missing.empty();
       ++line) {
    const std::string_view candidate = plant::take_line(text);
    for (const char delimiter : {',', ';', '\t', '|'}) {
      Header header = as_header(candidate, delimiter, line, columns);
      if (header.missing.size() < best.missing.size()) best = std::move(header);
    }
  }
  if (best.missing.empty()) return best;
  if (best.line == 0)
    return fail("there is no header; the first line must name the columns {}",
                fmt::join(none.missing, ", "));
  return fail("line {}: the header lacks the column '{}'", best.line, best.missing.front());
}

/// For each of the header's cells, the position of its column.
Result<std::vector<std::size_t>> match_columns(const Header& header,
                                               std::span<const Column> columns) {
  std::vector<std::string_view> absent;
  for (const Column& column : columns) {
    if (std::ranges::count(header.names, column.name) == 0) absent.push_back(column.name);
  }
  std::vector<std::size_t> positions;
  for (const std::string& name : header.names) {
    const std::size_t position = std::ranges::find(columns, name, &Column::name) - columns.begin();
    const bool is_known = position < columns.size();
    if (is_known && std::ranges::count(positions, position) != 0)
      return fail("line {}: the column '{}' is there twice", header.line, name);
    positions.push_back(is_known ? position : kIgnored);
    if (is_known || name.empty()) continue;
    if (const std::string guess = did_you_mean(name, absent); !guess.empty()) {
      return fail("line {}: there is no column '{}'{}", header.line, name, guess);
    }
    notify(fmt::format("note: the column '{:.40}' is not used", name));
  }
  return positions;
}

std::string advice_on_quotes(const Header& header) {
  return fmt::format("a cell with a '{}' in it goes in quotes, and its own quotes are doubled",
                     header.delimiter);
}

Result<> arrange(Cells& row, const Header& header, std::span<const std::size_t> positions,
                 std::span<const Column> columns, Cells& arranged) {
  for (std::string& cell : arranged) cell.clear();
  for (std::size_t i = 0; i < std::max(row.size(), positions.size()); ++i) {
    const std::size_t position = i < positions.size() ? positions[i] : kIgnored;
    if (i >= row.size()) {
      if (position != kIgnored && columns[position].is_required)
        return fail("the row ends before its '{}'", columns[position].name);
    } else if (position != kIgnored) {
      arranged[position] = std::move(row[i]);
    } else if (!row[i].empty() && (i >= positions.size() || header.names[i].empty())) {
      return fail("cell {} has no heading; {}", i + 1, advice_on_quotes(header));
    }
  }
  return {};
}

Result<> read_rows(std::string_view text, std::span<const Column> columns, const RowReader& take) {
  TRY_ASSIGN(const Header header, take_header(text, columns));
  TRY_ASSIGN(const std::vector<std::size_t> positions, match_columns(header, columns));
  Splitter splitter{header.delimiter};
  Cells arranged(columns.size());
  for (std::size_t line = header.line + 1; !text.empty(); ++line) {
    const std::size_t first = line;
    for (; !splitter.add(plant::take_line(text)); ++line) {
      if (!text.empty()) continue;
      return fail("line {}: a quote is never closed; {}", first, advice_on_quotes(header));
    }
    Cells& row = splitter.cells();
    if (std::ranges::all_of(row, &std::string::empty) || row.front().starts_with('#')) continue;
    const Result<> taken = arrange(row, header, positions, columns, arranged).and_then([&] {
      return take(first, arranged);
    });
    if (!taken) return fail("line {}: {}", first, taken.error().message);
  }
  return {};
}

}  // namespace

Result<> read(const std::string& path, std::span<const Column> columns, const RowReader& take) {
  TRY_ASSIGN(const std::string text, read_whole(path));
  const Result<> outcome = read_rows(text, columns, take);
  if (!outcome) return fail("{}: {}", path, outcome.error().message);
  return {};
}

std::string row_of(std::span<const std::string> cells) {
  std::string row;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) row += ',';
    if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) {
      row += cell;
      continue;
    }
    const std::size_t at = row.size();
    row.resize(at + csv_write(nullptr, 0, cell.data(), cell.size()));
    csv_write(&row[at], row.size() - at, cell.data(), cell.size());
  }
  return row + '\n';
}

bool looks_like_formula(std::string_view cell) { return trimmed(cell).find_first_of("=+-@") == 0; }

}  // namespace penstock::penctl::csv

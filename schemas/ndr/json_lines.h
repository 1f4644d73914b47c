#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "schemas/ndr/draft.h"
#include "schemas/ndr/format.h"
#include "schemas/ndr/json/line_splitter.h"

namespace penstock::ndr {

/// Makes events of a text with one JSON object on each line, as it arrives. Does no input itself.
class JsonLines {
 public:
  JsonLines(FormatPtr format, Conventions conventions)
      : format_{std::move(format)}, conventions_{std::move(conventions)} {}

  /// Whether a file that starts with these bytes is meant to be JSON, or holds only blank lines.
  static bool recognises(Bytes start);

  /// Pieces may break anywhere. Take all their events before feeding more, to keep memory bounded.
  void feed(Bytes piece) { lines_.feed(text_of(piece)); }
  /// No more will come.
  void finish() { lines_.finish(); }

  /// The next event, valid until the next call. Nothing if no whole line is at hand. An error
  /// starts with the line's number and the field, and ends the reading.
  Result<std::optional<Bytes>> next();

  /// The number of the latest line.
  [[nodiscard]] std::uint64_t line() const { return lines_.number(); }

  /// After an error: where the line starts, if all that is wrong is that the text ends inside it.
  [[nodiscard]] std::optional<std::uint64_t> cut_at() const { return cut_at_; }

 private:
  Result<std::optional<Bytes>> read();

  FormatPtr format_;
  Conventions conventions_;
  LineSplitter lines_;
  Draft draft_;
  std::vector<std::byte> event_;
  std::optional<std::uint64_t> cut_at_;
};

}  // namespace penstock::ndr

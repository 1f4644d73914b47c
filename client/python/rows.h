#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "schemas/ndr/format.h"

namespace penstock::python {

/// Makes rows of a NumPy array from events whose format starts with a row's own layout.
class RowWriter {
 public:
  /// A member of the event's struct, and the offset and size of the room for its text in a row.
  /// NumPy has no strings by reference, and pads with NULs alone.
  using Text = std::tuple<std::size_t, std::size_t, std::size_t>;

  RowWriter(ndr::FormatPtr format, std::size_t row_size, std::vector<Text> texts)
      : format_{std::move(format)}, row_size_{row_size}, texts_{std::move(texts)} {}

  [[nodiscard]] std::size_t row_size() const { return row_size_; }

  /// Refuses text that is too long for its room, naming the field.
  Result<> write(Bytes event, MutableBytes row) const;

 private:
  ndr::FormatPtr format_;
  std::size_t row_size_;
  std::vector<Text> texts_;
};

}  // namespace penstock::python

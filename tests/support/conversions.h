#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "schemas/ndr/converter.h"
#include "schemas/ndr/encoder.h"

namespace penstock::ndr::shapes {

/// Converts events in every way that there is, and compares each result with the event itself by
/// walking both as `Value`s.
class ConversionOracle {
 public:
  /// Throws if the formats do not fit.
  ConversionOracle(FormatPtr from, FormatPtr to);

  /// What went wrong, or nothing. The event may be bad, and must be far from any limit on size.
  std::string fault_with(Bytes event);

  /// How many events have had a result.
  [[nodiscard]] std::size_t converted() const { return converted_; }

 private:
  struct Way {
    Converter::Output output;
    Converter compiled;
    Converter interpreted;
  };

  std::string fault_with(Way& way, Bytes event, bool is_good);
  /// Makes an event of a result, which may have pointers.
  std::string as_event(Converter::Output output, Bytes result);

  FormatPtr from_;
  FormatPtr to_;
  std::vector<Way> ways_;
  std::optional<Encoder> encoder_;
  std::size_t converted_ = 0;
};

}  // namespace penstock::ndr::shapes

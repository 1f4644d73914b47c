#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "schemas/ndr/format.h"
#include "schemas/ndr/value.h"

namespace penstock::ndr {

/// Writes events of one format as lines of UTF-8 without control characters, whatever their bytes.
class Printer {
 public:
  enum class Style : std::uint8_t {
    kJson,   ///< one object, which `JsonLines` and `build` read back
    kWords,  ///< `name=value` for people, with times spelt out
  };

  /// A text field that the event lacks, and that is printed after its own.
  struct Addition {
    std::string_view name;
    std::string_view text;
  };

  Printer(FormatPtr format, Style style);

  /// Appends no newline. The event must have passed `check`, unless its format is flat: then it is
  /// printed as far as it goes.
  void append(std::string& out, Bytes event, Addition addition = {}) const;

 private:
  struct Field {
    const Member* member;
    std::string label;  ///< a separator, the name, and what comes before the value
    std::size_t end;    ///< of its bytes and its flag, in the struct
  };

  /// Neighbouring members that one look at a discriminator settles: those of no branch, of one
  /// default branch, or of any number of other branches.
  struct Run {
    const Branch* branch;  ///< the first member's
    std::vector<Field> fields;
    std::map<std::int64_t, std::vector<Field>> fields_by_label;  ///< instead, in the last case
  };

  [[nodiscard]] std::vector<Run> plan(const Type& type) const;
  [[nodiscard]] std::span<const Field> fields_of(const Run& run, const Value& record,
                                                 std::size_t size) const;

  void append_label(std::string& out, std::string_view name) const;
  void append_members(std::string& out, const Value& record, std::size_t size) const;
  void append_value(std::string& out, const Value& value) const;
  void append_elements(std::string& out, const Value& value) const;
  void append_text(std::string& out, std::string_view text) const;

  FormatPtr format_;
  Style style_;
  char separator_;
  std::vector<std::vector<Run>> plans_;  ///< by type
};

}  // namespace penstock::ndr

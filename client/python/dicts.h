#pragma once

#include <pybind11/pytypes.h>

#include <vector>

#include "base/result.h"
#include "schemas/ndr/draft.h"
#include "schemas/ndr/value.h"

/// Events as Python dicts. All of this needs the GIL.
namespace penstock::python {

/// The error names the field whose value no event can hold.
Result<ndr::Draft> draft_of(pybind11::handle event);

class DictReader {
 public:
  explicit DictReader(ndr::FormatPtr format);

  [[nodiscard]] pybind11::object read(Bytes event) const { return read({*format_, event}); }

 private:
  [[nodiscard]] pybind11::object read(const ndr::Value& value) const;
  [[nodiscard]] pybind11::object read_integer(const ndr::Value& value) const;
  [[nodiscard]] pybind11::object read_enum(const ndr::Value& value) const;
  [[nodiscard]] pybind11::object read_elements(const ndr::Value& value) const;
  [[nodiscard]] pybind11::object read_struct(const ndr::Value& value) const;
  [[nodiscard]] const std::vector<pybind11::str>& names_of(const ndr::Type& type) const;

  ndr::FormatPtr format_;
  /// Of each type's members or enumerators, so that an event makes no new strings for them.
  std::vector<std::vector<pybind11::str>> names_;
  pybind11::object decimal_;
};

}  // namespace penstock::python

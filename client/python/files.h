#pragma once

#include "client/python/calls.h"

namespace penstock::python {

void bind_files(py::module_& core);

}  // namespace penstock::python

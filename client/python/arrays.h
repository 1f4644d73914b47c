#pragma once

#include "client/python/calls.h"

namespace penstock::python {

void bind_arrays(py::module_& core);

}  // namespace penstock::python

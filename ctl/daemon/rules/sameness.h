#pragma once

#include "base/result.h"
#include "schemas/idl/idl.h"

namespace penstock::ctl {

/// Whether two declarations give events the same layout and meaning, their files' constants
/// aside. The error names the first field or annotation that differs.
Result<> check_same(const idl::Declaration& before, const idl::Declaration& after);

}  // namespace penstock::ctl

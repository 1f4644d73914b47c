#pragma once

#include "schemas/idl.h"
#include "schemas/schema.h"

namespace penstock::schemas {

/// Reads the annotations that relate events to each other (the lookup, the life cycle and each
/// branch's role) into a schema that has just been laid out from `type`.
Result<> add_meaning(Schema& schema, const idl::Type& type, idl::Source source);

}  // namespace penstock::schemas

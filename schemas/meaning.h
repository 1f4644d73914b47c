#pragma once

#include "schemas/idl/idl.h"
#include "schemas/schema.h"

namespace penstock::schemas {

/// Gives a schema that has its fields what relates events to each other: the keys, the message
/// types, the lookup and the life cycle.
Result<> add_meaning(Schema& schema, const idl::Declaration& declaration);

/// Whether each message type has the fields that its role needs. The schema has its layouts.
Result<> check_roles(const Schema& schema, const idl::Declaration& declaration);

}  // namespace penstock::schemas

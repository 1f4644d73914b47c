#pragma once

#include "ctl/daemon/inventory/catalog.h"
#include "plant/coding/json.h"

/// What the API shows of a schema.
namespace penstock::ctl {

plant::Json summarise_schema(const KnownSchema& schema);

/// The summary, with its IDL, its description and its fields.
plant::Json show_schema(const KnownSchema& schema);

}  // namespace penstock::ctl

#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "plant/plant.h"
#include "schemas/idl/idl.h"
#include "schemas/schema.h"

/// The event types that channels can have, as IDL texts declare them.
namespace penstock::ctl {

inline constexpr std::size_t kMaxSchemas = 4096;
inline constexpr std::size_t kMaxIdlSize = std::size_t{512} << 10;  ///< with what it includes
inline constexpr std::size_t kMaxStoredIdl = std::size_t{64} << 20;

struct KnownSchema {
  std::shared_ptr<const std::string> idl;  ///< the structs of one file share it
  bool is_built_in = false;
  idl::Declaration declaration;
  schemas::SchemaPtr schema;
  plant::Framing framing = plant::Framing::kNative;  ///< of a channel that names none

  [[nodiscard]] const ndr::Format& format() const { return *declaration.format; }
  [[nodiscard]] const std::string& name() const { return format().root().name; }
};

using KnownSchemaPtr = std::shared_ptr<const KnownSchema>;
using KnownSchemas = std::vector<KnownSchemaPtr>;

const KnownSchemas& built_in_schemas();

/// The named structs of an IDL text, or all of them if none is named. Opens no file.
Result<KnownSchemas> read_schemas(std::string text, std::vector<std::string> names = {});

}  // namespace penstock::ctl

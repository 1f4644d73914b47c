#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "schemas/binding.h"
#include "schemas/field.h"
#include "schemas/idl/idl.h"

namespace penstock::schemas {

/// An event without `field` has the one last carried by an event with the same non-zero `by`.
struct Lookup {
  FieldId field = kNoField;
  FieldId by = kNoField;
};

/// Events that open, reduce, close and replace the thing, such as an order, that `id` names.
struct LifeCycle {
  std::string name;
  FieldId id = kNoField;
  FieldId quantity = kNoField;
  FieldId successor = kNoField;  ///< the new id in a replacement
};

using MessageType = idl::Declaration::MessageType;

/// A channel's event type: what filters can name, whatever layouts its senders use. Immutable once
/// made, so any thread may use it.
struct Schema {
  std::string name;
  ndr::FormatPtr format;
  std::string framing;            ///< from `@framing`; empty if it has none
  std::vector<std::string> keys;  ///< the paths of the `@key` members
  BindingPtr declared;            ///< reads events of `format`

  std::vector<Field> fields;  ///< those of the event's own struct first
  std::size_t top_field_count = 0;
  std::map<std::string, std::string> constants;  ///< each as a filter would spell it

  FieldId discriminator = kNoField;        ///< the field that `@switch` names
  std::vector<MessageType> message_types;  ///< each is read by the layout at its position
  std::optional<Role> default_role;        ///< if the union has a branch for all other values
  FieldId time = kNoField;                 ///< the first with `@time`, which is the event's own
  std::optional<Lookup> lookup;
  std::optional<LifeCycle> life_cycle;

  /// A member of `parent`, or else of the event's own struct.
  [[nodiscard]] std::optional<FieldId> find(std::string_view member,
                                            FieldId parent = kNoField) const;
  [[nodiscard]] bool is_looked_up(FieldId field) const { return lookup && lookup->field == field; }
  /// Those at the top, for `kNoField`.
  [[nodiscard]] std::vector<FieldId> members_of(FieldId field) const;
  /// As in `depth[].size`.
  [[nodiscard]] std::string full_name(FieldId field) const;
  /// A message type's letters if the discriminator is a character, and otherwise its name.
  [[nodiscard]] std::string tags_of(const MessageType& type) const;
};

using SchemaPtr = std::shared_ptr<const Schema>;

/// Refuses a time zone that this host lacks, and annotations that name the wrong fields.
Result<SchemaPtr> make_schema(idl::Declaration declaration);

/// Refuses what `ndr::fit` refuses. `earlier` are the channel's other senders, with which this one
/// can then share a burst. The schema's own format gives `schema.declared`.
Result<BindingPtr> bind(const Schema& schema, ndr::FormatPtr sender,
                        std::span<const BindingPtr> earlier);

}  // namespace penstock::schemas

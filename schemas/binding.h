#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "base/bytes.h"
#include "schemas/layout.h"
#include "schemas/ndr/format.h"

namespace penstock::schemas {

struct Schema;

/// A part of the sender's format that stands for a field, in the events that have it.
struct Source {
  SourceId parent = kNoSource;
  const ndr::Member* member = nullptr;  ///< null for elements
  const ndr::Type* type = nullptr;
  /// A field counts only in its own branch of the schema, wherever else the sender has it.
  const ndr::Branch* branch = nullptr;
  const ndr::Member* discriminator = nullptr;  ///< the sender's, for `branch`
  bool is_length = false;                      ///< the field is this sequence's length
  Slot slot;  ///< of a member of the event's own struct, where it is there
};

/// How to get from a field's parent to the field.
struct Route {
  FieldId parent = kNoField;
  std::size_t dimension = 0;  ///< of elements: which of a path's indices picks one
  std::vector<SourceId> sources;
};

/// One sender's format as a schema reads it. Immutable once made, so any thread may use it.
struct Binding {
  /// Finds the layout and the lookup key of the usual event without a branch.
  struct Shortcut {
    std::size_t tag_offset = 0;
    std::array<const Layout*, 256> layouts{};  ///< by the byte there
    std::size_t key_offset = 0;
    int key_turn = 0;            ///< 8 swaps the two bytes there
    std::uint16_t key_mask = 0;  ///< 0 without a lookup, so that every key is
  };

  /// The format must fit the schema's. Bindings that share a channel differ in `its_number`.
  Binding(const Schema& schema, ndr::FormatPtr sender, std::size_t its_number);
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;

  /// The layout that an event's type calls for, judged from its first bytes. Null if the type is
  /// unknown or they don't reach it.
  [[nodiscard]] const Layout* declared_layout(Bytes start) const;
  /// That layout's size, or 0.
  [[nodiscard]] std::size_t declared_size(Bytes start) const {
    const Layout* layout = declared_layout(start);
    return layout != nullptr ? layout->size : 0;
  }

  /// The layout to read an event by, or null if `ndr::check` refuses it. But in the schema's own
  /// flat format, an event of an unknown type is good, with the common fields that fit in it.
  /// The event has at most `kMaxEventSize` bytes. Never allocates.
  [[nodiscard]] const Layout* layout_of(Bytes event) const;

  ndr::FormatPtr format;
  std::size_t number;         ///< 0 for the schema's own format
  std::vector<Route> routes;  ///< for each field of the schema
  std::vector<Source> sources;
  /// The schema's message types, then any other; then, in its own format, ever fewer common fields.
  std::vector<Layout> layouts;
  Shortcut shortcut;

 private:
  [[nodiscard]] const Layout* layout_by_tag(Bytes start) const;
  [[nodiscard]] const Layout* layout_by_label(std::int64_t label) const;
  void make_shortcut(const Schema& schema);

  ndr::FormatPtr schema_format_;  ///< holds the sources' branches
  const ndr::Member* tag_ = nullptr;
  std::size_t tag_size_ = 0;
  std::size_t other_ = 0;  ///< the layout of an unknown type
  std::map<std::int64_t, std::size_t> layout_by_label_;
};

using BindingPtr = std::shared_ptr<const Binding>;

}  // namespace penstock::schemas

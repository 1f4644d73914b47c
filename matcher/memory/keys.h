#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "matcher/memory/slot_table.h"
#include "schemas/event.h"

namespace penstock::matcher {

/// An event's key, as histories and windows index their arrays by it.
struct KeySlot {
  Slot slot = kNoSlot;
  /// What a slot held in another session is stale. Never 0.
  std::uint32_t session = 1;
};

/// Names an event's key, from the schema's `@key` fields. Without any, all events have one key.
class KeyNames {
 public:
  explicit KeyNames(const schemas::Schema& schema);

  [[nodiscard]] Digest of(const schemas::Event& event) const;

 private:
  [[nodiscard]] Digest with_value(Digest name, schemas::Path path,
                                  const schemas::Event& event) const;

  const schemas::Schema& schema_;
  std::vector<schemas::FieldId> fields_;  ///< none is a part of another
  bool is_one_word_;
};

/// The keys that have come in this session. Used by one thread. Never allocates.
class Keys {
 public:
  Keys(const schemas::Schema& schema, std::size_t capacity) : names_{schema}, table_{capacity} {}

  [[nodiscard]] const SlotTable& table() const { return table_; }

  /// Gives no slot to a new key if there is no room for it.
  KeySlot of(const schemas::Event& event);
  void forget();

 private:
  KeyNames names_;
  SlotTable table_;
  std::uint32_t session_ = 1;
};

}  // namespace penstock::matcher

#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <span>

#include "matcher/transform/code/values.h"
#include "schemas/ndr/conversion/field.h"

namespace penstock::transform {

/// A field of an event, with its indices.
struct Target {
  schemas::FieldId field = schemas::kNoField;
  std::span<const Integer> indices;
  /// Where to go if the event lacks it. Without this, that is a fault.
  std::optional<jit::Label> missing;
};

/// Code that finds fields in one event: the input in its sender's layout, or the output in its
/// schema's. It does what `schemas::Event` does, with all but the event's own bytes settled.
class Fields {
 public:
  Fields(Coder& coder, const schemas::Schema& schema, const schemas::Binding& binding,
         bool is_output);

  [[nodiscard]] const schemas::Schema& schema() const { return schema_; }

  Value load(const Target& target);
  Integer length(const Target& target);
  /// Goes to `target.missing` unless the event has the field, and every index is in bounds.
  void probe(const Target& target);
  /// The same, but an index out of bounds is a fault.
  void probe_presence(const Target& target);
  // As its schema declares it.
  [[nodiscard]] bool is_optional(schemas::FieldId field) const;
  [[nodiscard]] bool is_in_branch(schemas::FieldId field) const;

  // For the output. A sequence grows to hold the element that is stored.
  void store(const Target& target, const Value& value);
  /// Makes it zero, and absent if it is optional.
  void clear(const Target& target);
  /// The last index is the letter's.
  Integer load_letter(const Target& target);
  void store_letter(const Target& target, Integer letter);
  /// An array keeps its length, and only refuses one that is greater.
  void resize(const Target& target, Integer length);

 private:
  enum class Use : std::uint8_t { kRead, kProbe, kProbePresence, kWrite };

  using Chain = std::vector<const schemas::Source*>;
  using Visit = absl::FunctionRef<Value(const ndr::Field&, const schemas::Source&)>;

  /// Has `visit` write its code once for each member that may stand for the field.
  Value find(const Target& target, Use use, Type type, Visit visit);
  Value find_looked_up(const Target& target, Visit visit);
  [[nodiscard]] Chain chain_to(schemas::SourceId leaf) const;
  [[nodiscard]] bool is_certain(const Chain& chain, Use use) const;
  jit::Label way_out(const Target& target);
  ndr::Field follow(const Chain& chain, const Target& target, Use use, jit::Label otherwise);
  void check_member(const ndr::Field& owner, const schemas::Source& source, Use use,
                    jit::Label otherwise);
  [[nodiscard]] bool may_end_before(const schemas::Source& source) const;

  ndr::Field element(const ndr::Field& list, Integer index, Use use, const Target& target);
  jit::Address element_in_arena(const ndr::Field& sequence, Integer index);
  Integer length_of(const ndr::Field& list);
  void set_length(const ndr::Field& sequence, Integer length);
  Integer offset_in(const ndr::Field& pointer);
  jit::Address letter_in(const ndr::Field& text, const Target& target);
  Value load(const ndr::Field& field, const schemas::Field& declared);
  void store(const ndr::Field& field, Type type, const Value& value);

  Coder& coder_;
  const schemas::Schema& schema_;
  const schemas::Binding& binding_;
  bool is_output_;
  jit::Address start_;
  bool may_end_early_;  ///< as a flat event with branches may
};

}  // namespace penstock::transform

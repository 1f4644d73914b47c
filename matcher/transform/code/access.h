#pragma once

#include <optional>
#include <vector>

#include "matcher/transform/code/fields.h"

namespace penstock::transform {

/// A place with the values of its indices.
struct Locus {
  Place place;
  Type type;
  std::vector<Integer> indices;
};

/// Code that reads and writes places, in variables and events alike. Every index is checked.
class Access {
 public:
  Access(Coder& coder, const Program& program, const schemas::Binding& input);

  /// Zeroes the output, and empties the arena if the program needs one.
  void start();

  void declare(VariableId id);
  /// Of an array that has just been declared, counting through all its dimensions.
  void set_first_value(VariableId id, std::size_t position, const Value& value);

  /// A variable's value lasts until the next store to it.
  Value load(const Locus& locus);
  void store(const Locus& locus, const Value& value);

  // Of fields.
  void jump_unless_there(const Locus& locus, jit::Label target);
  Integer length(const Locus& locus);
  void resize(const Locus& locus, Integer length);
  /// Member by member, passing over those that either side lacks. An absent optional one clears.
  void copy(const Locus& to, const Locus& from);

 private:
  Fields& fields_of(const Place& place);
  void copy_member(const Locus& to, const Locus& from);
  void copy_elements(Locus to, Locus from, jit::Label done);
  jit::Address address_of(const Variable& variable, std::span<const Integer> indices);
  Value load_from(jit::Address address, Type type);
  void store_to(jit::Address address, Type type, const Value& value);

  Coder& coder_;
  const Program& program_;
  Fields input_;
  std::optional<Fields> output_;
  std::vector<jit::Real> reals_;  ///< for each variable that is one
};

}  // namespace penstock::transform

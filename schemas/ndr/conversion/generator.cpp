#include "schemas/ndr/conversion/generator.h"

#include <algorithm>
#include <map>
#include <span>

#include "jit/builder.h"
#include "schemas/ndr/conversion/agreement.h"
#include "schemas/ndr/conversion/field.h"
#include "schemas/ndr/conversion/routines.h"
#include "schemas/ndr/description/pairing.h"
#include "schemas/ndr/description/traits.h"

namespace penstock::ndr {
namespace {

using jit::Builder;
using jit::Condition;
using jit::Int;
using jit::Label;
using jit::Operation;
using jit::Word;

constexpr Int kEvent = Builder::argument(0);
constexpr Int kOutput = Builder::argument(1);
constexpr Int kArena = Builder::argument(2);

/// How many bytes a conversion writes. A pointer's type may have more, which others may be using.
Word written_size(const Field& field) {
  return is_pointer(field.type) ? field.format.pointer_size() : field.type.size;
}

/// Whether the source is there whenever the target is chosen.
bool is_sure(StructPair pair, const Member& source, const Member& target) {
  return !source.presence && (!source.branch || pair.are_chosen_together(source, target));
}

class Generator {
 public:
  Generator(const Format& from, const Format& to, Converter::Output output)
      : agreement_{from, to}, makes_pointers_{output == Converter::Output::kStruct} {
    convert({from, from.root(), {kEvent}}, {to, to.root(), {kOutput}});
    leave(Outcome::kDone);
    code_.mark(bad_event_);
    leave(Outcome::kBadEvent);
    code_.mark(arena_full_);
    leave(Outcome::kArenaFull);
  }

  Result<jit::Program> finish() && { return std::move(code_).finish(); }

 private:
  void convert(const Field& from, const Field& to) {
    const Builder::Scope scope{code_};
    if (from.bit_count == 0 && to.bit_count == 0 && agreement_.holds(from.type, to.type)) {
      return code_.copy(to.address, from.address, Word{to.type.size});
    }
    switch (to.type.kind) {
      case Kind::kFloat: return convert_float(from, to);
      case Kind::kText: return convert_to_text(from, to);
      case Kind::kString: return convert_to_string(from, to);
      case Kind::kArray:
        return convert_elements(from.element_at(from.address), to.element_at(to.address),
                                Word{to.type.size});
      case Kind::kSequence: return convert_sequence(from, to);
      case Kind::kStruct: return convert_struct(from, to);
      default: return store_integer(code_, to, load_integer(code_, from));
    }
  }

  void convert_float(const Field& from, const Field& to) {
    Int bits = code_.load(from.address, from.encoding(from.type.size));
    if (from.type.size != to.type.size) {
      bits = code_.bits_from_real(code_.real_from_bits(bits, from.type.size), to.type.size);
    }
    code_.store(to.address, bits, to.encoding(to.type.size));
  }

  void convert_to_text(const Field& from, const Field& to) {
    if (from.type.kind == Kind::kString) {
      code_.call(routines::text_from_string,
                 {code_.address_of(to.address), Word{to.type.size}, load_string(from), Word{0}});
    } else {
      code_.copy(to.address, from.address, Word{from.type.size});
      clear(to, from.type.size, to.type.size);
    }
  }

  void convert_to_string(const Field& from, const Field& to) {
    if (from.type.kind == Kind::kText) {
      store_pointer(to, allocate(routines::string_from_text, code_.address_of(from.address),
                                 Word{from.type.size}));
    } else if (makes_pointers_) {
      store_pointer(to, load_string(from));
    } else {
      store_pointer(to, allocate(routines::copy_string, load_string(from), Word{0}));
    }
  }

  void convert_sequence(const Field& from, const Field& to) {
    const Label done = code_.label();
    const Int length =
        code_.load(from.address + from.type.length_offset, from.encoding(from.type.length_size));
    code_.store(to.address + to.type.length_offset, length, to.encoding(to.type.length_size));
    clear(to, 0, written_size(to));
    code_.jump_if(length, Condition::kEqual, Word{0}, done);

    const Int source = code_.compute(Operation::kAdd, load_offset(from), kEvent);
    const Word alignment = to.format.alignment(to.type.element);
    const bool elements_agree = agreement_.holds_for_elements(from.type, to.type);
    if (elements_agree && makes_pointers_) {
      store_pointer(to, source);
      const Int misalignment = code_.compute(Operation::kAnd, source, alignment - 1);
      code_.jump_if(misalignment, Condition::kEqual, Word{0}, done);
    }
    const Int size = code_.compute(Operation::kMultiply, length, Word{to.element_type().size});
    const Int target = allocate(routines::take, size, alignment);
    store_pointer(to, target);
    if (elements_agree) {
      code_.copy({target}, {source}, size);
    } else {
      convert_elements(from.element_at({source}), to.element_at({target}), size);
    }
    code_.mark(done);
  }

  /// Fills `size` bytes, which is not 0, given the first element of each side.
  void convert_elements(const Field& from, const Field& to, jit::Operand size) {
    const Int source = code_.address_of(from.address);
    const Int target = code_.address_of(to.address);
    const Int end = code_.compute(Operation::kAdd, target, size);
    const Field element{to.format, to.type, {target}};
    const Label again = code_.label();
    code_.mark(again);
    clear(element, written_size(element), to.type.size);
    convert({from.format, from.type, {source}}, element);
    code_.update(source, Operation::kAdd, Word{from.type.size});
    code_.update(target, Operation::kAdd, Word{to.type.size});
    code_.jump_if(target, Condition::kNotEqual, end, again);
  }

  void convert_struct(const Field& from, const Field& to) {
    std::vector<const Member*> targets;
    for (const Member& member : to.type.members) {
      if (!is_length(to.format, to.type, member)) targets.push_back(&member);
    }
    clear_around(to, targets);
    for (auto next = targets.begin(); next != targets.end() && !code_.is_too_large();) {
      const std::optional<Branch>& branch = (*next)->branch;
      const Label skipped = code_.label();
      // The discriminator comes earlier, so it has been converted.
      if (branch) jump_unless_chosen(code_, to, *branch, skipped);
      while (next != targets.end() && (*next)->branch == branch) convert_member(from, to, **next++);
      code_.mark(skipped);
    }
  }

  /// Takes whichever of the sender's members of that name is there.
  void convert_member(const Field& from, const Field& to, const Member& target) {
    const StructPair pair{from.type, to.type};
    const auto take = [&](const Member& source) {
      convert(from.member(source), to.member(target));
      if (target.presence) code_.store(to.address + *target.presence, Word{1}, to.encoding(1));
    };
    const std::vector<const Member*> sources = pair.sources_of(target);
    if (sources.size() == 1 && is_sure(pair, *sources[0], target)) return take(*sources[0]);

    const Label done = code_.label();
    for (const Member* source : sources) {
      if (code_.is_too_large()) break;
      const Label absent = code_.label();
      jump_unless_there(code_, from, *source, absent);
      take(*source);
      code_.jump(done);
      code_.mark(absent);
    }
    if (!target.presence) code_.jump(bad_event_);
    code_.mark(done);
  }

  /// Zeroes all of a struct but those of the members that every event overwrites.
  void clear_around(const Field& owner, std::span<const Member* const> members) {
    std::map<Word, Word> sizes_by_offset;
    for (const Member* member : members) {
      if (member->branch || member->presence || member->bit_count != 0) continue;
      sizes_by_offset[member->offset] = written_size(owner.member(*member));
    }
    Word done = 0;
    for (const auto& [offset, size] : sizes_by_offset) {
      clear(owner, done, offset);
      done = offset + size;
    }
    clear(owner, done, owner.type.size);
  }

  void clear(const Field& field, Word begin, Word end) {
    if (begin < end) code_.zero(field.address + static_cast<std::int64_t>(begin), end - begin);
  }

  Int load_offset(const Field& pointer) {
    return code_.load(pointer.address, pointer.encoding(pointer.format.pointer_size()));
  }

  /// Never null, so that a receiver need not test for that.
  Int load_string(const Field& string) {
    const Label done = code_.label();
    const Int characters = code_.variable(jit::word_of(""));
    const Int offset = load_offset(string);
    code_.jump_if(offset, Condition::kEqual, Word{0}, done);
    code_.assign(characters, code_.compute(Operation::kAdd, kEvent, offset));
    code_.mark(done);
    return characters;
  }

  void store_pointer(const Field& to, Int address) {
    if (makes_pointers_) return code_.store(to.address, address, {.size = sizeof(void*)});
    code_.store(to.address, code_.compute(Operation::kSubtract, address, kOutput),
                to.encoding(to.format.pointer_size()));
  }

  Int allocate(jit::Routine routine, jit::Operand first, jit::Operand second) {
    const Int address = code_.call(routine, {kArena, first, second, Word{0}});
    code_.jump_if(address, Condition::kEqual, Word{0}, arena_full_);
    return address;
  }

  void leave(Outcome outcome) { code_.leave(static_cast<Word>(outcome)); }

  Builder code_;
  Label bad_event_ = code_.label();
  Label arena_full_ = code_.label();
  Agreement agreement_;
  bool makes_pointers_;
};

}  // namespace

Result<jit::Program> generate_conversion(const Format& from, const Format& to,
                                         Converter::Output output) {
  return Generator{from, to, output}.finish();
}

}  // namespace penstock::ndr

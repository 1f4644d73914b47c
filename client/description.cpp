#include "client/description.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <span>

#include "schemas/idl/layout/bits.h"
#include "schemas/ndr/description/traits.h"

namespace penstock::client {
namespace {

using ndr::Kind;

static_assert(std::endian::native == std::endian::little, "bits are counted from the lowest");

/// One character too many is kept, so that the format refuses the name.
std::string name_of(const char* text) {
  return text == nullptr ? "" : std::string{text, strnlen(text, ndr::kMaxNameSize + 1)};
}

Result<std::uint32_t> narrowed(std::size_t number, std::string_view what) {
  if (number <= kMaxEventSize) return static_cast<std::uint32_t>(number);
  return fail("its {} is {}, and an event has at most {} bytes", what, number, kMaxEventSize);
}

Result<> check_version(const penstock_type& type) {
  if (type.version == PENSTOCK_TABLES_VERSION) return {};
  return fail("its table has version {}, and this library reads version {}", type.version,
              PENSTOCK_TABLES_VERSION);
}

Result<Kind> kind_of(const penstock_type& type) {
  switch (type.kind) {
    case PENSTOCK_KIND_BOOLEAN: return Kind::kBoolean;
    case PENSTOCK_KIND_SIGNED: return Kind::kSigned;
    case PENSTOCK_KIND_UNSIGNED: return Kind::kUnsigned;
    case PENSTOCK_KIND_FLOAT: return Kind::kFloat;
    case PENSTOCK_KIND_ENUM: return Kind::kEnum;
    case PENSTOCK_KIND_TEXT: return Kind::kText;
    case PENSTOCK_KIND_STRING: return Kind::kString;
    case PENSTOCK_KIND_ARRAY: return Kind::kArray;
    case PENSTOCK_KIND_SEQUENCE: return Kind::kSequence;
    case PENSTOCK_KIND_STRUCT: return Kind::kStruct;
    default: return fail("there is no kind of type numbered {}", type.kind);
  }
}

struct Bits {
  std::uint64_t first = 0;
  unsigned count = 0;
};

Result<Bits> find_bits(const penstock_field& field, std::size_t struct_size) {
  std::vector<std::uint8_t> object(struct_size);
  field.set_bits(object.data(), -1);
  Bits bits;
  for (std::uint64_t bit = 0; bit < 8 * struct_size; bit += object[bit / 8] == 0 ? 8 : 1) {
    if ((object[bit / 8] >> bit % 8 & 1) == 0) continue;
    if (bits.count == 0) bits.first = bit;
    if (bit != bits.first + bits.count++ || bits.count > 64) {
      return fail("its set_bits changes more than one bit-field");
    }
  }
  if (bits.count == 0) return fail("its set_bits changes nothing");
  return bits;
}

class TableReader {
 public:
  Result<ndr::Description> run(const penstock_type& root) {
    TRY(path_.blame(read(&root, 1).map([](ndr::TypeId) {})));
    return std::move(description_);
  }

 private:
  /// A list in a table. The sum of their lengths is limited too, since types may share one.
  template <typename T>
  Result<std::span<const T>> list(const T* first, std::size_t count, std::string_view what) {
    if (first == nullptr && count != 0) return fail("its {} are a null pointer", what);
    if (count > kMaxDescriptionSize - entries_) return fail("there are too many {}", what);
    entries_ += count;
    return std::span{first, count};
  }

  Result<ndr::TypeId> read(const penstock_type* table, std::size_t depth) {
    if (table == nullptr) return fail("its type is a null pointer");
    if (const auto known = ids_.find(table); known != ids_.end()) return known->second;
    if (depth > ndr::kMaxDepth) return fail("types nest more than {} deep", ndr::kMaxDepth);
    TRY(check_version(*table));
    ndr::Type type{.decimals = table->decimals,
                   .tick = Duration{table->tick_ns},
                   .zone = name_of(table->zone),
                   .name = name_of(table->name)};
    TRY_ASSIGN(type.kind, kind_of(*table));
    TRY_ASSIGN(type.size, narrowed(table->size, "size"));
    if (type.kind == Kind::kEnum) TRY(read_enumerators(*table, type));
    if (type.kind == Kind::kStruct) TRY(read_struct(*table, type, depth));
    if (type.kind == Kind::kArray || is_pointer(type)) TRY(read_repetition(*table, type, depth));
    return ids_[table] = description_.add(std::move(type));
  }

  Result<> read_enumerators(const penstock_type& table, ndr::Type& type) {
    TRY_ASSIGN(const auto all, list(table.enumerators, table.enumerator_count, "enumerators"));
    for (const auto& [name, value] : all) type.enumerators.push_back({name_of(name), value});
    return {};
  }

  Result<> read_repetition(const penstock_type& table, ndr::Type& type, std::size_t depth) {
    if (table.count > UINT32_MAX) return fail("its count, {}, is too large", table.count);
    type.count = static_cast<std::uint32_t>(table.count);
    type.size = sizeof(void*);
    if (type.kind == Kind::kString) return {};
    TRY_ASSIGN(type.element, read(table.element, depth + 1));
    if (type.kind == Kind::kArray) {
      TRY_ASSIGN(type.size, narrowed(table.count * description_.types[type.element].size, "size"));
      return {};
    }
    type.size = sizeof(penstock_sequence);
    type.length_offset = offsetof(penstock_sequence, length);
    type.length_size = sizeof(penstock_sequence::length);
    return {};
  }

  Result<> read_struct(const penstock_type& table, ndr::Type& type, std::size_t depth) {
    for (const penstock_type* base = table.base; base != nullptr; base = base->base) {
      if (type.bases.size() == ndr::kMaxDepth) {
        return fail("it has more than {} bases", ndr::kMaxDepth);
      }
      TRY(check_version(*base));
      type.bases.push_back(name_of(base->name));
    }
    if (table.field_count > ndr::kMaxMembers) {
      return fail("a struct has at most {} fields", ndr::kMaxMembers);
    }
    TRY_ASSIGN(const auto fields, list(table.fields, table.field_count, "fields"));
    for (const penstock_field& field : fields) {
      if (field.name == nullptr) return fail("field {} has no name", type.members.size() + 1);
      path_.enter({field.name, strnlen(field.name, ndr::kMaxNameSize)});
      TRY_ASSIGN(ndr::Member member, read_field(field, type, depth));
      type.members.push_back(std::move(member));
      path_.leave();
    }
    return {};
  }

  Result<ndr::Member> read_field(const penstock_field& field, const ndr::Type& owner,
                                 std::size_t depth) {
    if ((field.flags & ~(PENSTOCK_OPTIONAL | PENSTOCK_DEFAULT_BRANCH)) != 0) {
      return fail("its flags, {:#x}, are unknown", field.flags);
    }
    ndr::Member member{.name = name_of(field.name)};
    TRY_ASSIGN(member.type, read(field.type, depth + 1));
    TRY_ASSIGN(member.offset, narrowed(field.offset, "offset"));
    if (field.length_size != 0) TRY(read_length(field, member));
    const std::size_t size = description_.types[member.type].size;
    if (field.size != 0 && field.size != size) {
      return fail("the member has {} bytes, but its type has {}", field.size, size);
    }
    if (field.set_bits != nullptr) TRY(read_bits(field, owner, member));
    if ((field.flags & PENSTOCK_OPTIONAL) != 0) {
      TRY_ASSIGN(member.presence, narrowed(field.presence_offset, "presence offset"));
    }
    if (field.discriminator != nullptr) {
      TRY_ASSIGN(member.branch, read_branch(field, owner));
    }
    return member;
  }

  Result<> read_length(const penstock_field& field, ndr::Member& member) {
    ndr::Type sequence = description_.types[member.type];
    if (sequence.kind != Kind::kSequence || field.length_size > 8) {
      return fail("only a sequence has a length, of 1 to 8 bytes");
    }
    TRY_ASSIGN(const std::int64_t offset, narrowed(field.length_offset, "length offset"));
    sequence.size = sizeof(void*);
    sequence.length_offset = static_cast<std::int32_t>(offset - member.offset);
    sequence.length_size = static_cast<std::uint8_t>(field.length_size);
    member.type = description_.add(std::move(sequence));
    return {};
  }

  Result<> read_bits(const penstock_field& field, const ndr::Type& owner, ndr::Member& member) {
    ndr::Type integer = description_.types[member.type];
    if (!is_integral(integer) || integer.size == 0 || owner.size == 0) {
      return fail("a bit-field must be an integer, an enum or a boolean, and have a size");
    }
    TRY_ASSIGN(const Bits bits, find_bits(field, owner.size));
    const idl::BitUnit unit = idl::unit_of(bits.first, bits.count, integer.size, owner.size);
    integer.size = unit.size;
    member.type = description_.add(std::move(integer));
    member.offset = unit.offset;
    member.bit_offset = unit.first_bit;
    member.bit_count = static_cast<std::uint8_t>(bits.count);
    return {};
  }

  Result<ndr::Branch> read_branch(const penstock_field& field, const ndr::Type& owner) {
    const std::string name = name_of(field.discriminator);
    const auto found = std::ranges::find(owner.members, name, &ndr::Member::name);
    if (found == owner.members.end()) return fail("its discriminator is not an earlier field");
    TRY_ASSIGN(const auto labels, list(field.labels, field.label_count, "labels"));
    return ndr::Branch{.discriminator = static_cast<std::uint32_t>(found - owner.members.begin()),
                       .labels = {labels.begin(), labels.end()},
                       .is_default = (field.flags & PENSTOCK_DEFAULT_BRANCH) != 0};
  }

  ndr::Description description_;
  std::map<const penstock_type*, ndr::TypeId> ids_;
  std::size_t entries_ = 0;
  ndr::FieldPath path_;
};

}  // namespace

Result<ndr::FormatPtr> format_of(const penstock_type& type) {
  return TableReader{}.run(type).and_then(ndr::Format::make).map_error([](const Error& error) {
    return Error{"the struct's description is wrong: " + error.message};
  });
}

}  // namespace penstock::client

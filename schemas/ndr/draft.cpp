#include "schemas/ndr/draft.h"

#include <algorithm>
#include <cstring>

#include "base/diagnostic.h"
#include "schemas/ndr/description/pairing.h"
#include "schemas/ndr/description/traits.h"
#include "schemas/ndr/json/path.h"
#include "schemas/ndr/json/scalar.h"

namespace penstock::ndr {
namespace {

std::size_t length_of(const Draft& array) {
  if (array.kind == Draft::Kind::kArray) return array.parts.size();
  return static_cast<std::size_t>(std::ranges::count(array.text, ','));
}

/// Looks from `next` on and then around, so keys in the members' order are found at once.
const Draft* find_key(const Draft& object, std::string_view key, std::size_t& next) {
  for (std::size_t left = object.parts.size(); left != 0; --left) {
    if (next == object.parts.size()) next = 0;
    const Draft& part = object.parts[next++];
    if (part.key == key) return &part;
  }
  return nullptr;
}

/// Writes into zeros, depth first, so what pointers lead to comes in the order that `check` wants.
/// Places are offsets, because the event moves as it grows.
class EventBuilder {
 public:
  EventBuilder(const Format& format, std::vector<std::byte>& event, const Conventions& conventions)
      : format_{format}, event_{event}, conventions_{conventions} {}

  Result<> run(const Draft& draft) {
    const Type& root = format_.root();
    event_.assign(root.size, std::byte{0});
    if (const Result<> done = write_struct(draft, root, 0); !done) {
      return fail("{}{}", blame(path_), done.error().message);
    }
    if (conventions_.is_feed && format_.is_flat()) trim();
    return {};
  }

 private:
  /// A struct that is being written.
  struct Record {
    const Draft& draft;
    const Type& type;
    std::size_t at;
    std::size_t first_value;  ///< in `values_`
  };

  /// Gives the value as a branch's labels would state it, if it is of a kind that they can.
  Result<std::int64_t> write(const Draft& draft, const Type& type, std::size_t at,
                             const Member* bit_field = nullptr) {
    switch (type.kind) {
      case Kind::kText:
        TRY(write_text(draft, type, at));
        return std::to_integer<std::int64_t>(event_[at]);
      case Kind::kString: TRY(write_string(draft, type, at)); return 0;
      case Kind::kArray:
      case Kind::kSequence: TRY(write_elements(draft, type, at)); return 0;
      case Kind::kStruct: TRY(write_struct(draft, type, at)); return 0;
      default: break;
    }
    const unsigned bit_count = bit_field != nullptr ? bit_field->bit_count : 0;
    TRY_ASSIGN(const std::uint64_t bits, bits_for(draft, type, bit_count));
    const std::uint64_t placed =
        bit_count == 0 ? bits : (bits & ~0ULL >> (64 - bit_count)) << bit_field->bit_offset;
    merge(at, type.size, placed);
    return static_cast<std::int64_t>(bits);
  }

  Result<> write_text(const Draft& draft, const Type& type, std::size_t at) {
    TRY_ASSIGN(const std::string_view text, text_for(draft, type, scratch_));
    if (conventions_.is_feed) std::memset(&event_[at], ' ', type.size);
    std::memcpy(&event_[at], text.data(), text.size());
    return {};
  }

  Result<> write_string(const Draft& draft, const Type& type, std::size_t at) {
    TRY_ASSIGN(const std::string_view text, text_for(draft, type, scratch_));
    TRY_ASSIGN(const std::size_t start, extend(at, text.size() + 1, 1));
    std::memcpy(&event_[start], text.data(), text.size());
    return {};
  }

  Result<> write_elements(const Draft& draft, const Type& type, std::size_t at) {
    const bool is_packed = draft.kind == Draft::Kind::kPackedArray;
    if (!is_packed && draft.kind != Draft::Kind::kArray) return wrong_kind("an array", draft);
    const std::size_t length = length_of(draft);
    TRY_ASSIGN(const std::size_t first, place_elements(type, at, length));

    const Type& element = format_.type(type.element);
    std::string_view packed = draft.text;
    Draft unpacked;
    path_.emplace_back();
    for (std::size_t i = 0; i < length; ++i) {
      path_.back().index = i;
      if (is_packed) unpack(packed, unpacked);
      TRY(write(is_packed ? unpacked : draft.parts[i], element, first + i * element.size));
    }
    path_.pop_back();
    return {};
  }

  /// Where the first element goes.
  Result<std::size_t> place_elements(const Type& type, std::size_t at, std::size_t length) {
    if (type.kind == Kind::kArray) {
      if (length != type.count) return fail("expected {} elements, not {}", type.count, length);
      return at;
    }
    if (length > capacity_of(type)) {
      return fail("it has {} elements, and at most {} fit", length, capacity_of(type));
    }
    if (length == 0) return 0;
    merge(at + static_cast<std::size_t>(type.length_offset), type.length_size, length);
    return extend(at, length * format_.type(type.element).size, format_.alignment(type.element));
  }

  Result<> write_struct(const Draft& draft, const Type& type, std::size_t at) {
    if (draft.kind != Draft::Kind::kObject) return wrong_kind("an object", draft);
    const Record record{draft, type, at, values_.size()};
    if (draft.parts.size() > type.members.size()) TRY(check_names(record));
    values_.resize(values_.size() + type.members.size());

    std::size_t next_key = 0;
    std::size_t keys_used = 0;
    for (const Member& member : type.members) {
      if (!is_chosen(record, member)) continue;
      const Draft* const part = find_key(draft, member.name, next_key);
      keys_used += part != nullptr ? 1 : 0;
      TRY(write_member(record, member, part));
    }
    if (keys_used != draft.parts.size()) TRY(check_spare_keys(record));
    for (const Member& member : type.members) TRY(check_length(record, member));
    values_.resize(record.first_value);
    return {};
  }

  Result<> write_member(const Record& record, const Member& member, const Draft* part) {
    if (member.presence) {
      if (part == nullptr || part->kind == Draft::Kind::kNull) return {};
      event_[record.at + *member.presence] = std::byte{1};
    } else if (part == nullptr) {
      const auto is_counted = [&](const Member& other) { return counts(format_, member, other); };
      if (std::ranges::any_of(record.type.members, is_counted)) return {};
      TRY(check_names(record));  // a misspelt key is the likelier mistake
      return refuse(member.name, "it is missing, and is not optional");
    }
    path_.push_back({member.name});
    const Type& type = format_.type(member.type);
    TRY_ASSIGN(const std::int64_t value, write(*part, type, record.at + member.offset, &member));
    path_.pop_back();
    value_of(record, member) = type.kind == Kind::kSequence ? length_of(*part) : value;
    return {};
  }

  /// A length that is a member too, or that serves several sequences, must be one number.
  Result<> check_length(const Record& record, const Member& sequence) {
    const Type& type = format_.type(sequence.type);
    if (type.kind != Kind::kSequence) return {};
    const std::optional<std::int64_t> length = value_of(record, sequence);
    if (!length) return {};
    for (const Member& other : record.type.members) {
      const Type& other_type = format_.type(other.type);
      const std::optional<std::int64_t> stated = value_of(record, other);
      if (counts(format_, other, sequence) && is_chosen(record, other)) {
        if (*length > range_of(other_type, 0).most) {
          return refuse(sequence.name, "'{}' cannot count {} elements", other.name, *length);
        }
        if (stated.value_or(*length) == *length) continue;
        return refuse(sequence.name, "it has {} elements, but '{}' is {}", *length, other.name,
                      *stated);
      }
      if (other_type.kind == Kind::kSequence && stated.value_or(*length) != *length &&
          length_offset(other, other_type) == length_offset(sequence, type)) {
        return refuse(sequence.name, "it has {} elements, but shares its length with '{}', of {}",
                      *length, other.name, *stated);
      }
    }
    return {};
  }

  /// Refuses the first key that is unknown or repeated.
  Result<> check_names(const Record& record) {
    const std::vector<Draft>& parts = record.draft.parts;
    const std::vector<Member>& members = record.type.members;
    for (auto part = parts.begin(); part != parts.end(); ++part) {
      if (std::ranges::find(parts.begin(), part, part->key, &Draft::key) != part) {
        return refuse(part->key, "it is given twice");
      }
      if (std::ranges::find(members, part->key, &Member::name) != members.end()) continue;
      std::vector<std::string_view> names(members.size());
      std::ranges::transform(members, names.begin(), &Member::name);
      return refuse(part->key, "{} has no such field{}",
                    record.type.name.empty() ? "the struct" : record.type.name,
                    did_you_mean(part->key, names));
    }
    return {};
  }

  Result<> check_spare_keys(const Record& record) {
    TRY(check_names(record));
    const std::vector<Member>& members = record.type.members;
    for (const Draft& part : record.draft.parts) {
      const auto takes_it = [&](const Member& member) {
        return is_chosen(record, member) && member.name == part.key;
      };
      if (path_.empty() && part.key == conventions_.looked_up) continue;
      if (std::ranges::any_of(members, takes_it)) continue;
      const Branch& branch = *std::ranges::find(members, part.key, &Member::name)->branch;
      return refuse(part.key, "it is not in the branch that '{}' chooses",
                    members[branch.discriminator].name);
    }
    return {};
  }

  template <typename... Args>
  Failure refuse(std::string_view key, fmt::format_string<Args...> why, Args&&... args) {
    path_.push_back({key});
    return fail(why, std::forward<Args>(args)...);
  }

  [[nodiscard]] bool is_chosen(const Record& record, const Member& member) const {
    if (!member.branch) return true;
    const auto& discriminator = values_[record.first_value + member.branch->discriminator];
    return chooses(*member.branch, discriminator.value_or(0));
  }

  std::optional<std::int64_t>& value_of(const Record& record, const Member& member) {
    return values_[record.first_value + (&member - record.type.members.data())];
  }

  /// Makes room at the event's end, and points the pointer at `pointer` to it.
  Result<std::size_t> extend(std::size_t pointer, std::size_t size, std::size_t alignment) {
    const std::size_t start = round_up(event_.size(), alignment);
    if (start + size > kMaxEventSize) {
      return fail("it makes the event larger than {} MiB", kMaxEventSize >> 20);
    }
    event_.resize(start + size);
    merge(pointer, format_.pointer_size(), start);
    return start;
  }

  /// Sets bits of an integer and clears none, since bit-fields and lengths share their bytes.
  void merge(std::size_t at, std::size_t size, std::uint64_t bits) {
    const bool is_big = format_.byte_order() == std::endian::big;
    for (std::size_t i = 0; i < size; ++i, bits >>= 8) {
      event_[at + (is_big ? size - 1 - i : i)] |= static_cast<std::byte>(bits);
    }
  }

  void trim() {
    const Value root{format_, event_};
    std::size_t end = 0;
    bool has_branches = false;
    for (const Member& member : format_.root().members) {
      has_branches = has_branches || member.branch;
      if (!root.is_chosen(member)) continue;
      end = std::max<std::size_t>(end, end_of(format_, member));
    }
    if (has_branches) event_.resize(end);
  }

  const Format& format_;
  std::vector<std::byte>& event_;
  const Conventions& conventions_;
  std::vector<Step> path_;  ///< left as it is by a failure
  /// For each member of the structs being written that had a key: its value, or its length.
  std::vector<std::optional<std::int64_t>> values_;
  std::string scratch_;
};

}  // namespace

void unpack(std::string_view& packed, Draft& element) {
  const std::size_t comma = packed.find(',');
  element.text = packed.substr(0, comma);
  const bool is_boolean = packed.starts_with('t') || packed.starts_with('f');
  element.kind = is_boolean ? Draft::Kind::kBoolean : Draft::Kind::kNumber;
  packed.remove_prefix(comma + 1);
}

Result<> build(const Format& format, const Draft& draft, std::vector<std::byte>& event,
               const Conventions& conventions) {
  return EventBuilder{format, event, conventions}.run(draft);
}

}  // namespace penstock::ndr

#include "schemas/ndr/format.h"

#include <xxhash.h>

#include <algorithm>

#include "schemas/ndr/description/codec.h"
#include "schemas/ndr/description/rules.h"

namespace penstock::ndr {
namespace {

constexpr std::uint64_t kIdMask = (std::uint64_t{1} << 48) - 1;

FormatId id_of(Bytes description) {
  const std::uint64_t hash = XXH3_64bits(description.data(), description.size());
  return FormatId{std::max<std::uint64_t>(hash & kIdMask, 1)};
}

void sort_labels(Description& description) {
  for (Type& type : description.types) {
    for (Member& member : type.members) {
      if (!member.branch) continue;
      std::vector<std::int64_t>& labels = member.branch->labels;
      std::ranges::sort(labels);
      labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
    }
  }
}

Result<> check_size(Bytes description) {
  if (description.size() <= kMaxDescriptionSize) return {};
  return fail("the description takes {} bytes, and the limit is {}", description.size(),
              kMaxDescriptionSize);
}

/// The greatest power of two that divides `offset`, up to `most`, which is one too.
std::uint8_t alignment_at(std::uint32_t offset, std::uint8_t most) {
  return static_cast<std::uint8_t>(1U << std::countr_zero(offset | most));
}

}  // namespace

Result<FormatPtr> Format::make(Description description) {
  sort_labels(description);
  TRY(validate(description));

  Format format;
  format.bytes_ = write_description(description);
  TRY(check_size(format.bytes_));
  // Read back, so that the format is the same here as wherever its bytes go.
  TRY_ASSIGN(format.description_, read_description(format.bytes_));
  if (format.description_.types.size() > kMaxTypes) {
    return fail("the description has more than {} types", kMaxTypes);
  }
  for (const Type& type : format.description_.types) format.facts_.push_back(format.facts_of(type));
  format.id_ = id_of(format.bytes_);
  return std::make_shared<const Format>(std::move(format));
}

Result<FormatPtr> Format::parse(Bytes bytes) {
  TRY(check_size(bytes));
  TRY_ASSIGN(Description description, read_description(bytes));
  TRY_ASSIGN(FormatPtr format, make(std::move(description)));
  // Otherwise one layout could have many ids.
  if (text_of(format->bytes()) != text_of(bytes)) {
    return fail("the description is not in canonical form");
  }
  return format;
}

bool Format::is_a(std::string_view name) const {
  return root().name == name || std::ranges::find(root().bases, name) != root().bases.end();
}

Format::Facts Format::facts_of(const Type& type) const {
  Facts facts;
  switch (type.kind) {
    case Kind::kText: break;
    case Kind::kString:
    case Kind::kSequence: facts = {.is_flat = false, .alignment = description_.pointer_size}; break;
    case Kind::kArray: facts = facts_[type.element]; break;
    case Kind::kStruct:
      for (const Member& member : type.members) {
        const Facts& part = facts_[member.type];
        facts.is_flat = facts.is_flat && part.is_flat;
        facts.alignment = std::max(facts.alignment, alignment_at(member.offset, part.alignment));
      }
      break;
    default:
      if (std::has_single_bit(type.size)) facts.alignment = static_cast<std::uint8_t>(type.size);
  }
  facts.alignment = alignment_at(type.size, facts.alignment);
  return facts;
}

}  // namespace penstock::ndr

#include "schemas/ndr/description/pairing.h"

#include <algorithm>

#include "schemas/ndr/description/traits.h"

namespace penstock::ndr {

std::vector<const Member*> StructPair::sources_of(const Member& target) const {
  std::vector<const Member*> sources;
  for (const Member& source : from.members) {
    if (source.name != target.name) continue;
    if (!share_discriminator(source, target) || can_coincide(*source.branch, *target.branch)) {
      sources.push_back(&source);
    }
  }
  return sources;
}

bool StructPair::share_discriminator(const Member& source, const Member& target) const {
  return source.branch && target.branch &&
         from.members[source.branch->discriminator].name ==
             to.members[target.branch->discriminator].name;
}

bool StructPair::are_chosen_together(const Member& source, const Member& target) const {
  if (!source.branch && !target.branch) return true;
  return share_discriminator(source, target) && source.branch->labels == target.branch->labels &&
         source.branch->is_default == target.branch->is_default;
}

std::vector<const Member*> sequences_counted_at(const Format& format, const Type& owner,
                                                std::int64_t offset) {
  std::vector<const Member*> sequences;
  for (const Member& member : owner.members) {
    const Type& type = format.type(member.type);
    if (type.kind == Kind::kSequence && length_offset(member, type) == offset) {
      sequences.push_back(&member);
    }
  }
  return sequences;
}

bool counts(const Format& format, const Member& counter, const Member& sequence) {
  const Type& type = format.type(sequence.type);
  return type.kind == Kind::kSequence && counter.offset == length_offset(sequence, type) &&
         counter.bit_count == 0 && is_integer(format.type(counter.type)) &&
         !are_exclusive(counter, sequence);
}

bool is_length(const Format& format, const Type& owner, const Member& member) {
  return std::ranges::any_of(owner.members,
                             [&](const Member& each) { return counts(format, member, each); });
}

std::size_t most_elements(const Format& format, const Type& owner, const Member& sequence) {
  Int128 most = capacity_of(format.type(sequence.type));
  for (const Member& each : owner.members) {
    if (counts(format, each, sequence))
      most = std::min(most, range_of(format.type(each.type), 0).most);
  }
  return static_cast<std::size_t>(most);
}

bool are_exclusive(const Member& a, const Member& b) {
  return a.branch && b.branch && a.branch->discriminator == b.branch->discriminator &&
         !can_coincide(*a.branch, *b.branch);
}

}  // namespace penstock::ndr

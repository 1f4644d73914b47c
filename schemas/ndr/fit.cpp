#include "schemas/ndr/fit.h"

#include <algorithm>
#include <map>
#include <set>

#include "schemas/ndr/description/pairing.h"
#include "schemas/ndr/description/traits.h"

namespace penstock::ndr {
namespace {

/// Unions that branch differently pair each member with several, and nesting multiplies that.
constexpr std::size_t kMaxPairs = 2 * kMaxExpandedSize;

using Members = std::vector<const Member*>;

struct Field {
  const Type& type;
  unsigned bit_count = 0;
};

bool is_counted(const Type& type) { return is_integer(type) || type.kind == Kind::kEnum; }

/// Leaves out what the types are made of.
bool fits_outwardly(Field from, Field to) {
  switch (from.type.kind) {
    case Kind::kSigned:
    case Kind::kUnsigned:
    case Kind::kEnum:
      return is_counted(to.type) && from.type.decimals == to.type.decimals &&
             from.type.tick == to.type.tick &&
             range_of(to.type, to.bit_count).holds(range_of(from.type, from.bit_count));
    case Kind::kFloat: return to.type.kind == Kind::kFloat && from.type.size <= to.type.size;
    case Kind::kText:
    case Kind::kString:
      // A character may be a discriminator, which is never read through a pointer.
      if (is_character(to.type)) return is_character(from.type);
      return (to.type.kind == Kind::kText || to.type.kind == Kind::kString) &&
             capacity_of(from.type) <= capacity_of(to.type);
    case Kind::kArray: return to.type.kind == Kind::kArray && from.type.count == to.type.count;
    case Kind::kSequence:
      return to.type.kind == Kind::kSequence && capacity_of(from.type) <= capacity_of(to.type);
    default: return from.type.kind == to.type.kind;
  }
}

bool any_chooses(const Members& members, std::int64_t value) {
  return std::ranges::any_of(members, [&](const Member* m) { return chooses(*m->branch, value); });
}

/// Whether one of `sources` is there in each of the target's branches that the sender has.
bool covers_branches(StructPair pair, const Members& sources, const Member& target) {
  const auto is_alike = [&](const Member* each) { return pair.share_discriminator(*each, target); };
  if (!std::ranges::all_of(sources, is_alike)) return false;
  Members branches;
  std::set<std::int64_t> values{target.branch->labels.begin(), target.branch->labels.end()};
  for (const Member& member : pair.from.members) {
    if (!is_alike(&member)) continue;
    branches.push_back(&member);
    if (target.branch->is_default) {
      values.insert(member.branch->labels.begin(), member.branch->labels.end());
    }
  }
  // One value that no label names stands for them all.
  std::int64_t unnamed = 0;
  while (values.contains(unnamed)) ++unnamed;
  values.insert(unnamed);
  return !branches.empty() && std::ranges::all_of(values, [&](std::int64_t value) {
    return !chooses(*target.branch, value) || any_chooses(sources, value) ||
           !any_chooses(branches, value);
  });
}

class Fitter {
 public:
  Fitter(Party from, Party to) : from_{from}, to_{to} {}

  Result<> run() { return path_.blame(fit_fields({from_.format.root()}, {to_.format.root()})); }

 private:
  Result<> count_pair() {
    if (++pairs_ <= kMaxPairs) return {};
    return fail("{}'s branches and {}'s pair up in more than {} ways", from_.name, to_.name,
                kMaxPairs);
  }

  Result<> fit_fields(Field from, Field to) {
    TRY(count_pair());
    if (!fits_outwardly(from, to)) {
      return fail("{}'s {} does not fit {}'s {}", from_.name, spell(from.type, from.bit_count),
                  to_.name, spell(to.type, to.bit_count));
    }
    switch (to.type.kind) {
      case Kind::kEnum:
        if (!compared_enums_.emplace(&from.type, &to.type).second) return {};
        return fit_enumerators(from.type, from_.name, to.type, to_.name);
      case Kind::kArray:
      case Kind::kSequence:
        return fit_fields({from_.format.type(from.type.element)},
                          {to_.format.type(to.type.element)});
      case Kind::kStruct: return fit_structs({from.type, to.type});
      default: return {};
    }
  }

  Result<> fit_structs(StructPair pair) {
    for (const Member& target : pair.to.members) {
      if (is_length(to_.format, pair.to, target)) continue;
      path_.enter(target.name);
      const Members sources = pair.sources_of(target);
      if (sources.empty()) TRY(count_pair());
      if (!target.presence) TRY(require(pair, sources, target));
      for (const Member* source : sources) {
        TRY(fit_fields({from_.format.type(source->type), source->bit_count},
                       {to_.format.type(target.type), target.bit_count}));
        TRY(fit_count(pair, *source, target));
      }
      TRY(fit_shared_length(pair, target));
      path_.leave();
    }
    return {};
  }

  [[nodiscard]] Result<> require(StructPair pair, const Members& sources,
                                 const Member& target) const {
    if (std::ranges::any_of(sources,
                            [](const Member* each) { return each->presence.has_value(); })) {
      return fail("it is optional for {}, but {} requires it", from_.name, to_.name);
    }
    if (sources.size() == 1 && !sources[0]->branch) return {};
    if (target.branch && covers_branches(pair, sources, target)) return {};
    if (sources.empty()) return fail("{} requires it, but {} lacks it", to_.name, from_.name);
    return fail("{} requires it, but {} has it only in some branches", to_.name, from_.name);
  }

  [[nodiscard]] Result<> fit_count(StructPair pair, const Member& source,
                                   const Member& target) const {
    if (to_.format.type(target.type).kind != Kind::kSequence) return {};
    const std::size_t most = most_elements(to_.format, pair.to, target);
    if (most_elements(from_.format, pair.from, source) <= most) return {};
    return fail("{} may have more than the {} elements that {} can count", from_.name, most,
                to_.name);
  }

  /// Sequences that have one length between them must be sent with one.
  [[nodiscard]] Result<> fit_shared_length(StructPair pair, const Member& target) const {
    const Type& type = to_.format.type(target.type);
    if (type.kind != Kind::kSequence) return {};
    const Members own = pair.sources_of(target);
    for (const Member* twin :
         sequences_counted_at(to_.format, pair.to, length_offset(target, type))) {
      if (twin == &target || are_exclusive(*twin, target)) continue;
      for (const Member* other : pair.sources_of(*twin)) {
        const auto differs = [&](const Member* source) {
          return !are_exclusive(*source, *other) && length_of(*source) != length_of(*other);
        };
        if (std::ranges::none_of(own, differs)) continue;
        return fail("it shares its length with '{}' for {}, but not for {}", twin->name, to_.name,
                    from_.name);
      }
    }
    return {};
  }

  [[nodiscard]] std::int64_t length_of(const Member& source) const {
    return length_offset(source, from_.format.type(source.type));
  }

  Party from_;
  Party to_;
  FieldPath path_;
  std::size_t pairs_ = 0;
  std::set<std::pair<const Type*, const Type*>> compared_enums_;
};

}  // namespace

Result<> fit_enumerators(const Type& from, std::string_view from_name, const Type& to,
                         std::string_view to_name) {
  std::map<std::string_view, std::int64_t> values;
  std::map<std::int64_t, std::string_view> names;
  for (const auto& [name, value] : to.enumerators) {
    values.emplace(name, value);
    names.emplace(value, name);
  }
  std::set<std::int64_t> agreed;
  for (const auto& [name, value] : from.enumerators) {
    const auto same_name = values.find(name);
    if (same_name == values.end()) continue;
    if (same_name->second != value) {
      return fail("{} is {} for {}, but {} for {}", name, value, from_name, same_name->second,
                  to_name);
    }
    agreed.insert(value);
  }
  for (const auto& [name, value] : from.enumerators) {
    if (agreed.contains(value) || !names.contains(value)) continue;
    return fail("{} is {} for {}, but {} for {}", value, name, from_name, names[value], to_name);
  }
  return {};
}

Result<> fit(Party from, Party to) { return Fitter{from, to}.run(); }

}  // namespace penstock::ndr

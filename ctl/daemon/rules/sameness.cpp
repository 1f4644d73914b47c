#include "ctl/daemon/rules/sameness.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "schemas/ndr/description/traits.h"

namespace penstock::ctl {
namespace {

using idl::Declaration;
using ndr::Member;
using ndr::Type;

/// Walks two formats side by side. Offsets are not looked at, since they follow from the rest.
class Comparison {
 public:
  Comparison(const ndr::Format& before, const ndr::Format& after)
      : before_{before}, after_{after} {}

  Result<> run() { return path_.blame(compare(before_.root(), after_.root())); }

 private:
  Result<> compare(const Type& was, const Type& is) {
    if (was.kind == ndr::Kind::kStruct && is.kind == ndr::Kind::kStruct) {
      return compare(was.members, is.members);
    }
    if (ndr::spell(was) != ndr::spell(is)) {
      return fail("it was {}, and would be {}", ndr::spell(was), ndr::spell(is));
    }
    if (was.kind == ndr::Kind::kArray || was.kind == ndr::Kind::kSequence) {
      TRY(compare(before_.type(was.element), after_.type(is.element)));
      return was.count == is.count ? Result<>{} : fail("its length would change");
    }
    if (was.enumerators != is.enumerators) return fail("its enumerators would change");
    return was == is ? Result<>{} : fail("its type or annotations would change");
  }

  Result<> compare(const std::vector<Member>& were, const std::vector<Member>& are) {
    const auto [was, is] = std::ranges::mismatch(were, are, {}, &Member::name, &Member::name);
    if (was != were.end()) {
      const bool stays = std::ranges::count(is, are.end(), was->name, &Member::name) != 0;
      if (!stays) return refuse(*was, "it would be removed");
    }
    if (is != are.end()) {
      const bool is_old = std::ranges::count(was, were.end(), is->name, &Member::name) != 0;
      return refuse(*is, is_old ? "it would move" : "it would be added");
    }
    for (std::size_t i = 0; i < were.size(); ++i) TRY(compare(were[i], are[i]));
    return {};
  }

  Result<> compare(const Member& was, const Member& is) {
    if (was.presence.has_value() != is.presence.has_value()) {
      return refuse(is, is.presence ? "it would become optional" : "it would become required");
    }
    if (was.bit_count != is.bit_count) return refuse(is, "its width would change");
    if (was.branch != is.branch) return refuse(is, "its branch would change");
    path_.enter(is.name);
    TRY(compare(before_.type(was.type), after_.type(is.type)));
    path_.leave();
    return {};
  }

  Failure refuse(const Member& member, std::string_view how) {
    path_.enter(member.name);
    return fail("{}", how);
  }

  const ndr::Format& before_;
  const ndr::Format& after_;
  ndr::FieldPath path_;
};

/// What annotations say beyond the layout, without the places where they stood.
auto meaning_of(const Declaration& declared) {
  const auto lookup = declared.lookup.value_or(Declaration::Lookup{});
  const auto cycle = declared.life_cycle.value_or(Declaration::LifeCycle{});
  std::vector<std::pair<std::string, idl::Role>> roles;
  roles.reserve(declared.message_types.size());
  for (const auto& type : declared.message_types) roles.emplace_back(type.name, type.role);
  return std::tuple{declared.discriminator, std::move(roles), std::array{lookup.field, lookup.by},
                    std::array{cycle.name, cycle.id, cycle.quantity, cycle.successor}};
}

}  // namespace

Result<> check_same(const Declaration& before, const Declaration& after) {
  if (before.format->id() != after.format->id()) {
    TRY(Comparison{*before.format, *after.format}.run());
    return fail("its packing, byte order or the names of its types would change");
  }
  const auto [was, is] = std::ranges::mismatch(before.keys, after.keys);
  if (was != before.keys.end()) return fail("field '{}': it would lose its @key", *was);
  if (is != after.keys.end()) return fail("field '{}': it would gain a @key", *is);
  if (before.framing != after.framing) return fail("its @framing would change");
  if (meaning_of(before) == meaning_of(after)) return {};
  return fail("its message types, lookup or life cycle would change");
}

}  // namespace penstock::ctl

#include "schemas/idl/tree.h"

#include <algorithm>

namespace penstock::idl {

std::vector<const Member*> Type::all_members() const {
  std::vector<const Member*> all;
  if (base != nullptr) all = base->all_members();
  for (const Member& member : members) all.push_back(&member);
  return all;
}

const Member* Type::find_member(std::string_view member_name) const {
  const auto found = std::ranges::find(members, member_name, &Member::name);
  if (found != members.end()) return &*found;
  return base != nullptr ? base->find_member(member_name) : nullptr;
}

}  // namespace penstock::idl

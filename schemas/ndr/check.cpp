#include "schemas/ndr/check.h"

#include <algorithm>

#include "schemas/ndr/pointers.h"

namespace penstock::ndr {
namespace {

/// Follows an event's pointers. Each must lead past all that earlier ones led to, so no byte is
/// visited twice.
class Walk {
 public:
  Walk(const Format& format, Bytes event)
      : format_{format}, event_{event}, claimed_{format.root().size} {}

  bool string(const Value& value) {
    const std::uint64_t start = value.reference();
    if (start == 0) return true;
    if (!is_unclaimed(start)) return false;
    const std::size_t length = text_of(event_.subspan(start)).find('\0');
    if (length == std::string_view::npos || !is_within_bound(value, length)) return false;
    claimed_ = start + length + 1;
    return true;
  }

  bool sequence(const Value& value) {
    const std::size_t length = value.length();
    if (length == 0) return true;
    const std::uint64_t start = value.reference();
    if (!is_unclaimed(start) || length > kMaxEventSize) return false;
    claimed_ = start + length * format_.type(value.type().element).size;
    return claimed_ <= event_.size() && is_within_bound(value, length);
  }

 private:
  [[nodiscard]] bool is_unclaimed(std::uint64_t offset) const {
    return offset >= claimed_ && offset < event_.size();
  }

  static bool is_within_bound(const Value& value, std::size_t length) {
    return value.type().count == 0 || length <= value.type().count;
  }

  const Format& format_;
  Bytes event_;
  std::size_t claimed_;
};

/// For an event that is shorter than its flat struct. A discriminator comes before its branches,
/// so it is known to be inside by the time that it is read.
bool holds_its_branch(const Format& format, Bytes event) {
  const Value root{format, event};
  const std::vector<Member>& members = format.root().members;
  bool has_branches = false;
  for (const Member& member : members) {
    has_branches = has_branches || member.branch;
    const bool has_flag = !member.presence || *member.presence < event.size();
    if (has_flag && member.offset + format.type(member.type).size <= event.size()) continue;
    if (has_flag ? root.has(member) : root.is_chosen(member)) return false;
  }
  return has_branches;
}

}  // namespace

bool check(const Format& format, Bytes event) {
  if (event.size() < format.root().size) return format.is_flat() && holds_its_branch(format, event);
  if (event.size() > kMaxEventSize) return false;
  Walk walk{format, event};
  return format.is_flat() || visit_pointers(format, Value{format, event}, walk);
}

}  // namespace penstock::ndr

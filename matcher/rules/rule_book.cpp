#include "matcher/rules/rule_book.h"

#include <cstring>

namespace penstock::matcher {
namespace {

using Size = std::uint32_t;

}  // namespace

RuleBook::Text::Text(Bytes terms)
    : bytes_{std::make_unique_for_overwrite<std::byte[]>(sizeof(Size) + terms.size())} {
  store(bytes_.get(), static_cast<Size>(terms.size()), std::endian::native);
  std::copy(terms.begin(), terms.end(), bytes_.get() + sizeof(Size));
}

Bytes RuleBook::Text::terms() const {
  return {bytes_.get() + sizeof(Size), load<Size>(bytes_.get(), std::endian::native)};
}

RuleBook::RuleBook(Commons& commons, std::size_t capacity)
    : commons_{commons}, remainders_{capacity} {}

RuleBook::~RuleBook() {
  for (std::size_t id = 0; id < texts_.size(); ++id) {
    if (texts_[id]) delete remainders_[id];
  }
}

Result<RuleId> RuleBook::add(Rule rule, std::size_t position) {
  TRY_ASSIGN(PackedRule packed, pack(std::move(rule), position, commons_));
  if (const auto same = ids_.find(Bytes{packed.terms}); same != ids_.end()) return *same;
  if (free_.empty()) {
    if (texts_.size() == remainders_.size())
      return fail("the channel has no room for another filter");
    free_.push_back(static_cast<RuleId>(texts_.size()));
    texts_.emplace_back();
  }
  const RuleId id = free_.back();
  texts_[id] = Text{packed.terms};
  free_.pop_back();
  // Where no rule has a remainder, the array stays untouched and takes no memory.
  if (packed.remainder || remainders_[id] != nullptr) remainders_[id] = packed.remainder.release();
  use_parts(texts_[id].terms(), remainders_[id], 1, commons_);
  ids_.insert(id);
  return id;
}

void RuleBook::remove(RuleId id, Patch& patch) {
  ids_.erase(id);
  use_parts(texts_[id].terms(), remainders_[id], -1, commons_);
  patch.retire(std::pair{std::move(texts_[id]), std::unique_ptr<const Remainder>{remainders_[id]}});
  free_.push_back(id);
}

void RuleBook::list_entries(RuleId id, std::vector<Entry>& into) const {
  for_each_term(texts_[id].terms(), [&](PackedTerm term) { into.push_back({term, id}); });
}

std::vector<Entry> RuleBook::all_entries() const {
  std::vector<Entry> entries;
  for (std::size_t id = 0; id < texts_.size(); ++id) {
    if (texts_[id]) list_entries(static_cast<RuleId>(id), entries);
  }
  return entries;
}

}  // namespace penstock::matcher

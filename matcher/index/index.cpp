#include "matcher/index/index.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "matcher/index/trie.h"

namespace penstock::matcher {
namespace {

using schemas::Event;

static_assert(Index::Scratch::kMaxVisitsOfEvent >= 2 << kMaxTrieDepth, "an event walks two tries");

std::vector<Entry> entries_for(Audience audience, std::span<const Index::Item> items) {
  const bool is_status = audience != Audience::kEveryEvent;
  std::vector<Entry> entries;
  std::set<TargetId> unconditional;  // needed once, however many of a target's rules say so
  for (const auto& [rule, target] : items) {
    for (const Term& term : rule->terms.at(static_cast<std::size_t>(audience))) {
      if (term.always_holds() && !unconditional.insert(target).second) continue;
      entries.push_back({.term = &term,
                         .filter = &rule->filter,
                         .target = target,
                         .sight = is_status ? Sight::kIdentity : Sight::kAll});
    }
  }
  return entries;
}

Visit* visit_branches(const TrieNode& start, const BurstKeys& keys, std::uint32_t event,
                      Visit* next);

/// Appends the leaves that an event reaches from a node, and starts to load them.
inline Visit* visit(const TrieNode& node, const BurstKeys& keys, std::uint32_t event, Visit* next) {
  if (node.leaf) {
    node.leaf->prefetch();
    *next++ = {.leaf = node.leaf.get(), .event = event};
    return next;
  }
  return node.branch ? visit_branches(node, keys, event, next) : next;
}

Visit* visit_branches(const TrieNode& start, const BurstKeys& keys, std::uint32_t event,
                      Visit* next) {
  const Branch& branch = *start.branch;
  if ((keys.present[event] >> branch.column & 1) != 0) {
    const auto child = branch.children.find(keys.of_column[branch.column][event]);
    if (child != branch.children.end()) next = visit(child->second, keys, event, next);
  }
  return visit(branch.rest, keys, event, next);
}

}  // namespace

Index::Index(const schemas::Schema& schema, std::vector<Item> items)
    : schema_{schema}, items_{std::move(items)} {
  for (std::size_t audience = 0; audience < kAudiences; ++audience) {
    entries_.at(audience) = entries_for(static_cast<Audience>(audience), items_);
  }
  choose_columns();
  for (const std::vector<Entry>& entries : entries_)
    roots_.push_back(build_trie(entries, columns_));
}

Index::~Index() = default;

void Index::choose_columns() {
  std::map<Column, std::size_t> uses;
  for (const std::vector<Entry>& entries : entries_) {
    for (const Entry& entry : entries) {
      for (const Condition& condition : entry.term->conditions) ++uses[condition.column];
    }
  }
  for (const auto& [column, count] : uses) columns_.push_back(column);
  std::ranges::stable_sort(columns_, std::greater{}, [&](Column column) { return uses[column]; });
  columns_.resize(std::min(columns_.size(), kMaxColumns));

  columns_of_layout_.assign(schema_.layouts.size(), std::uint64_t{1} << kSpareColumn);
  for (std::size_t id = 0; id < columns_.size(); ++id) {
    const std::uint64_t bit = std::uint64_t{1} << id;
    if (schema_.lookup && columns_[id].field == schema_.lookup->field) looked_up_column_ = bit;
    for (const schemas::Layout& layout : schema_.layouts) {
      if (layout.has(columns_[id].field)) columns_of_layout_[layout.index] |= bit;
    }
  }
}

void Index::match(std::span<const Event> events, Scratch& scratch, Sink& sink) const {
  read_burst(events, scratch.keys);
  std::span<Visit> visits = find_leaves(events, scratch);
  while (!visits.empty()) {
    const std::size_t count = sieve(visits, scratch.keys, scratch.candidates);
    Match* next = scratch.matches.data();
    for (auto [rows, mask, event] : std::span{scratch.candidates}.first(count)) {
      for (; mask != 0; mask &= mask - 1) {
        const Row& row = rows[std::countr_zero(mask)];
        bool passes = row.admits(scratch.keys, event);
        if (row.unfinished != nullptr)
          passes = passes && passes_in_full(*row.unfinished, events[event]);
        *next = {event, row.target};
        next += passes ? 1 : 0;
      }
    }
    sink.found({scratch.matches.data(), next});
  }
}

void Index::read_burst(std::span<const Event> events, BurstKeys& keys) const {
  for (std::size_t id = 0; id < columns_.size(); ++id) {
    read_keys(schema_, columns_[id], events, keys.of_column[id].data());
  }
  std::ranges::transform(events, keys.present.begin(), [&](const Event& event) {
    return columns_of_layout_[event.layout->index] |
           (event.resolved != schemas::kNoField ? looked_up_column_ : 0);
  });
}

std::span<Visit> Index::find_leaves(std::span<const Event> events, Scratch& scratch) const {
  const auto root = [&](Audience audience) -> const TrieNode& {
    return roots_[static_cast<std::size_t>(audience)];
  };
  Visit* next = scratch.visits.data();
  for (std::uint32_t i = 0; i < events.size(); ++i) {
    next = visit(root(Audience::kEveryEvent), scratch.keys, i, next);
    if (events[i].layout->role == schemas::Role::kStatus) [[unlikely]] {
      const bool is_resolved = events[i].resolved != schemas::kNoField;
      next = visit(root(is_resolved ? Audience::kResolvedStatus : Audience::kUnresolvedStatus),
                   scratch.keys, i, next);
    }
  }
  return {scratch.visits.data(), next};
}

bool Index::passes_in_full(const Entry& entry, const Event& event) const {
  const auto condition_holds = [&](const Condition& condition) {
    Key key = 0;
    read_keys(schema_, condition.column, {&event, 1}, &key);
    return event.has(condition.column.field) && condition.keys.contains(key);
  };
  const auto residual_holds = [&](Residual residual) {
    const Truth truth = evaluate(*entry.filter, residual.node, event, entry.sight);
    return truth == residual.wanted ||
           (truth == Truth::kUnknown && entry.sight == Sight::kIdentity);
  };
  return std::ranges::all_of(entry.term->conditions, condition_holds) &&
         std::ranges::all_of(entry.term->residuals, residual_holds);
}

}  // namespace penstock::matcher

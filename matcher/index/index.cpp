#include "matcher/index/index.h"

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>
#include <set>

#include "matcher/index/trie.h"

namespace penstock::matcher {
namespace {

using schemas::Event;
using Candidate = Index::Scratch::Candidate;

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

using Entries = std::array<std::vector<Entry>, kAudiences>;

/// The most used first, so that they share a quad. The one that the trie hashes needs no sieve.
std::vector<Column> choose_columns(const Entries& entries) {
  std::map<Column, std::size_t> uses;
  for (const Entry& entry : entries | std::views::join) {
    for (const Condition& condition : entry.term->conditions) ++uses[condition.column];
  }
  std::vector<Column> columns;
  for (const auto& [column, count] : uses) columns.push_back(column);
  std::ranges::stable_sort(columns, std::greater{}, [&](Column column) { return uses[column]; });
  columns.resize(std::min(columns.size(), kMaxColumns));
  if (const std::optional<ColumnId> top = top_column(entries.front(), columns)) {
    std::rotate(columns.begin() + *top, columns.begin() + *top + 1, columns.end());
  }
  return columns;
}

Visit* visit_below(const Branch& branch, const BurstKeys& keys, std::uint32_t event, Visit* next);

/// Appends the leaves that an event reaches from a node.
inline Visit* visit(const TrieNode& node, const BurstKeys& keys, std::uint32_t event, Visit* next) {
  if (!node.is_leaf())
    return node.is_empty() ? next : visit_below(node.branch(), keys, event, next);
  *next = {.leaf = &node.leaf(), .event = event};
  return next + 1;
}

[[gnu::always_inline]] inline Visit* visit(const Branch& branch, const BurstKeys& keys,
                                           std::uint32_t event, Visit* next) {
  if ((keys.present[event] >> branch.column() & 1) != 0) {
    next = visit(branch.child(keys.at(branch.column(), event)), keys, event, next);
  }
  return visit(branch.rest(), keys, event, next);
}

/// The recursion is kept out of line, so that the top of the trie can be inlined.
Visit* visit_below(const Branch& branch, const BurstKeys& keys, std::uint32_t event, Visit* next) {
  return visit(branch, keys, event, next);
}

/// Lists the rows that got through the sieve, and starts to load them all before any is read.
std::span<const Candidate> fetch_rows(std::span<const Sieved> sieved, Candidate* candidates) {
  Candidate* next = candidates;
  for (auto [rows, mask, event] : sieved) {
    do {
      const Row* row = rows + std::countr_zero(mask);
      __builtin_prefetch(row);
      *next++ = {row, event};
    } while ((mask &= mask - 1) != 0);
  }
  return {candidates, next};
}

}  // namespace

Index::Index(const schemas::Schema& schema, std::vector<Item> items)
    : schema_{schema},
      items_{std::move(items)},
      entries_{entries_for(Audience::kEveryEvent, items_),
               entries_for(Audience::kResolvedStatus, items_),
               entries_for(Audience::kUnresolvedStatus, items_)},
      reader_{schema, choose_columns(entries_)} {
  for (const std::vector<Entry>& entries : entries_)
    roots_.push_back(build_trie(entries, reader_.columns()));
}

Index::~Index() = default;

void Index::match(std::span<const Event> events, Scratch& scratch, Sink& sink) const {
  reader_.read(events, scratch.keys);
  std::span<Visit> visits = find_leaves(events, scratch);
  while (!visits.empty()) {
    const auto sieved =
        std::span{scratch.sieved}.first(sieve(visits, scratch.keys, scratch.sieved));
    Match* next = scratch.matches.data();
    for (const auto [row, event] : fetch_rows(sieved, scratch.candidates.data())) {
      bool passes = row->admits(scratch.keys, event);
      if (row->unfinished != nullptr)
        passes = passes && passes_in_full(*row->unfinished, events[event]);
      *next = {event, row->target};
      next += passes ? 1 : 0;
    }
    sink.found({scratch.matches.data(), next});
  }
}

std::span<Visit> Index::find_leaves(std::span<const Event> events, Scratch& scratch) const {
  const auto root = [&](Audience audience) -> const TrieNode& {
    return roots_[static_cast<std::size_t>(audience)];
  };
  const TrieNode& start = root(Audience::kEveryEvent);
  const Branch* top = start.is_leaf() || start.is_empty() ? nullptr : &start.branch();
  for (std::size_t i = 0; top != nullptr && i < events.size(); ++i) {
    top->prefetch(scratch.keys.at(top->column(), i));
  }
  Visit* next = scratch.visits.data();
  for (std::uint32_t i = 0; i < events.size(); ++i) {
    next =
        top != nullptr ? visit(*top, scratch.keys, i, next) : visit(start, scratch.keys, i, next);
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
    return event.has(condition.column.field) &&
           condition.keys.contains(key_of(schema_, condition.column, event));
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

#include "matcher/index/index.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "matcher/index/trie.h"
#include "matcher/index/vocabulary.h"

namespace penstock::matcher {
namespace {

using schemas::Event;
using Candidate = Index::Scratch::Candidate;

static_assert(Index::Scratch::kMaxVisitsOfEvent >= 2 << kMaxTrieDepth, "an event walks two tries");

std::vector<Entry> entries_for(Audience audience, std::span<const Index::Item> items,
                               Vocabulary& vocabulary) {
  const bool for_status = audience != Audience::kEveryEvent;
  std::vector<Entry> entries;
  std::set<TargetId> unconditional;  // needed once, however many of a target's rules say so
  for (const auto& [rule, target] : items) {
    for (const Term& term : rule->terms.at(static_cast<std::size_t>(audience))) {
      if (term.always_holds() && !unconditional.insert(target).second) continue;
      entries.push_back({.term = &vocabulary.adopt(term, rule->filter),
                         .filter = &rule->filter,
                         .target = target,
                         .sight = for_status ? Sight::kIdentity : Sight::kAll});
    }
  }
  return entries;
}

using Entries = std::array<std::vector<Entry>, kAudiences>;

/// The most used first, so that they share a quad. The one that the trie hashes needs no sieve.
std::vector<Column> choose_columns(const Entries& entries) {
  std::map<Column, std::size_t> uses;
  for (const std::vector<Entry>& of_audience : entries) {
    for (const Entry& entry : of_audience) {
      for (const Condition& condition : entry.term->conditions) ++uses[condition.column];
    }
  }
  std::vector<Column> columns;
  columns.reserve(uses.size());
  for (const auto& [column, count] : uses) columns.push_back(column);
  std::ranges::stable_sort(columns, std::greater{},
                           [&](const Column& column) { return uses[column]; });
  columns.resize(std::min(columns.size(), kMaxColumns));
  if (const std::optional<ColumnId> top = top_column(entries.front(), columns)) {
    std::rotate(columns.begin() + *top, columns.begin() + *top + 1, columns.end());
  }
  return columns;
}

/// Lists the leaves that each event of a burst reaches.
struct Walk {
  std::span<const Event> events;
  BurstKeys keys;
  const KeyReader& reader;
  const std::uint64_t* found;

  [[gnu::always_inline]] Visit* from(const TrieNode& node, std::size_t event, Visit* next) const {
    if (node.is_leaf()) [[likely]] {
      *next = {&node.leaf(), event};
      return next + 1;
    }
    return node.is_empty() ? next : through(node.branch(), event, next);
  }

  [[gnu::always_inline]] Visit* to_child(const Branch::Child& child, ColumnId column,
                                         std::size_t event, Visit* next) const {
    const Key key = keys.of(event)[column];
    const bool is_missing =
        key == 0 && (reader.present(events[event], found[event]) >> column & 1) == 0;
    return child.key != key || is_missing ? next : from(child.node, event, next);
  }

  [[gnu::noinline]] Visit* through(const Branch& branch, std::size_t event, Visit* next) const {
    const Branch::Child* child = branch.children().candidate(keys.of(event)[branch.column()]);
    return from(branch.rest(), event, to_child(*child, branch.column(), event, next));
  }

  /// The usual case, in which all the children are on their way before the first is read.
  Visit* all_through(const Branch& top, Visit* next) const {
    const ColumnId column = top.column();
    const Branch::Children children = top.children();
    std::array<const Branch::Child*, kBurst> candidates;
    for (std::size_t event = 0; event < events.size(); ++event) {
      __builtin_prefetch(candidates[event] = children.candidate(keys.of(event)[column]));
    }
    const bool has_rest = !top.rest().is_empty();
    for (std::size_t event = 0; event < events.size(); ++event) {
      next = to_child(*candidates[event], column, event, next);
      if (has_rest) next = from(top.rest(), event, next);
    }
    return next;
  }
};

/// Lists the rows that got through the sieve, and starts to load them all before any is read.
std::span<const Candidate> fetch_rows(std::span<const Sieved> sieved, Candidate* candidates) {
  Candidate* next = candidates;
  for (auto [visit, block, mask] : sieved) {
    const Row* rows = &visit->leaf->rows()[block * Block::kRows];
    do {
      const Row* row = rows + std::countr_zero(mask);
      __builtin_prefetch(row);
      *next++ = {row, visit->event};
    } while ((mask &= mask - 1) != 0);
  }
  return {candidates, next};
}

bool is_status(const Event& event) { return event.layout->role == schemas::Role::kStatus; }

}  // namespace

Index::Index(const schemas::Schema& schema, std::vector<Item> items,
             std::vector<schemas::BindingPtr> senders)
    : items_{std::move(items)},
      senders_{std::move(senders)},
      vocabulary_{std::make_unique<Vocabulary>()},
      entries_{entries_for(Audience::kEveryEvent, items_, *vocabulary_),
               entries_for(Audience::kResolvedStatus, items_, *vocabulary_),
               entries_for(Audience::kUnresolvedStatus, items_, *vocabulary_)},
      reader_{schema, senders_, *vocabulary_, choose_columns(entries_)} {
  for (const std::vector<Entry>& entries : entries_) {
    roots_.push_back(build_trie(entries, reader_.columns()));
  }
}

Index::~Index() = default;

void Index::match(std::span<const Event> events, Scratch& scratch, Sink& sink) const {
  const BurstKeys keys = reader_.read(events, scratch.reading);
  const auto check = [&](std::span<const Sieved> sieved) {
    Match* next = scratch.matches.data();
    for (const auto [row, event] : fetch_rows(sieved, scratch.candidates.data())) {
      bool passes =
          row->admits(keys.of(event), reader_.present(events[event], scratch.reading.found[event]));
      if (row->unfinished != nullptr) {
        passes = passes && passes_in_full(*row->unfinished, events[event]);
      }
      *next = {static_cast<std::uint32_t>(event), row->target};
      next += passes ? 1 : 0;
    }
    sink.found({scratch.matches.data(), next});
  };
  sieve(find_leaves(events, keys, scratch), keys, scratch.sieved, check);
}

std::span<Visit> Index::find_leaves(std::span<const Event> events, BurstKeys keys,
                                    Scratch& scratch) const {
  const TrieNode& every_event = roots_[static_cast<std::size_t>(Audience::kEveryEvent)];
  const TrieNode& resolved = roots_[static_cast<std::size_t>(Audience::kResolvedStatus)];
  const TrieNode& unresolved = roots_[static_cast<std::size_t>(Audience::kUnresolvedStatus)];
  const Walk walk{events, keys, reader_, scratch.reading.found.data()};
  Visit* const visits = scratch.visits.data();
  Visit* next = visits;

  const bool wants_status = !resolved.is_empty() || !unresolved.is_empty();
  if (!every_event.is_leaf() && !every_event.is_empty() &&
      !(wants_status && std::ranges::any_of(events, is_status))) {
    return {next, walk.all_through(every_event.branch(), next)};
  }
  for (std::size_t i = 0; i < events.size(); ++i) {
    next = walk.from(every_event, i, next);
    if (is_status(events[i])) {
      next = walk.from(events[i].resolved != schemas::kNoField ? resolved : unresolved, i, next);
    }
  }
  return {visits, next};
}

bool Index::passes_in_full(const Entry& entry, const Event& event) const {
  const auto condition_holds = [&](const Condition& condition) {
    const std::optional<Key> key = reader_.key_of(condition.column, event);
    return key && condition.keys.contains(*key);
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

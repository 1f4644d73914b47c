#include "matcher/selection.h"

#include <algorithm>
#include <map>
#include <new>

#include "matcher/index/index.h"
#include "matcher/parallel.h"

namespace penstock::matcher {
namespace {

/// A compiled rule is many times the size of a packed one, so a bulk goes through in parts.
constexpr std::size_t kRulesAtOnce = 4096;
constexpr std::size_t kRulesOfTask = 64;

}  // namespace

Selection::Selection(const schemas::Schema& schema, Settings settings)
    : schema_{schema},
      settings_{settings},
      memory_{std::make_unique<Memory>(schema, Memory::Limits{settings.keys, settings.orders})},
      shards_(settings.shards),
      targets_{settings.targets} {
  for (Shard& shard : shards_) {
    shard.index = std::make_unique<Index>(schema, *memory_, settings.filters, settings.engine);
  }
}

Selection::~Selection() = default;

void Selection::open(TargetId target, bool follows) { reopened_.emplace_back(target, follows); }

tl::expected<std::vector<Selection::Ticket>, Refusal> Selection::add(
    std::span<const Request> requests) {
  std::vector<Ticket> tickets;
  tickets.reserve(requests.size());
  tl::expected<void, Refusal> outcome;
  try {
    outcome = add_each(requests, tickets);
  } catch (const std::bad_alloc&) {
    outcome = tl::unexpected{Refusal{std::min(tickets.size(), requests.size() - 1),
                                     {"there is no memory left for this filter"}}};
  }
  if (outcome) return tickets;
  for (const Ticket ticket : tickets) remove(ticket);
  for (Shard& shard : shards_) shard.index->drop_uncompiled_patterns();
  return tl::unexpected{std::move(outcome.error())};
}

tl::expected<void, Refusal> Selection::add_each(std::span<const Request> requests,
                                                std::vector<Ticket>& tickets) {
  std::vector<Result<Rule>> rules;
  while (tickets.size() < requests.size()) {
    const std::span<const Request> rest = requests.subspan(tickets.size());
    rules.resize(std::min(rest.size(), kRulesAtOnce));
    in_parallel(
        rules.size(),
        [&](std::size_t i) { rules[i] = compile(schema_, rest[i].filter, rest[i].options); },
        kRulesOfTask);
    for (Result<Rule>& rule : rules) {
      const std::size_t position = tickets.size();
      const TargetId target = requests[position].target;
      Index& index = *shards_[shard_of(target)].index;
      const Result<RuleId> id = std::move(rule).and_then(
          [&](Rule&& own) { return index.add(std::move(own), target, position); });
      if (!id) return tl::unexpected{Refusal{position, id.error()}};
      tickets.push_back({*id, target});
    }
  }
  for (Shard& shard : shards_) {
    if (auto compiled = shard.index->compile_patterns(); !compiled) return compiled;
  }
  return {};
}

void Selection::remove(Ticket ticket) {
  shards_[shard_of(ticket.target)].index->remove(ticket.rule, ticket.target);
}

void Selection::admit(const schemas::BindingPtr& sender) {
  for (Shard& shard : shards_) shard.index->admit(sender);
}

Selection::Patches Selection::commit() {
  Patches patches{.shards = std::vector<Patch>(shards())};
  commit_targets(patches.shards);
  for (std::size_t i = 0; i < shards(); ++i) shards_[i].index->commit(patches.shards[i]);
  memory_->commit(patches.reader);
  return patches;
}

void Selection::commit_targets(std::vector<Patch>& patches) {
  std::map<TargetId, bool> latest;
  for (const auto& [target, follows] : std::exchange(reopened_, {})) latest[target] = follows;
  std::map<std::size_t, std::size_t> followers;
  std::map<std::size_t, std::uint32_t> follower_ends;
  for (const auto& [target, follows] : latest) {
    const std::size_t shard = shard_of(target);
    followers.try_emplace(shard, shards_[shard].followers).first->second +=
        (follows ? 1 : 0) - (targets_[target].follows ? 1 : 0);
    patches[shard].write(targets_[target], {++generations_, follows});
    if (targets_[target].follows) follower_ends[shard] = generations_;
  }
  for (const auto& [shard, count] : followers)
    patches[shard].write(shards_[shard].followers, count);
  for (const auto& [shard, generation] : follower_ends)
    patches[shard].write(shards_[shard].last_follower_end, generation);
}

void Selection::commit_now() {
  const Patches patches = commit();
  patches.reader.apply();
  for (const Patch& patch : patches.shards) patch.apply();
}

bool Selection::wants_commit() const {
  return std::ranges::any_of(
      shards_, [](const Shard& shard) { return shard.index->regexes().has_merged(); });
}

bool Selection::is_working_in_background() const {
  return std::ranges::any_of(
      shards_, [](const Shard& shard) { return shard.index->regexes().is_merging(); });
}

std::uint64_t Selection::matches(Ticket ticket) const {
  return shards_[shard_of(ticket.target)].index->matches(ticket.rule);
}

Readings Selection::readings() const { return memory_->readings(); }

}  // namespace penstock::matcher

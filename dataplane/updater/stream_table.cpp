#include "dataplane/updater/stream_table.h"

#include <algorithm>

#include "dataplane/stream/session_name.h"

namespace penstock::dataplane {

StreamTable::StreamTable(std::size_t shards) : free_(shards) {
  for (TargetId first = 0; first < shards; ++first) free_[first].insert(first);
}

void StreamTable::leave(TargetId target, std::uint64_t hash) {
  Tally& tally = drafted(*by_target_[target]);
  --tally.subscriptions;
  tally.hash -= hash;
  --drafted_audience_.subscriptions;
  drafted_audience_.without_code -= by_target_[target]->options.can_be_left_code() ? 0 : 1;
}

Result<StreamTable::TargetId> StreamTable::join(const plant::Subscription& subscription,
                                                std::uint64_t hash, Open open) {
  TRY_ASSIGN(const Record* record, stream_for(subscription, open));
  if (record->options != subscription.options) {
    return fail("it disagrees with the options of the stream to {}", to_string(subscription.to));
  }
  Tally& tally = drafted(*record);
  ++tally.subscriptions;
  tally.hash += hash;
  ++drafted_audience_.subscriptions;
  drafted_audience_.without_code += record->options.can_be_left_code() ? 0 : 1;
  return record->target;
}

Result<const StreamTable::Record*> StreamTable::stream_for(const plant::Subscription& subscription,
                                                           Open open) {
  if (const auto fresh = opening_.find(subscription.to); fresh != opening_.end()) {
    return &fresh->second;
  }
  if (const auto old = running_.find(subscription.to); old != running_.end()) {
    const Record& record = old->second;
    if (record.options == subscription.options || drafted(record).subscriptions != 0) {
      return &record;
    }
  }
  // By the destination alone, so that its recovery address is the same after a restart.
  // A causal or tracked one stays where its stamps and places are known.
  std::set<TargetId>& free = free_[subscription.options.is_causal || subscription.options.is_tracked
                                       ? 0
                                       : hash_of({subscription.to.key()}) % free_.size()];
  const TargetId target = *free.begin();
  if (target >= plant::kMaxStreamsOfChannel) {
    return fail("a channel has at most {} streams on each of its workers",
                plant::kMaxStreamsOfChannel / free_.size());
  }
  TRY_ASSIGN(std::unique_ptr<Stream> stream, open(subscription, target));
  if (free.size() == 1) free.insert(target + free_.size());
  free.erase(target);
  return &(opening_[subscription.to] = {subscription.to, subscription.options, target,
                                        std::move(stream)});
}

StreamTable::Tally& StreamTable::drafted(const Record& record) {
  return tallies_.try_emplace(record.target, record.tally).first->second;
}

StreamTable::Outcome StreamTable::commit() {
  Outcome outcome;
  for (const auto& [target, tally] : tallies_) {
    Record* const record = target < by_target_.size() ? by_target_[target] : nullptr;
    if (record == nullptr) continue;
    record->tally = tally;
    if (tally.subscriptions != 0) {
      outcome.kept.push_back(record);
      continue;
    }
    outcome.closed.push_back(std::move(running_.extract(record->to).mapped()));
    by_target_[target] = nullptr;
    free_[target % free_.size()].insert(target);
  }
  for (auto& [to, fresh] : std::exchange(opening_, {})) {
    Record& record = running_[to] = std::move(fresh);
    record.tally = tallies_.at(record.target);
    by_target_.resize(std::max<std::size_t>(by_target_.size(), record.target + 1));
    outcome.opened.push_back(by_target_[record.target] = &record);
  }
  while (!by_target_.empty() && by_target_.back() == nullptr) by_target_.pop_back();
  tallies_.clear();
  audience_ = drafted_audience_;
  return outcome;
}

void StreamTable::abandon() {
  for (const auto& [to, record] : opening_) {
    free_[record.target % free_.size()].insert(record.target);
  }
  opening_.clear();
  drafted_audience_ = audience_;
  tallies_.clear();
}

}  // namespace penstock::dataplane

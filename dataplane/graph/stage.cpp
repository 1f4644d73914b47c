#include "dataplane/graph/stage.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace penstock::dataplane {
namespace {

/// Enough for a full burst of ordinary events.
constexpr std::uint64_t kStepsInSlice = 1'000'000;
constexpr std::uint64_t kStepsForItem = 100;
constexpr std::size_t kBytesInStep = 16;
/// Several times what a step takes.
constexpr Duration kRestForStep = std::chrono::nanoseconds{2};
constexpr std::size_t kMaxWaitingResults = 1 << 20;

bool has_live_source(const StagePlan& plan) {
  return std::ranges::any_of(std::span{plan.conduits}.subspan(plan.finishing),
                             [](const Conduit* each) { return each->latest_feed.is_live; });
}

}  // namespace

bool Stage::poll(const StagePlan& plan, Instant now, bool has_input) {
  if (plan.is_paused) return false;
  if (std::exchange(plan_, &plan) != &plan && plan.finishing == 0) go_stale_if_unfed(plan);
  Conduit* conduit = next_conduit(plan);
  if (conduit == nullptr) return false;
  if (has_input && now < rests_until_) return true;

  std::uint64_t steps = 0;
  const auto may_go_on = [&] {
    return steps < kStepsInSlice && results_.queued_bytes() < kMaxWaitingResults;
  };
  for (; conduit != nullptr && may_go_on(); conduit = next_conduit(plan)) {
    Pipe& pipe = conduit->pipe();
    const Item* item = pipe.peek();
    if (item->kind != Item::Kind::kFeed && told_) pass_on_feed(*conduit, plan);
    for (const std::uint64_t turn = item->turn;
         item != nullptr && item->turn == turn && may_go_on(); item = pipe.peek()) {
      steps += kStepsForItem + item->size / kBytesInStep + take(*item, *conduit, plan);
      pipe.take(*item);
    }
    pipe.release();
  }
  if (steps >= kStepsInSlice) rests_until_ = now + steps * kRestForStep;
  return true;
}

Conduit* Stage::next_conduit(const StagePlan& plan) {
  Conduit* earliest = nullptr;
  for (std::size_t i = 0; i < plan.conduits.size(); ++i) {
    Conduit* const conduit = plan.conduits[i];
    const Item* item = conduit->pipe().peek();
    if (item == nullptr) continue;
    if (earliest == nullptr || item->turn < earliest->pipe().peek()->turn) earliest = conduit;
    if (i < plan.finishing) break;
  }
  return earliest;
}

std::uint64_t Stage::take(const Item& item, Conduit& conduit, const StagePlan& plan) {
  switch (item.kind) {
    case Item::Kind::kEvent: return run(item, plan);
    case Item::Kind::kFeed:
      conduit.latest_feed = item.as<FeedState>();
      pass_on_feed(conduit, plan);
      return 0;
    case Item::Kind::kEndOfSession:
      conduit.latest_feed.is_live = false;
      // One source's day may end while another's goes on.
      if (plan.is_merge) {
        go_stale_if_unfed(plan);
        return 0;
      }
      if (plan.state != nullptr) plan.state->forget(*plan.program);
      told_.reset();
      break;
    default: counters_.made_at_source.add(item.is_event() ? 1 : 0);
  }
  results_.push(item, item.bytes());
  return 0;
}

std::uint64_t Stage::run(const Item& item, const StagePlan& plan) {
  if (plan.program == nullptr) {
    results_.push(item, item.bytes());
    return 0;
  }
  const auto sender =
      std::ranges::lower_bound(plan.senders, item.format, {}, &StagePlan::Sender::format);
  if (sender == plan.senders.end() || sender->format != item.format) [[unlikely]] {
    // The channel turns an event of no known layout into a gap.
    results_.push({}, {});
    return 0;
  }
  if (sender->for_consumers != FormatId{}) {
    counters_.left_to_consumers.add();
    results_.push({.kind = Item::Kind::kForConsumer, .format = sender->for_consumers},
                  item.bytes());
    return 0;
  }

  const transform::Outcome outcome =
      sender->code->run(item.event(*plan.schema, *sender->binding), workspace_, plan.state);
  counters_.steps.add(outcome.steps);
  if (outcome.fault != nullptr) {
    note(*outcome.fault, *plan.mishaps);
  } else if (plan.program->source.output) {
    for (const Bytes output : workspace_.outputs())
      results_.push({.kind = Item::Kind::kOutput}, output);
  } else if (outcome.passes) {
    results_.push(item, item.bytes());
  }
  return outcome.steps +
         (plan.program->first_state.size() + plan.program->first_statics.size()) / kBytesInStep;
}

/// A merge is live while any of its sources is.
void Stage::pass_on_feed(const Conduit& conduit, const StagePlan& plan) {
  FeedState feed = conduit.latest_feed;
  feed.is_live = feed.is_live || (plan.is_merge && has_live_source(plan));
  tell(feed);
}

/// When a source has ended or gone, and so will say no more.
void Stage::go_stale_if_unfed(const StagePlan& plan) {
  if (!told_ || has_live_source(plan)) return;
  FeedState feed = *told_;
  feed.is_live = false;
  tell(feed);
}

void Stage::tell(const FeedState& feed) {
  if (told_ == feed) return;
  told_ = feed;
  results_.push({.kind = Item::Kind::kFeed}, bytes_in(feed));
}

void Stage::note(const transform::Fault& fault, Mishaps& mishaps) {
  const bool is_skip = fault.kind == transform::Fault::Kind::kAbsent;
  (is_skip ? mishaps.skip : mishaps.fault).set(std::bit_cast<std::uint64_t>(fault));
  (is_skip ? counters_.skipped : counters_.faults).add();
}

Readings Stage::readings() const {
  return {{"faults", counters_.faults.value()},
          {"skipped", counters_.skipped.value()},
          {"steps", counters_.steps.value()},
          {"made_at_source", counters_.made_at_source.value()},
          {"left_to_consumers", counters_.left_to_consumers.value()}};
}

}  // namespace penstock::dataplane

#include "dataplane/channel/fanout.h"

#include <algorithm>
#include <utility>

#include "dataplane/cluster/author.h"
#include "dataplane/graph/conduit.h"
#include "dataplane/stream/session_name.h"

namespace penstock::dataplane {
namespace {

constexpr Duration kSweepInterval = std::chrono::milliseconds{50};

/// Of its start alone, since an event may have megabytes.
std::uint64_t fingerprint(Bytes event) {
  return hash_of(event.first(std::min<std::size_t>(event.size(), 256)));
}

/// Enough for all that waited behind a gap, or for the largest events of one burst.
std::size_t spill_size(const config::Dataplane& settings) {
  return 8 * settings.reorder_bytes + settings.history;
}

}  // namespace

Fanout::Fanout(const matcher::Selection& selection, const config::Dataplane& settings,
               std::span<const Shard::Bench> benches, Recorder* recorder)
    : reader_{selection}, recorder_{recorder}, stamps_{benches.front().stamps} {
  if (benches.size() > 1) {
    relay_ = std::make_unique<Relay>(benches.front().pools, spill_size(settings));
  }
  for (const Shard::Bench& bench : benches) {
    shards_.push_back(
        std::make_unique<Shard>(selection, shards_.size(), outlets_.begin(), bench, settings));
    if (shards_.size() > 1) taps_.push_back(&relay_->add_tap(*shards_.back()));
  }
}

bool Fanout::take_up(const ChannelPlan& plan) {
  if (std::exchange(plan_, &plan) == &plan) return false;
  plan.reader_patch.apply();
  const auto any = [&](auto list) {
    return std::ranges::any_of(plan.shards,
                               [&](const auto& shard) { return !(shard.*list).empty(); });
  };
  // A stream that opens before the feed moves on must not take the name of one just ended.
  if (any(&ChannelPlan::Difference::closed)) place_hash_ = hash_of({place_hash_});
  has_new_streams_ = has_new_streams_ || any(&ChannelPlan::Difference::opened);
  // A booked change must come to the same names on an appliance that has had other leases.
  step::Origin origin = stream_origin();
  if (plan.kept_change) {
    origin.hash =
        hash_of({session_hash_, counters_.next.value(), *plan.kept_change, ++kept_changes_});
  }
  dispatch(step::TakeUp{&plan, origin, are_streams_named_});
  counters_.took_up_at.set(feed_.position);
  return true;
}

void Fanout::begin_session(std::uint64_t origin, const wire::SessionName& name,
                           std::uint64_t first) {
  reader_.forget();
  enter_session(origin, name, first);
}

void Fanout::resume(std::uint64_t origin, const wire::SessionName& name, std::uint64_t next) {
  enter_session(hash_of({origin, recorder_->position()}), name, next);
  are_streams_named_ = true;
}

wire::SessionName Fanout::name() const {
  wire::SessionName letters{};
  std::ranges::copy(name_, letters.begin());
  return letters;
}

void Fanout::enter_session(std::uint64_t origin, const wire::SessionName& name,
                           std::uint64_t first) {
  std::ranges::copy(name, name_.begin());
  feed_.session = session_hash_ = origin;
  is_in_session_ = true;
  is_after_gap_ = false;
  counters_.first.set(first);
  counters_.next.set(first);
}

void Fanout::name_streams_alike(std::uint64_t origin, std::uint64_t first, std::uint64_t next) {
  finish_burst();
  session_hash_ = origin;
  counters_.first.set(first);
  counters_.next.set(next);
  kept_changes_ = 0;
  is_after_gap_ = false;
  are_names_alike_ = true;
  dispatch(step::BeginSession{{origin, true}, !std::exchange(are_streams_named_, true)});
}

void Fanout::set_muted(bool is_muted) {
  finish_burst();
  dispatch(step::Mute{is_muted});
}

void Fanout::close() {
  finish_burst();
  dispatch(step::EndSession{.is_last = true});
  if (recorder_ != nullptr) recorder_->publish();
}

void Fanout::end_session() {
  finish_burst();
  if (recorder_ != nullptr) recorder_->end_session();
  dispatch(step::EndSession{});
  for (Conduit* conduit : plan_->conduits) {
    if (conduit != nullptr) conduit->end_session(feed_);
  }
  is_in_session_ = are_streams_named_ = false;
}

template <typename Record>
std::size_t Fanout::read(std::span<const Bytes> events, const schemas::Binding& binding,
                         rte_mbuf* buffer, Record record) {
  if (!are_streams_named_) [[unlikely]] {
    name_streams(events.front());
  }
  std::size_t bad = 0;
  while (!events.empty()) {
    rte_mbuf** buffers = buffers_.data() + reader_.events().size();
    const std::size_t added = reader_.add(events, binding);
    std::fill_n(buffers, added, buffer);
    is_after_gap_ = is_after_gap_ && added == 0;
    counters_.next.add(added);
    if (recorder_ != nullptr && added != 0) record(events.first(added));
    events = events.subspan(added);
    if (reader_.is_full()) {
      finish_burst();
    } else if (!events.empty()) {
      add_malformed();
      ++bad;
      events = events.subspan(1);
    }
  }
  return bad;
}

std::size_t Fanout::add(std::span<const Bytes> events, const schemas::Binding& binding,
                        rte_mbuf* buffer) {
  return read(events, binding, buffer,
              [this](std::span<const Bytes> good) { recorder_->add_run(good); });
}

bool Fanout::add_loose(Bytes event, const schemas::Binding& binding) {
  const auto record = [this](std::span<const Bytes> /*good*/) {
    recorder_->add_loose(reader_.events().back(), false);
  };
  return read({&event, 1}, binding, nullptr, record) == 0;
}

bool Fanout::add_large(const wire::native::EventLog::Entry& entry, const schemas::Binding& binding,
                       const rte_mbuf* fragments) {
  finish_burst();
  if (!add_loose(entry.record.event, binding)) return false;
  const Parcel parcel{.event = entry.record.event,
                      .format = binding.format.get(),
                      .fragments = fragments,
                      .logged = entry};
  finish_burst(&parcel);
  return true;
}

void Fanout::add(const schemas::Event& event) {
  buffers_[reader_.events().size()] = nullptr;
  reader_.add(event);
  if (recorder_ != nullptr) recorder_->add_loose(event, true);
  is_after_gap_ = false;
  counters_.next.add();
  if (reader_.is_full()) finish_burst();
}

void Fanout::add_for_consumers(Bytes event, const ndr::Format& format) {
  finish_burst();
  is_after_gap_ = false;
  counters_.next.add();
  shards_.front()->give_to_consumers(event, format);
}

bool Fanout::add_to_lane(FormatId lane, Bytes output) {
  finish_burst();
  bool is_known = false;
  for (Conduit* conduit : plan_->conduits) {
    if (conduit == nullptr || conduit->lane() != lane) continue;
    conduit->add_output(output, feed_);
    is_known = true;
  }
  return is_known;
}

void Fanout::add_malformed() {
  counters_.malformed.add();
  add_gap(1, journal::Kind::kMalformed);
}

void Fanout::finish_burst(const Parcel* large) {
  if (reader_.events().empty()) return;
  const matcher::Burst burst = reader_.take();
  place_hash_ = fingerprint(burst.events.back().bytes);
  counters_.events.add(burst.events.size());
  if (!plan_->causal.empty()) [[unlikely]] {
    const std::uint64_t stamp = ++*stamps_;
    for (Stream* stream : plan_->causal) stream->expect_stamp(stamp);
  }
  dispatch(step::Events{burst, buffers_.data(), large}, burst.events.size());
}

/// The others first, so that all work on it at once.
void Fanout::dispatch(const Step& step, std::size_t events) {
  if (recorder_ != nullptr)
    feed_.position = recorder_->position() - events - reader_.events().size();
  if (author_ != nullptr) author_->add(step);
  if (relay_) relay_->send(step, feed_);
  shards_.front()->take(step, feed_);
}

void Fanout::name_streams(Bytes first_event) {
  place_hash_ = fingerprint(first_event);
  kept_changes_ = 0;
  are_streams_named_ = true;
  // Only now, so that a replay finds the turn where the streams did.
  if (recorder_ != nullptr) recorder_->begin_session(name(), counters_.next.value());
  dispatch(step::BeginSession{stream_origin()});
}

step::Origin Fanout::stream_origin() const {
  return {hash_of({session_hash_, counters_.next.value(), place_hash_}), are_names_alike_};
}

/// Events missing in a row are one gap, whether they were lost or malformed.
void Fanout::add_gap(std::uint64_t count, journal::Kind kind) {
  if (!are_streams_named_) begin_streams();
  const bool goes_on = std::exchange(is_after_gap_, true);
  finish_burst();
  counters_.next.add(count);
  if (recorder_ != nullptr) recorder_->add_gap(kind, count);
  if (author_ != nullptr) author_->add_gap(count);
  for (Conduit* conduit : plan_->conduits) {
    if (conduit != nullptr) conduit->add_gap(count, feed_);
  }
  if (!std::exchange(has_new_streams_, false) && goes_on) return;
  dispatch(step::Gap{count, goes_on});
}

void Fanout::sweep(Instant now) {
  Shard& own = *shards_.front();
  if (!own.is_sweeping()) {
    dispatch(step::Pulse{});
    for (Conduit* conduit : plan_->conduits) {
      if (conduit != nullptr) conduit->catch_up(is_in_session_ ? &feed_ : nullptr);
    }
  }
  own.sweep(now);
  if (!own.is_sweeping()) next_sweep_ = now + kSweepInterval;
}

void Fanout::report(plant::ChannelReport& report) const {
  report.session = wire::to_string(name());
  report.first_sequence = counters_.first.value();
  report.next_sequence = counters_.next.value();
  const auto total = [&](auto count) {
    std::uint64_t sum = 0;
    for (const std::unique_ptr<Shard>& shard : shards_) sum += (*shard.*count)();
    return sum;
  };
  report.counters.insert(report.counters.end(),
                         {{"bad_requests", total(&Shard::bad_requests)},
                          {"foreign_requests", total(&Shard::foreign_requests)},
                          {"capped_requests", total(&Shard::capped_requests)},
                          {"unresolved", reader_.unresolved()},
                          {"followed_orders", total(&Shard::followed_orders)},
                          {"deliveries", total(&Shard::deliveries)},
                          {"overruns", relay_ ? relay_->overruns() : 0}});
}

}  // namespace penstock::dataplane

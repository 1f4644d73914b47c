#include "dataplane/channel/fanout.h"

#include <algorithm>
#include <utility>

#include "dataplane/stream/session_name.h"
#include "wire/packet.h"

namespace penstock::dataplane {
namespace {

constexpr Duration kSweepInterval = std::chrono::milliseconds{50};
/// A sweep over many streams is spread over polls, so that it never holds up the input.
constexpr std::size_t kStreamsInOneStep = 64;

/// Of its start alone, since an event may have megabytes.
std::uint64_t fingerprint(Bytes event) {
  return hash_of(event.first(std::min<std::size_t>(event.size(), 256)));
}

}  // namespace

template <typename Visit>
void Fanout::for_each_stream(Visit visit) const {
  for (const ChannelPlan::Outlet& outlet : plan_->outlets) {
    if (outlet.stream != nullptr) visit(outlet);
  }
}

Fanout::Fanout(const schemas::Schema& schema, const config::Dataplane& settings, Outbox& outbox)
    : outbox_{outbox},
      selector_{schema,
                {.targets = plant::kMaxStreamsOfChannel,
                 .followed_orders = settings.max_followed_orders}},
      history_{settings.history} {}

void Fanout::take_up(const ChannelPlan& plan) {
  if (std::exchange(plan_, &plan) == &plan) return;
  for (Stream* stream : plan.closed) stream->end_session();
  // A stream that opens before the feed moves on must not take the name of one just ended.
  if (!plan.closed.empty()) place_hash_ = hash_of({place_hash_});
  if (!plan.opened.empty()) is_after_gap_ = false;  // they have not been told of it
  if (!are_streams_named_) return;
  for (const matcher::TargetId target : plan.opened) begin_stream(plan.outlets[target]);
}

void Fanout::begin_session(std::uint64_t origin, std::uint64_t first) {
  selector_.forget();
  session_hash_ = origin;
  is_in_session_ = true;
  is_after_gap_ = false;
  counters_.first.set(first);
  counters_.next.set(first);
}

void Fanout::end_session() {
  finish_burst();
  for_each_stream([](const ChannelPlan::Outlet& outlet) { outlet.stream->end_session(); });
  is_in_session_ = are_streams_named_ = false;
}

std::size_t Fanout::add(std::span<const Bytes> events, const schemas::Binding& binding,
                        rte_mbuf* buffer) {
  if (!are_streams_named_) [[unlikely]] {
    name_streams(events.front());
  }
  std::size_t bad = 0;
  while (!events.empty()) {
    rte_mbuf** buffers = buffers_.data() + selector_.burst().size();
    const std::size_t added = selector_.add(events, binding);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < added; ++i) buffers[i] = buffer;
    is_after_gap_ = is_after_gap_ && added == 0;
    counters_.next.add(added);
    events = events.subspan(added);
    if (selector_.is_full()) {
      finish_burst();
    } else if (!events.empty()) {
      add_malformed();
      ++bad;
      events = events.subspan(1);
    }
  }
  return bad;
}

bool Fanout::add_large(const wire::native::EventLog::Entry& entry, const schemas::Binding& binding,
                       const rte_mbuf* fragments) {
  finish_burst();
  if (add({&entry.record.event, 1}, binding, nullptr) != 0) return false;
  parcel_ = {.event = entry.record.event,
             .format = binding.format.get(),
             .fragments = fragments,
             .logged = entry};
  finish_burst();
  return true;
}

void Fanout::add_malformed() {
  counters_.malformed.add();
  add_gap(1);
}

void Fanout::add_gap(std::uint64_t count) {
  if (!are_streams_named_) begin_streams();
  signal_gap(count);
  counters_.next.add(count);
}

void Fanout::finish_burst() {
  const std::span<const schemas::Event> burst = selector_.burst();
  if (burst.empty()) return;
  place_hash_ = fingerprint(burst.back().bytes);
  counters_.events.add(burst.size());
  selector_.run(*plan_->selection, *this);
  parcel_.format = nullptr;
}

void Fanout::deliver(std::span<const schemas::Event> burst,
                     std::span<const matcher::Match> matches) {
  counters_.deliveries.add(matches.size());
  const ChannelPlan::Outlet* outlets = plan_->outlets.data();
  if (plan_->is_verbatim) {
    for (const auto [event, target] : matches) {
      outbox_.append(*outlets[target].stream, wire::with_length(burst[event].bytes),
                     buffers_[event]);
    }
    return;
  }
  for (const auto [position, target] : matches) {
    const schemas::Event& event = burst[position];
    if (parcel_.format == nullptr || parcel_.event.data() != event.bytes.data()) {
      parcel_ = {.event = event.bytes, .format = &event.format(), .buffer = buffers_[position]};
    }
    outbox_.add(*outlets[target].stream, parcel_);
  }
}

void Fanout::withhold(matcher::TargetId target) {
  counters_.deliveries.add();
  plan_->outlets[target].stream->withhold();
}

void Fanout::name_streams(Bytes first_event) {
  place_hash_ = fingerprint(first_event);
  are_streams_named_ = true;
  for_each_stream([&](const ChannelPlan::Outlet& outlet) { begin_stream(outlet); });
}

void Fanout::begin_stream(const ChannelPlan::Outlet& outlet) const {
  outlet.stream->begin_session(
      hash_of({session_hash_, counters_.next.value(), place_hash_, outlet.subscriptions}));
}

/// Nobody knows who would have got the missing events, so every stream is told. Events missing in a
/// row are one gap, whether they were lost or malformed.
void Fanout::signal_gap(std::uint64_t count) {
  if (std::exchange(is_after_gap_, true)) return;
  finish_burst();
  for_each_stream([&](const ChannelPlan::Outlet& outlet) { outlet.stream->signal_gap(count); });
}

void Fanout::sweep(Instant now, bool feed_is_live) {
  const std::size_t end = std::min(sweep_at_ + kStreamsInOneStep, plan_->outlets.size());
  for (; sweep_at_ < end; ++sweep_at_) {
    if (Stream* stream = plan_->outlets[sweep_at_].stream) stream->keep_alive(now, feed_is_live);
  }
  if (end == plan_->outlets.size()) {
    sweep_at_ = 0;
    next_sweep_ = now + kSweepInterval;
  }
}

void Fanout::report(plant::ChannelReport& report) const {
  report.first_sequence = counters_.first.value();
  report.next_sequence = counters_.next.value();
  report.counters.insert(report.counters.end(), {{"unresolved", selector_.unresolved()},
                                                 {"followed_orders", selector_.followed_orders()},
                                                 {"deliveries", counters_.deliveries.value()}});
}

}  // namespace penstock::dataplane

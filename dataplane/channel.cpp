#include "dataplane/channel.h"

#include <algorithm>
#include <utility>

#include "dataplane/session_name.h"

namespace penstock::dataplane {
namespace {

using wire::Sequence;
using Origin = wire::Sequencer::Origin;

constexpr Duration kSweepInterval = std::chrono::milliseconds{50};
/// A sweep over many streams is spread over polls, so that it never holds up the input.
constexpr std::size_t kStreamsInOneStep = 64;

}  // namespace

template <typename Visit>
void Channel::for_each_stream(Visit visit) const {
  for (const ChannelPlan::Outlet& outlet : plan_->outlets) {
    if (outlet.stream != nullptr) visit(outlet);
  }
}

Channel::Channel(const plant::Channel& spec, const schemas::Schema& schema,
                 const config::Dataplane& settings, Outbox& outbox)
    : outbox_{outbox},
      sequencer_{{.lines = spec.listen.size(),
                  .gap_timeout = spec.gap_timeout,
                  .reorder_bytes = settings.reorder_bytes},
                 *this},
      selector_{schema,
                {.targets = plant::kMaxStreamsOfChannel,
                 .followed_orders = settings.max_followed_orders}},
      declared_{*schema.declared},
      incarnation_{spec.incarnation},
      stale_after_{spec.stale_after} {}

void Channel::take_up(const ChannelPlan& plan) {
  if (std::exchange(plan_, &plan) == &plan) return;
  for (Stream* stream : plan.closed) stream->end_session();
  // A stream that opens before the feed moves on must not take the name of one just ended.
  if (!plan.closed.empty()) place_hash_ = hash_of({place_hash_});
  if (!plan.opened.empty()) is_after_gap_ = false;  // they have not been told of it
  if (!are_streams_named_) return;
  for (const matcher::TargetId target : plan.opened) begin_stream(plan.outlets[target]);
}

void Channel::accept(const nic::Datagram& datagram, std::size_t line, Instant now) {
  arriving_ = datagram.buffer;
  if (sequencer_.accept(datagram.payload, line, now)) last_heard_ = now;
  if (is_in_session_ && !are_streams_named_) [[unlikely]] {
    if (sequencer_.deadline() == kNever) name_streams({});  // begun by a heartbeat
  }
}

void Channel::finish_burst() {
  const std::span<const schemas::Event> burst = selector_.burst();
  if (burst.empty()) return;
  place_hash_ = hash_of(burst.back().bytes);
  counters_.events.add(burst.size());
  selector_.run(*plan_->selection, *this);
}

void Channel::run_timers(Instant now) {
  if (now >= sequencer_.deadline()) sequencer_.poll(now);
  if (now >= next_sweep_) sweep(now);
}

void Channel::close() {
  sequencer_.poll(kNever);
  end_session();
  outbox_.send_all();
}

void Channel::begin_session(const wire::SessionName& name, Sequence first) {
  selector_.forget();
  session_hash_ = hash_of({incarnation_, sequencer_.counters().sessions.value(),
                           hash_of(std::as_bytes(std::span{name}))});
  next_ = first;
  is_in_session_ = true;
  is_after_gap_ = false;

  std::ranges::copy(name, counters_.session.begin());
  counters_.first.set(number_of(first));
  counters_.next.set(number_of(first));
  counters_.state = State::kLive;
}

void Channel::events(Sequence first, std::span<const Bytes> events, Origin origin) {
  if (!are_streams_named_) [[unlikely]] {
    name_streams(events.front());
  }
  rte_mbuf* buffer = origin == Origin::kDatagram ? arriving_ : nullptr;
  for (std::span<const Bytes> rest = events; !rest.empty();) {
    rte_mbuf** buffers = buffers_.data() + selector_.burst().size();
    const std::size_t added = selector_.add(rest, declared_);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < added; ++i) buffers[i] = buffer;
    is_after_gap_ = is_after_gap_ && added == 0;
    rest = rest.subspan(added);
    if (selector_.is_full()) {
      finish_burst();
    } else if (!rest.empty()) {
      counters_.malformed_events.add();
      signal_gap();
      rest = rest.subspan(1);
    }
  }
  if (origin == Origin::kHeld) {
    finish_burst();
    outbox_.settle();
  }
  next_ = first + events.size();
  counters_.next.set(number_of(next_));
}

void Channel::gap(Sequence first, std::uint64_t count) {
  if (!are_streams_named_) name_streams({});
  signal_gap();
  next_ = first + count;
  counters_.next.set(number_of(next_));
}

void Channel::end_session() {
  finish_burst();
  for_each_stream([](const ChannelPlan::Outlet& outlet) { outlet.stream->end_session(); });
  is_in_session_ = are_streams_named_ = false;
  counters_.state = State::kEnded;
}

void Channel::deliver(std::span<const schemas::Event> burst,
                      std::span<const matcher::Match> matches) {
  const ChannelPlan::Outlet* outlets = plan_->outlets.data();
  for (const auto [event, target] : matches) {
    outbox_.append(*outlets[target].stream, burst[event].bytes, buffers_[event]);
  }
  counters_.deliveries.add(matches.size());
}

void Channel::withhold(matcher::TargetId target) {
  counters_.deliveries.add();
  plan_->outlets[target].stream->withhold();
}

void Channel::name_streams(Bytes first_event) {
  place_hash_ = hash_of(first_event);
  are_streams_named_ = true;
  for_each_stream([&](const ChannelPlan::Outlet& outlet) { begin_stream(outlet); });
}

void Channel::begin_stream(const ChannelPlan::Outlet& outlet) const {
  outlet.stream->begin_session(
      hash_of({session_hash_, number_of(next_), place_hash_, outlet.subscriptions}));
}

/// Nobody knows who would have got the missing events, so every stream is told. Events missing in a
/// row are one gap, whether they were lost or malformed.
void Channel::signal_gap() {
  if (std::exchange(is_after_gap_, true)) return;
  finish_burst();
  for_each_stream([](const ChannelPlan::Outlet& outlet) { outlet.stream->signal_gap(); });
}

void Channel::sweep(Instant now) {
  const bool is_live = now - last_heard_ < stale_after_;
  if (is_in_session_) counters_.state = is_live ? State::kLive : State::kStale;
  const std::size_t end = std::min(sweep_at_ + kStreamsInOneStep, plan_->outlets.size());
  for (; sweep_at_ < end; ++sweep_at_) {
    if (Stream* stream = plan_->outlets[sweep_at_].stream) stream->keep_alive(now, is_live);
  }
  if (end == plan_->outlets.size()) {
    sweep_at_ = 0;
    next_sweep_ = now + kSweepInterval;
  }
}

void Channel::report(plant::ChannelReport& report) const {
  constexpr std::array kStateNames{"waiting", "live", "stale", "ended"};
  wire::SessionName session{};
  std::ranges::copy(counters_.session, session.begin());
  report.state = kStateNames.at(static_cast<std::size_t>(counters_.state.load()));
  report.session = wire::to_string(session);
  report.first_sequence = counters_.first.value();
  report.next_sequence = counters_.next.value();

  const wire::Sequencer::Counters& feed = sequencer_.counters();
  const std::uint64_t malformed_packets = feed.malformed_packets.value();
  report.counters = {{"events", counters_.events.value()},
                     {"lost", feed.lost.value()},
                     {"duplicates", feed.duplicates.value()},
                     {"malformed", malformed_packets + counters_.malformed_events.value()},
                     {"malformed_packets", malformed_packets},
                     {"other_session", feed.other_session.value()},
                     {"received", feed.received.value()},
                     {"packets", feed.packets.value()},
                     {"heartbeats", feed.heartbeats.value()},
                     {"sessions", feed.sessions.value()},
                     {"unresolved", selector_.unresolved()},
                     {"followed_orders", selector_.followed_orders()},
                     {"deliveries", counters_.deliveries.value()}};
}

}  // namespace penstock::dataplane

#include "dataplane/channel/feed_channel.h"

#include <algorithm>

#include "dataplane/stream/feed_stream.h"
#include "dataplane/stream/session_name.h"

namespace penstock::dataplane {

using plant::Framing;
using wire::Sequence;
using Origin = wire::Sequencer::Origin;

FeedChannel::FeedChannel(const plant::Channel& spec, const schemas::Schema& schema,
                         const Workplace& workplace, Peers peers)
    : Channel{workplace},
      framing_{spec.framing},
      binding_{*schema.declared},
      outbox_{workplace.benches.front().outbox},
      sequencer_{{.framing = spec.framing,
                  .lines = spec.listen.size(),
                  .gap_timeout = spec.gap_timeout,
                  .reorder_bytes = workplace.settings.reorder_bytes,
                  .from_start = spec.from_start,
                  .gives_up_gaps = !peers.twin},
                 *this},
      exchange_{std::move(peers.exchange)},
      incarnation_{spec.incarnation},
      stale_after_{spec.stale_after} {
  if (!peers.twin) return;
  twin_.emplace(spec, std::move(*peers.twin), workplace.settings.twin_log, sequencer_.reorderer(),
                fanout());
}

void FeedChannel::resume(const Resumption& from) {
  sequencer_.resume(from.session, Sequence{from.next});
  fanout().resume(incarnation_, from.session, from.next);
  state_ = State::kLive;
  last_heard_ = kNever;
}

void FeedChannel::take_up(const ChannelPlan& plan, Instant now) {
  if (!fanout().take_up(plan)) return;
  now_ = now;
  last_heard_ = std::min(last_heard_, now);
  if (twin_ && plan.kept_change) twin_->pact().note_change(*plan.kept_change);
  set_barrier();
}

void FeedChannel::accept(const nic::Datagram& datagram, std::size_t line, Instant now) {
  now_ = now;
  arriving_ = datagram.payload;
  arriving_buffer_ = datagram.buffer;
  if (line < plant::kMaxLines) [[likely]] {
    show_to_mirror(datagram);
    if (admits(datagram)) accept_from_line(line);
  } else if (line == kFromTwin && twin_) {
    const std::optional<Bytes> repair = twin_->accept(datagram, now);
    repair ? accept_repair(datagram.source, *repair) : steer();
  } else if (exchange_ && exchange_->is_from_peer(datagram)) {
    accept_repair(datagram.source, datagram.payload);
  } else {
    stray_replies_.add();
  }
}

void FeedChannel::accept_from_line(std::size_t line) {
  if (sequencer_.accept(arriving_, line, now_)) {
    silences_[line].since = last_heard_ = now_;
    note_header();
  }
  if (fanout().awaits_first_event()) [[unlikely]] {
    const bool is_idle = sequencer_.deadline() == kNever && !sequencer_.reorderer().has_waiting();
    if (is_idle && !twin_) fanout().begin_streams();  // begun by a heartbeat
  }
}

void FeedChannel::accept_repair(Endpoint source, Bytes datagram) {
  if (Mirror* watching = mirror().get()) watching->copy_repair(source, datagram);
  arriving_ = datagram;
  const std::uint64_t fresh = sequencer_.accept_repair(datagram, now_);
  recovered_.add(fresh);
  if (fresh != 0) last_heard_ = now_;
}

void FeedChannel::run_timers(Instant now) {
  now_ = now;
  if (now >= sequencer_.deadline()) sequencer_.poll(now);
  if (twin_ || fanout().plan().booking) steer();
  if (can_ask()) ask_for_holes();
  if (twin_) twin_->poll(now);
  if (now < fanout().next_sweep()) return;
  watch_lines();
  fanout().sweep(now);
}

Instant FeedChannel::deadline() const {
  return std::min({sequencer_.deadline(), fanout().next_sweep(),
                   can_ask() ? sequencer_.reorderer().holes().deadline() : kNever,
                   twin_ ? twin_->deadline() : kNever});
}

/// Lets the feed run as far as the next booked change and the twin allow.
void FeedChannel::set_barrier() {
  wire::Reorderer& feed = sequencer_.reorderer();
  const bool has_started = !twin_ || twin_->pact().phase() != wire::twin::Phase::kProposing;
  // Again if it has moved, since it may now have reached the change.
  for (std::optional<Sequence> before;
       std::exchange(before, feed.session().next()) != feed.session().next();) {
    feed.set_barrier(
        std::min(appointment_.barrier(fanout().plan().booking, feed.session(), has_started),
                 twin_ ? twin_->pact().barrier() : wire::kNoBarrier));
  }
}

void FeedChannel::steer() {
  do {
    set_barrier();
  } while (twin_ && twin_->pact().step(now_, appointment_.call().has_value()));
}

/// The twin first, as it is near and costs the exchange nothing. Then each in turn.
void FeedChannel::ask_for_holes() {
  wire::Reorderer& feed = sequencer_.reorderer();
  while (const std::optional<wire::Holes::Request> request = feed.holes().next_request(now_)) {
    requests_.add();
    const bool is_twins_turn = twin_ && twin_->pact().partner_holds(request->first, now_) &&
                               request->earlier_tries % 2 == 0;
    if (exchange_ && !is_twins_turn) {
      exchange_->send([&](MutableBytes room) {
        wire::moldudp64::write_header(room.data(), feed.session().name(), request->first,
                                      request->count);
        return wire::moldudp64::kHeaderSize;
      });
    } else if (twin_) {
      twin_->ask(*request);
    }
  }
}

void FeedChannel::watch_lines() {
  const bool is_live = now_ - last_heard_ < stale_after_;
  if (fanout().is_in_session()) state_ = is_live ? State::kLive : State::kStale;
  fanout().feed().is_live = is_live;
  const auto in_milliseconds = [](Duration time) -> std::uint64_t {
    return time / std::chrono::milliseconds{1};
  };
  for (Silence& silence : silences_) {
    silence.since = std::min(silence.since, now_);
    const std::uint64_t length = in_milliseconds(now_ - silence.since);
    const std::uint64_t limit = in_milliseconds(stale_after_);
    if (silence.milliseconds.value() < limit && length >= limit) silence.long_ones.add();
    silence.milliseconds.set(length);
  }
}

void FeedChannel::close() {
  // The twin goes on with the sessions, so this one must not end them.
  if (twin_ && twin_->pact().has_counterpart(now_)) {
    twin_->pact().fall_out(wire::twin::Pact::Fault::kNone);
  }
  sequencer_.poll(kNever);
  fanout().close();
}

void FeedChannel::begin_session(const wire::SessionName& name, Sequence first) {
  fanout().begin_session(hash_of({incarnation_, sequencer_.counters().sessions.value(),
                                  hash_of(std::as_bytes(std::span{name}))}),
                         name, number_of(first));
  fanout().feed().is_live = true;
  state_ = State::kLive;
  if (twin_) {
    twin_->log().clear();
    twin_->pact().begin_session();
  }
  set_barrier();
}

void FeedChannel::events(Sequence first, std::span<const Bytes> events, Origin origin) {
  if (twin_) twin_->log().append(first, events);
  if (origin == Origin::kDatagram) {
    // Before a stream or a derived channel can have the first of these.
    fanout().feed().is_live = true;
    note_header();
    fanout().add(events, binding_, arriving_buffer_);
  } else {
    fanout().add(events, binding_, nullptr);
    fanout().finish_burst();
    outbox_.settle();
  }
}

void FeedChannel::gap(Sequence first, std::uint64_t count) {
  if (twin_) twin_->pact().note_gap(first, count);
  fanout().add_gap(count);
}

void FeedChannel::end_session() {
  if (twin_) twin_->pact().end_session();
  fanout().end_session();
  state_ = State::kEnded;
}

void FeedChannel::cut_short() {
  if (twin_) twin_->pact().cut_short(now_);
}

void FeedChannel::note_header() {
  if (framing_ != Framing::kIexTp) return;
  fanout().feed().iex_header = wire::iextp::read_header(arriving_);
}

void FeedChannel::report_lines(Readings& counters) const {
  for (std::size_t i = 0; const wire::Sequencer::LineCounters& line : sequencer_.line_counters()) {
    const Silence& silence = silences_.at(i);
    const std::string name = i++ == 0 ? "line_a_" : "line_b_";
    counters.insert(counters.end(), {{name + "packets", line.packets.value()},
                                     {name + "wins", line.wins.value()},
                                     {name + "gaps", line.gaps.value()},
                                     {name + "missed", line.missed.value()},
                                     {name + "silent_ms", silence.milliseconds.value()},
                                     {name + "silences", silence.long_ones.value()}});
  }
}

void FeedChannel::report(plant::ChannelReport& report) const {
  report.state = name_of(state_);
  const wire::Sequencer::Counters& feed = sequencer_.counters();
  const std::uint64_t malformed_packets = feed.malformed_packets.value();
  report.counters = {{"events", fanout().events()},
                     {"lost", feed.lost.value()},
                     {"duplicates", feed.duplicates.value()},
                     {"malformed", malformed_packets + fanout().malformed_events()},
                     {"malformed_packets", malformed_packets},
                     {"foreign_packets", foreign_packets()},
                     {"other_session", feed.other_session.value()},
                     {"received", feed.received.value()},
                     {"packets", feed.packets.value()},
                     {"heartbeats", feed.heartbeats.value()},
                     {"sessions", feed.sessions.value()},
                     {"refetched", feed.refetched.value()},
                     {"requests", requests_.value()},
                     {"recovered", recovered_.value()},
                     {"stray_replies", stray_replies_.value()}};
  report_lines(report.counters);
  if (twin_) twin_->report(report);
  fanout().report(report);
}

Result<std::unique_ptr<Stream>> FeedChannel::open_feed_stream(Stream::Outlet outlet,
                                                              const plant::StreamOptions& options,
                                                              const Shard& shard) const {
  if (options.framing == Framing::kMoldUdp64) {
    return std::make_unique<MoldStream>(std::move(outlet), options.on_gap, framing_);
  }
  if (framing_ != Framing::kIexTp) return fail("only an iextp channel has iextp streams");
  return std::make_unique<IexStream>(std::move(outlet), options.on_gap, framing_,
                                     shard.feed().iex_header);
}

}  // namespace penstock::dataplane

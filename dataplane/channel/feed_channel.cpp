#include "dataplane/channel/feed_channel.h"

#include <algorithm>

#include "dataplane/stream/feed_stream.h"
#include "dataplane/stream/session_name.h"

namespace penstock::dataplane {

using plant::Framing;
using wire::Sequence;
using Origin = wire::Sequencer::Origin;

FeedChannel::FeedChannel(const plant::Channel& spec, const schemas::Schema& schema,
                         const Workplace& workplace)
    : Channel{workplace},
      framing_{spec.framing},
      binding_{*schema.declared},
      outbox_{workplace.benches.front().outbox},
      sequencer_{{.framing = spec.framing,
                  .lines = spec.listen.size(),
                  .gap_timeout = spec.gap_timeout,
                  .reorder_bytes = workplace.settings.reorder_bytes},
                 *this},
      incarnation_{spec.incarnation},
      stale_after_{spec.stale_after} {}

void FeedChannel::accept(const nic::Datagram& datagram, std::size_t line, Instant now) {
  arriving_ = &datagram;
  if (sequencer_.accept(datagram.payload, line, now)) {
    last_heard_ = now;
    note_header();
  }
  if (fanout().awaits_first_event()) [[unlikely]] {
    if (sequencer_.deadline() == kNever) fanout().begin_streams();  // begun by a heartbeat
  }
}

void FeedChannel::run_timers(Instant now) {
  if (now >= sequencer_.deadline()) sequencer_.poll(now);
  if (now < fanout().next_sweep()) return;
  const bool is_live = now - last_heard_ < stale_after_;
  if (fanout().is_in_session()) state_ = is_live ? State::kLive : State::kStale;
  fanout().feed().is_live = is_live;
  fanout().sweep(now);
}

Instant FeedChannel::deadline() const {
  return std::min(sequencer_.deadline(), fanout().next_sweep());
}

void FeedChannel::close() {
  sequencer_.poll(kNever);
  end_session();
}

void FeedChannel::begin_session(const wire::SessionName& name, Sequence first) {
  fanout().begin_session(hash_of({incarnation_, sequencer_.counters().sessions.value(),
                                  hash_of(std::as_bytes(std::span{name}))}),
                         number_of(first));
  std::ranges::copy(name, session_.begin());
  state_ = State::kLive;
}

void FeedChannel::events(Sequence /*first*/, std::span<const Bytes> events, Origin origin) {
  if (origin == Origin::kDatagram) {
    note_header();  // before a stream can send the first of these
    fanout().add(events, binding_, arriving_->buffer);
  } else {
    fanout().add(events, binding_, nullptr);
    fanout().finish_burst();
    outbox_.settle();
  }
}

void FeedChannel::gap(Sequence /*first*/, std::uint64_t count) { fanout().add_gap(count); }

void FeedChannel::end_session() {
  fanout().end_session();
  state_ = State::kEnded;
}

void FeedChannel::note_header() {
  if (framing_ != Framing::kIexTp) return;
  fanout().feed().iex_header = wire::iextp::read_header(arriving_->payload);
}

void FeedChannel::report(plant::ChannelReport& report) const {
  constexpr std::array kStateNames{"waiting", "live", "stale", "ended"};
  wire::SessionName session{};
  std::ranges::copy(session_, session.begin());
  report.state = kStateNames.at(static_cast<std::size_t>(state_.load()));
  report.session = wire::to_string(session);

  const wire::Sequencer::Counters& feed = sequencer_.counters();
  const std::uint64_t malformed_packets = feed.malformed_packets.value();
  report.counters = {{"events", fanout().events()},
                     {"lost", feed.lost.value()},
                     {"duplicates", feed.duplicates.value()},
                     {"malformed", malformed_packets + fanout().malformed_events()},
                     {"malformed_packets", malformed_packets},
                     {"other_session", feed.other_session.value()},
                     {"received", feed.received.value()},
                     {"packets", feed.packets.value()},
                     {"heartbeats", feed.heartbeats.value()},
                     {"sessions", feed.sessions.value()}};
  fanout().report(report);
}

Result<std::unique_ptr<Stream>> FeedChannel::open_feed_stream(Stream::Outlet outlet,
                                                              const plant::StreamOptions& options,
                                                              const Shard& shard) const {
  if (options.framing == Framing::kMoldUdp64) {
    return std::make_unique<MoldStream>(std::move(outlet), options.on_gap, framing_);
  }
  if (framing_ != Framing::kIexTp) return fail("only an iextp channel has iextp streams");
  return std::make_unique<IexStream>(std::move(outlet), options.on_gap, shard.feed().iex_header);
}

}  // namespace penstock::dataplane

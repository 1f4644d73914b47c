#include "dataplane/graph/derived_channel.h"

#include "dataplane/stream/feed_stream.h"
#include "dataplane/stream/session_name.h"

namespace penstock::dataplane {

DerivedChannel::DerivedChannel(const plant::Channel& spec, const Workplace& workplace,
                               std::uint64_t origin)
    : Channel{workplace},
      schema_{workplace.selection.schema()},
      outbox_{workplace.benches.front().outbox},
      framing_{spec.framing},
      origin_{origin} {}

void DerivedChannel::resume(const Resumption& from) {
  sessions_.add();
  fanout().resume(origin_, from.session, from.next);
  state_ = State::kLive;
}

bool DerivedChannel::poll(Instant now) {
  const bool has_results = take_results();
  run_timers(now);
  return has_results;
}

/// Only those that are there now, since another worker may go on making more.
bool DerivedChannel::take_results() {
  Pipe& results = stage_.results();
  const std::uint64_t bytes = results.queued_bytes();
  if (bytes == 0) return false;
  std::uint64_t taken = 0;
  for (const Item* item = nullptr; taken < bytes && (item = results.peek()) != nullptr;) {
    take(*item);
    taken += sizeof(Item) + item->size;
    results.take(*item);
  }
  fanout().finish_burst();
  outbox_.settle();
  results.release();
  return true;
}

void DerivedChannel::take(const Item& item) {
  if (item.is_event()) return take_event(item);
  fanout().finish_burst();
  if (item.kind == Item::Kind::kGap) {
    lost_.add(item.as<std::uint64_t>());
    live_fanout().add_gap(item.as<std::uint64_t>());
  } else if (item.kind == Item::Kind::kFeed) {
    const std::uint64_t session = fanout().feed().session;
    fanout().feed() = item.as<FeedState>();
    if (fanout().is_in_session()) fanout().feed().session = session;
    state_ = live_fanout().feed().is_live ? State::kLive : State::kStale;
  } else if (fanout().is_in_session()) {
    fanout().end_session();
    state_ = State::kEnded;
  }
}

void DerivedChannel::take_event(const Item& item) {
  const Bytes bytes = item.bytes();
  if (item.kind == Item::Kind::kOutput) {
    live_fanout().add_loose(bytes, *schema_.declared);
  } else if (item.kind == Item::Kind::kForConsumer) {
    const ndr::Format* format = fanout().plan().format_of(item.format);
    format != nullptr ? live_fanout().add_for_consumers(bytes, *format)
                      : live_fanout().add_malformed();
  } else {
    const schemas::Binding* binding = fanout().plan().binding_of(item.format);
    binding != nullptr ? live_fanout().add(item.event(schema_, *binding))
                       : live_fanout().add_malformed();
  }
}

Fanout& DerivedChannel::live_fanout() {
  if (!fanout().is_in_session()) [[unlikely]] {
    sessions_.add();
    const std::uint64_t origin = hash_of({origin_, sessions_.value(), fanout().feed().session});
    fanout().begin_session(origin, spell(origin), 1);
    fanout().begin_streams();
    state_ = State::kLive;
  }
  return fanout();
}

void DerivedChannel::run_timers(Instant now) {
  if (now >= fanout().next_sweep()) fanout().sweep(now);
}

void DerivedChannel::close() {
  take_results();
  const std::uint64_t abandoned = abandoned_.load(std::memory_order_relaxed);
  if (abandoned != 0) live_fanout().add_gap(abandoned);
  fanout().close();
}

void DerivedChannel::report(plant::ChannelReport& report) const {
  report.state = name_of(state_);
  report.counters = {{"events", fanout().events()},
                     {"lost", lost_.value()},
                     {"duplicates", 0},
                     {"malformed", fanout().malformed_events()},
                     {"sessions", sessions_.value()}};
  std::ranges::move(stage_.readings(), std::back_inserter(report.counters));
  fanout().report(report);
}

Result<std::unique_ptr<Stream>> DerivedChannel::open_feed_stream(
    Stream::Outlet outlet, const plant::StreamOptions& options, const Shard& shard) const {
  return open_copying_stream(framing_, std::move(outlet), options, shard.feed().iex_header);
}

}  // namespace penstock::dataplane

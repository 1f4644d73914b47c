#include "dataplane/channel/shard.h"

#include "dataplane/archive/detour.h"
#include "dataplane/graph/conduit.h"
#include "dataplane/stream/session_name.h"

namespace penstock::dataplane {
namespace {

/// A sweep over many streams is spread over polls, so that it never holds up the input.
constexpr std::size_t kStreamsInOneSweep = 64;

constexpr std::size_t kStreamsAhead = 2;

const ChannelPlan kNoPlan;

/// The others are conduits.
bool is_stream(matcher::TargetId target) { return target < plant::kMaxStreamsOfChannel; }

/// Whoever gives workers cores of their own would rather spend memory than wait for a page.
std::unique_ptr<wire::native::History> make_history(const config::Dataplane& settings) {
  if (settings.history == 0) return nullptr;
  return std::make_unique<wire::native::History>(
      settings.history, settings.cores.empty() ? Paging::kDense : Paging::kResident);
}

}  // namespace

template <typename Visit>
void Shard::for_each_stream(Visit visit) const {
  for (std::size_t target = position_; target < plan_->targets; target += stride_) {
    if (outlets_[target].stream != nullptr) visit(outlets_[target]);
  }
}

template <typename Visit>
void Shard::for_each_live_stream(Visit visit) const {
  for_each_stream([&](const Outlet& outlet) {
    Detour* const detour = outlet.stream->detour();
    detour != nullptr ? detour->spoil() : visit(outlet);
  });
}

Shard::Shard(const matcher::Selection& selection, std::size_t position, const Outlet* outlets,
             Bench bench, const config::Dataplane& settings)
    : position_{position},
      stride_{selection.shards()},
      outlets_{outlets},
      outbox_{bench.outbox},
      plan_{&kNoPlan},
      selector_{selection, position},
      history_{make_history(settings)},
      latest_values_{selection.schema(), settings.history / 2},
      requests_{bench.repairs, bench.pools, bench.errands, bench.stamps},
      bay_{bench.outbox, history_ ? &history_->log() : nullptr},
      schema_{selection.schema()},
      receipts_{bench.receipts} {}

void Shard::begin_stream(const Outlet& outlet, step::Origin origin) {
  Stream& stream = *outlet.stream;
  requests_.remove(stream);
  stream.set_muted(is_muted_);
  stream.begin_session(
      hash_of({origin.hash, outlet.subscriptions, origin.is_alike ? 0 : stream.session()}),
      feed_.position);
  if (history_) requests_.enter(stream);
}

void Shard::take(const Step& step, const FeedState& feed) {
  feed_ = feed;
  reached_ = feed.position;
  std::visit([this](const auto& each) { take(each); }, step);
}

void Shard::take(const step::Events& events) {
  reached_ += events.burst.events.size();
  buffers_ = events.buffers;
  parcel_ = events.large != nullptr ? *events.large : Parcel{};
  if (events.large == nullptr) return selector_.run_in_slices(events.burst, *this);
  parcel_.described = events.burst.events.data();
  parcel_.position = feed_.position;
  selector_.run(events.burst, *this);
}

/// Nobody knows who would have got the missing events, so every stream is told.
void Shard::take(step::Gap gap) {
  for_each_live_stream([&](const Outlet& outlet) {
    if (!gap.goes_on || !outlet.stream->has_had_gap()) outlet.stream->signal_gap(gap.count);
  });
}

void Shard::take(step::BeginSession session) {
  if (session.is_feeds_own) selector_.forget();
  is_in_session_ = true;
  for_each_live_stream([&](const Outlet& outlet) {
    if (!outlet.stream->goes_on_in_new_session()) begin_stream(outlet, session.origin);
  });
}

void Shard::take(step::EndSession end) {
  is_in_session_ = false;
  if (end.is_last) {
    for_each_stream([&](const Outlet& outlet) { close_stream(*outlet.stream); });
    if (receipts_ == nullptr) return;
    receipts_->settle(reached_);
    return receipts_->publish();
  }
  for_each_live_stream([&](const Outlet& outlet) {
    outlet.stream->end_session();
    if (outlet.stream->is_always_open()) begin_stream(outlet, {});
  });
}

void Shard::close_stream(Stream& stream) {
  stream.close();
  Detour* const detour = stream.detour();
  if (detour == nullptr) return;
  stream.end_detour(false);
  detour->leave();
  detour->let_go();
}

void Shard::take(step::Mute mute) {
  is_muted_ = mute.is_muted;
  for_each_stream([&](const Outlet& outlet) { outlet.stream->set_muted(is_muted_); });
}

void Shard::take(const step::TakeUp& change) {
  const ChannelPlan::Difference& own = change.plan->shards[position_];
  if (!own.closed.empty()) outbox_.send_all();  // so that it holds no stream that is about to go
  for (Stream* stream : own.closed) {
    close_stream(*stream);
    requests_.remove(*stream);
  }
  own.patch.apply();
  plan_ = change.plan;
  is_in_session_ = change.is_in_session;

  for (const matcher::TargetId target : own.opened) {
    const Outlet& outlet = outlets_[target];
    if (is_in_session_ || outlet.stream->is_always_open()) begin_stream(outlet, change.origin);
  }
  for (Stream* stream : own.bereft) {
    if (is_in_session_) stream->signal_gap(1);
  }
  for (const matcher::TargetId target : own.changed) {
    if (!is_in_session_ || !outlets_[target].stream->is_shut()) continue;
    selector_.forget(target);
    begin_stream(outlets_[target], change.origin);
  }
  for (Detour* detour : own.detours) begin_detour(*detour, change.origin);
  if (plan_->view.empty()) return;
  for_each_stream([&](const Outlet& outlet) {
    if (outlet.stream->is_member())
      outlet.stream->add_notice(wire::native::kViewNotice, bytes_of(plan_->view));
  });
}

/// What a new stream will hold depends on the journal too, so its name must.
void Shard::begin_detour(Detour& detour, step::Origin origin) {
  Stream& stream = detour.stream();
  const bool is_fresh = detour.opens() || stream.session() == 0;
  if (is_fresh) begin_stream(outlets_[detour.target()], {hash_of({origin.hash, reached_})});
  stream.begin_detour(detour, is_fresh);
  detour.move_to_end_of(detours_);
}

bool Shard::take_from_journal(Instant now) {
  bool has_worked = requests_.answer_late(*plan_, now);
  for (Link* next = detours_.next(); next != &detours_;) {
    auto& detour = static_cast<Detour&>(*std::exchange(next, next->next()));
    const auto begin_session = [&](std::uint64_t origin) {
      begin_stream(outlets_[detour.target()], {origin});
    };
    has_worked |=
        detour.run({*plan_, schema_, selector_, reached_, is_in_session_, begin_session}, now);
    if (detour.stream().detour() != nullptr) continue;
    detour.leave();
    detour.let_go();
  }
  return has_worked;
}

void Shard::take(step::Pulse /*pulse*/) {
  if (is_sweeping()) return;
  sweep_at_ = position_;
  swept_from_ = reached_;
}

void Shard::sweep(Instant now) {
  for (std::size_t i = 0; i < kStreamsInOneSweep && is_sweeping(); ++i, sweep_at_ += stride_) {
    if (Stream* stream = outlets_[sweep_at_].stream) stream->keep_alive(now, feed_.is_live);
  }
  if (is_sweeping() || std::exchange(sweep_at_, kNotSweeping) == kNotSweeping) return;
  if (receipts_ != nullptr) receipts_->settle(swept_from_);
}

void Shard::deliver(std::span<const schemas::Event> burst,
                    std::span<const matcher::Match> matches) {
  deliveries_.add(matches.size());
  const Outlet* const outlets = outlets_;
  rte_mbuf* const* const buffers = buffers_;
  for (const auto [position, target] : matches) {
    const schemas::Event& event = burst[position];
    if (!is_stream(target)) [[unlikely]] {
      const std::size_t beyond = target - ChannelPlan::conduit_target(0, stride_);
      plan_->conduits[stride_ == 1 ? beyond : beyond / stride_]->add(event, feed_);
      continue;
    }
    if (parcel_.described != &event) {
      parcel_.event = event.bytes;
      parcel_.format = &event.format();
      parcel_.described = &event;
      parcel_.position = feed_.position + position;
      parcel_.buffer = buffers[position];
      parcel_.logged.reset();
    }
    outbox_.add(*outlets[target].stream, parcel_);
  }
}

void Shard::deliver_slices(std::span<const schemas::Event> burst,
                           std::span<const matcher::Slice> slices) {
  matcher::EventSet wanted;
  for (const auto& [target, events] : slices) {
    if (is_stream(target)) wanted.add(events);
  }
  if (!bay_.prepare(burst, buffers_, wanted, feed_.position)) return deliver_singly(burst, slices);
  for (std::size_t i = 0; i < slices.size(); ++i) {
    const matcher::TargetId later = slices[std::min(i + kStreamsAhead, slices.size() - 1)].owner;
    if (is_stream(later)) outlets_[later].stream->prefetch();
    if (const auto& [target, events] = slices[i]; is_stream(target)) {
      deliveries_.add(bay_.load(*outlets_[target].stream, events));
    } else {
      deliver_singly(burst, slices.subspan(i, 1));
    }
  }
}

void Shard::deliver_singly(std::span<const schemas::Event> burst,
                           std::span<const matcher::Slice> slices) {
  for (std::uint32_t event = 0; event < burst.size(); ++event) {
    for (const auto& [target, events] : slices) {
      if (events.has(event)) deliver(burst, std::array{matcher::Match{event, target}});
    }
  }
}

void Shard::give_to_consumers(Bytes event, const ndr::Format& format) {
  Parcel parcel{.event = event, .format = &format};
  for_each_stream([&](const Outlet& outlet) {
    if (!outlet.stream->runs_code()) return;
    deliveries_.add();
    outbox_.add(*outlet.stream, parcel);
  });
}

void Shard::withhold(matcher::TargetId target) {
  deliveries_.add();
  Stream& stream = *outlets_[target].stream;
  stream.detour() != nullptr ? stream.detour()->spoil() : stream.withhold();
}

}  // namespace penstock::dataplane

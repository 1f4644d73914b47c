#include "dataplane/channel/shard.h"

#include "dataplane/stream/native_stream.h"
#include "dataplane/stream/replier.h"
#include "dataplane/stream/session_name.h"
#include "wire/packet.h"

namespace penstock::dataplane {
namespace {

/// A sweep over many streams is spread over polls, so that it never holds up the input.
constexpr std::size_t kStreamsInOneSweep = 64;

const ChannelPlan kNoPlan;

void begin_stream(const Outlet& outlet, std::uint64_t origin) {
  outlet.stream->begin_session(hash_of({origin, outlet.subscriptions}));
}

}  // namespace

template <typename Visit>
void Shard::for_each_stream(Visit visit) const {
  for (std::size_t target = position_; target < plan_->targets; target += stride_) {
    if (outlets_[target].stream != nullptr) visit(outlets_[target]);
  }
}

Shard::Shard(const matcher::Selection& selection, std::size_t position, const Outlet* outlets,
             Bench bench, std::size_t history_size)
    : position_{position},
      stride_{selection.shards()},
      outlets_{outlets},
      outbox_{bench.outbox},
      pools_{bench.pools},
      plan_{&kNoPlan},
      selector_{selection, position},
      history_{history_size} {}

void Shard::take(const Step& step, const FeedState& feed) {
  feed_ = feed;
  std::visit([this](const auto& each) { take(each); }, step);
}

void Shard::take(const step::Events& events) {
  buffers_ = events.buffers;
  parcel_ = events.large != nullptr ? *events.large : Parcel{};
  selector_.run(events.burst, *this);
}

/// Nobody knows who would have got the missing events, so every stream is told.
void Shard::take(step::Gap gap) {
  for_each_stream([&](const Outlet& outlet) { outlet.stream->signal_gap(gap.count); });
}

void Shard::take(step::BeginSession session) {
  selector_.forget();
  for_each_stream([&](const Outlet& outlet) { begin_stream(outlet, session.origin); });
}

void Shard::take(step::EndSession /*end*/) {
  for_each_stream([](const Outlet& outlet) { outlet.stream->end_session(); });
}

void Shard::take(const step::TakeUp& change) {
  const ChannelPlan::Difference& own = change.plan->shards[position_];
  if (!own.closed.empty()) outbox_.send_all();  // so that it holds no stream that is about to go
  for (Stream* stream : own.closed) stream->end_session();
  own.patch.apply();
  plan_ = change.plan;
  if (!change.origin) return;
  for (const matcher::TargetId target : own.opened) begin_stream(outlets_[target], *change.origin);
}

void Shard::take(step::Pulse /*pulse*/) {
  if (!is_sweeping()) sweep_at_ = position_;
}

void Shard::sweep(Instant now) {
  for (std::size_t i = 0; i < kStreamsInOneSweep && is_sweeping(); ++i, sweep_at_ += stride_) {
    if (Stream* stream = outlets_[sweep_at_].stream) stream->keep_alive(now, feed_.is_live);
  }
  if (!is_sweeping()) sweep_at_ = kNotSweeping;
}

void Shard::deliver(std::span<const schemas::Event> burst,
                    std::span<const matcher::Match> matches) {
  deliveries_.add(matches.size());
  const Outlet* const outlets = outlets_;
  rte_mbuf* const* const buffers = buffers_;
  if (plan_->is_verbatim) {
    for (const auto [event, target] : matches) {
      outbox_.append(*outlets[target].stream, wire::with_length(burst[event].bytes),
                     buffers[event]);
    }
    return;
  }
  for (const auto [position, target] : matches) {
    const schemas::Event& event = burst[position];
    if (parcel_.format == nullptr || parcel_.event.data() != event.bytes.data()) {
      parcel_ = {.event = event.bytes, .format = &event.format(), .buffer = buffers[position]};
    }
    outbox_.add(*outlets[target].stream, parcel_);
  }
}

void Shard::withhold(matcher::TargetId target) {
  deliveries_.add();
  outlets_[target].stream->withhold();
}

// Only who knows a stream's session gets more back than they sent.
void Shard::answer(const nic::Datagram& datagram, nic::Queue& queue) {
  using namespace wire::native;
  const std::optional<Packet> packet = parse(datagram.payload);
  const auto* request = packet ? std::get_if<Request>(&packet->body) : nullptr;
  const auto* wanted = packet ? std::get_if<DescriptionRequest>(&packet->body) : nullptr;
  if (request == nullptr && wanted == nullptr) return bad_requests_.add();

  const Header& header = packet->header;
  Replier replier{queue, pools_, datagram, header};
  const bool is_own = header.stream < plan_->targets && header.stream % stride_ == position_;
  auto* stream = is_own ? dynamic_cast<NativeStream*>(outlets_[header.stream].stream) : nullptr;
  if (stream == nullptr || !stream->is_session(header.session)) {
    replier.reply(header.number, Unknown{});
  } else if (request != nullptr) {
    stream->resend({header.number, request->offset}, *request, replier);
  } else if (const schemas::Binding* binding = plan_->binding_of(wanted->format)) {
    stream->describe(*binding->format, replier);
  } else {
    bad_requests_.add();
  }
}

}  // namespace penstock::dataplane

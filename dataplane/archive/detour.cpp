#include "dataplane/archive/detour.h"

#include <algorithm>

#include "dataplane/stream/stream.h"

namespace penstock::dataplane {
namespace {

/// So that the live path never waits long.
constexpr int kMaxItemsInPoll = 256;
constexpr std::uint64_t kMaxQueuedByDetour = 4096;
constexpr Rate kBlindPace{Detour::kBlindRate, 1};
constexpr std::size_t kFirstWindow = 16 << 10;
/// Then it is taken that the subscriber's word cannot get through.
constexpr Duration kWaitForProgress = std::chrono::seconds{2};

std::uint64_t cost_of(std::size_t size) { return 1 + size / 64; }

}  // namespace

Detour::Detour(Stream& stream, matcher::TargetId target, const plant::StreamOptions& options,
               bool opens)
    : stream_{stream},
      target_{target},
      flow_{options.flow},
      may_be_paced_{options.is_paced},
      opens_{opens} {}

void Detour::divert(const Parcel& parcel) {
  earned_ = std::min(earned_ + 2 * cost_of(parcel.event.size()), 2 * kBlindPace.burst());
  if (!is_holding_) return;
  Item item = Item::describing(*parcel.described);
  item.turn = parcel.position;
  is_holding_ = held_.push(item, parcel.event);
}

void Detour::note_progress(std::uint64_t number, std::size_t window) {
  confirmed_ = std::max(confirmed_, std::min(number, stream_.numbered() + 1));
  window_ = std::clamp<std::size_t>(window, 1, wire::native::kMaxWindowBytes);
}

bool Detour::run(const Way& way, Instant now) {
  began_ = std::min(began_, now);
  int taken = 0;
  for (const Item* item = nullptr; taken < kMaxItemsInPoll && stream_.detour() != nullptr &&
                                   (item = supply_.peek()) != nullptr && take(*item, way, now);
       ++taken) {
    supply_.take(*item);
  }
  if (taken != 0) supply_.release();
  return taken != 0;
}

/// Returns false if the item must wait.
bool Detour::take(const Item& item, const Way& way, Instant now) {
  switch (item.kind) {
    case Item::Kind::kEvent:
      if (!may_send(now) || !give_event(item, way)) return false;
      spend(item.size, now);
      break;
    case Item::Kind::kGap:
      if (!may_send(now)) return false;
      stream_.signal_gap(item.as<std::uint64_t>());
      has_supplied_ = true;
      break;
    // Only a stream's latest session is repaired, so the one before must have arrived.
    case Item::Kind::kBeginSession:
      if (!has_supplied_ && stream_.numbered() == 0 && stream_.is_in_session()) {
        is_end_due_ = false;  // the session before gave it nothing, so its own goes on
        break;
      }
      if (!has_told_ && !std::exchange(has_announced_, true))
        add_notice(wire::native::kReplayGoesOnNotice);
      if (!is_drained(now)) return false;
      end_session_if_due();
      way.begin_session(item.turn);
      confirmed_ = 1;
      has_announced_ = false;
      break;
    // A notice has yet to say what follows, and only a session can carry one.
    case Item::Kind::kEndOfSession:
      is_end_due_ = true;
      if (has_told_) end_session_if_due();
      break;
    case Item::Kind::kAdoption: {
      const auto quantity = item.size != 0 ? std::optional{item.as<std::uint64_t>()} : std::nullopt;
      if (!way.selector.adopt(target_, item.turn, quantity)) stream_.withhold();
      break;
    }
    case Item::Kind::kFence: fence(way.position); break;
    case Item::Kind::kCaughtUp: tell_caught_up(); break;
    default: join(way, item.kind == Item::Kind::kForcedJoin);
  }
  return true;
}

bool Detour::give_event(const Item& item, const Way& way) {
  has_supplied_ = true;
  const schemas::Binding* binding = way.plan.binding_of(item.format);
  if (binding == nullptr) {
    stream_.signal_gap(1);
    return true;
  }
  const schemas::Event event = item.event(way.schema, *binding);
  return stream_.supply({.event = event.bytes,
                         .format = &event.format(),
                         .described = &event,
                         .position = item.turn});
}

bool Detour::is_paced(Instant now) const {
  return may_be_paced_ && (window_ != 0 || now - began_ < kWaitForProgress);
}

bool Detour::may_send(Instant now) const {
  if (stream_.queued() >= std::min(flow_.max_queue / 2, kMaxQueuedByDetour)) return false;
  if (flow_.rate != 0 && stream_.queued() > flow_.rate / 10) return false;
  if (is_paced(now)) {
    return (stream_.numbered() + 1 - confirmed_) * usual_size_ <
           (window_ != 0 ? window_ : kFirstWindow);
  }
  return flow_.rate != 0 || earned_ != 0 || allowance_.available(kBlindPace, now) != 0;
}

bool Detour::is_drained(Instant now) const {
  const bool is_read =
      !is_paced(now) || !stream_.is_in_session() || confirmed_ > stream_.numbered();
  return stream_.queued() == 0 && is_read;
}

void Detour::spend(std::size_t size, Instant now) {
  usual_size_ = (7 * usual_size_ + wire::native::Record::size_for(size) + 7) / 8;
  const std::uint64_t from_earnings = std::min(earned_, cost_of(size));
  earned_ -= from_earnings;
  if (!is_paced(now)) allowance_.spend(kBlindPace, cost_of(size) - from_earnings, now);
}

void Detour::fence(journal::Position position) {
  while (const Item* item = held_.peek()) held_.take(*item);
  held_.release();
  is_holding_ = true;
  // Relaxed: it is a number, and publishes nothing.
  answer_.store(position, std::memory_order_relaxed);
}

void Detour::join(const Way& way, bool is_forced) {
  const bool fits = stream_.queued() + held_.queued_events() <= flow_.max_queue / 2;
  if (!is_forced && !(is_holding_ && fits)) return fence(way.position);
  tell_caught_up();
  // The journal never gave it the beginning of this session.
  if (way.is_in_session && !stream_.is_in_session()) {
    way.begin_session(way.position);
    stream_.signal_gap(1);
  }
  for (const Item* item = nullptr; !is_forced && (item = held_.peek()) != nullptr;
       held_.take(*item)) {
    if (!give_event(*item, way)) stream_.signal_gap(1);
  }
  // A channel that has not begun yet will not make a second session of this one.
  stream_.end_detour(!way.is_in_session && !has_supplied_);
}

void Detour::tell_caught_up() {
  if (!std::exchange(has_told_, true)) add_notice(wire::native::kCaughtUpNotice);
  end_session_if_due();
}

void Detour::add_notice(FormatId kind) { stream_.add_notice(kind, bytes_in(std::uint64_t{0})); }

void Detour::end_session_if_due() {
  if (std::exchange(is_end_due_, false)) stream_.end_session();
}

}  // namespace penstock::dataplane

#include "dataplane/channel/relay.h"

#include <algorithm>
#include <memory>

#include "wire/packet.h"

namespace penstock::dataplane {
namespace {

using matcher::Recollection;
using schemas::Event;

constexpr std::size_t kUsualSize = std::size_t{1} << 20;
constexpr std::size_t kMaxBacklog = kUsualSize / 4;
/// Events leave this much free, as no other step may be lost. So few others come without events
/// between them, or a pause in receiving, that they cannot use it up.
constexpr std::size_t kSpareForOtherSteps = std::size_t{1} << 20;
constexpr int kMaxStepsInPoll = 16;

/// Hands out the memory behind a record.
class Tail {
 public:
  explicit Tail(RelayRecord* record) : next_{reinterpret_cast<std::byte*>(record + 1)} {}

  template <typename T>
  T* copy(std::span<const T> items) {
    auto* first = reinterpret_cast<T*>(next_);
    next_ =
        reinterpret_cast<std::byte*>(std::uninitialized_copy_n(items.data(), items.size(), first));
    return first;
  }

 private:
  std::byte* next_;
};

}  // namespace

bool Tap::poll(Instant now) {
  const RelayRecord* const before = latest_;
  for (int i = 0; i < kMaxStepsInPoll; ++i) {
    // Acquire: pairs with `publish`.
    const RelayRecord* next = latest_->next.load(std::memory_order_acquire);
    if (next == nullptr) break;
    shard_.take(next->step, next->feed);
    latest_ = next;
  }
  if (latest_ != before) {
    shard_.settle();
    taken_.store(latest_->end, std::memory_order_release);
  }
  shard_.sweep(now);
  return latest_ != before || shard_.is_sweeping();
}

Relay::Relay(nic::Pools& pools, std::size_t spill_size)
    : pools_{pools},
      usual_{kUsualSize},
      spill_{spill_size + kSpareForOtherSteps},
      newest_{make_record(sizeof(RelayRecord), 0)},
      oldest_{newest_} {
  sent_.set(newest_->end);
}

Relay::~Relay() {
  while (oldest_ != nullptr) free_oldest();
}

void Relay::send(const Step& step, const FeedState& feed) {
  const auto send_alone = [&](const Step& own) {
    publish(make_record(sizeof(RelayRecord), 0), own, feed);
  };
  if (const auto* events = std::get_if<step::Events>(&step)) {
    const bool is_sent = send_events(*events, feed);
    if (!is_sent) overruns_.add(events->burst.events.size());
    if (!std::exchange(is_in_gap_, !is_sent) && !is_sent)
      send_alone(step::Gap{events->burst.events.size()});
  } else if (std::holds_alternative<step::Pulse>(step)) {
    if (!is_congested()) send_alone(step);
  } else if (!is_in_gap_ || !std::holds_alternative<step::Gap>(step)) {
    is_in_gap_ = false;
    send_alone(step);
  }
}

/// An event whose packet cannot be held is copied, with the length before it that a feed's has.
bool Relay::send_events(const step::Events& events, const FeedState& feed) {
  const auto [described, recollections, recalls] = events.burst;
  std::array<rte_mbuf*, matcher::kBurst> held;
  nic::Mbuf views;
  std::size_t size = sizeof(RelayRecord) + described.size() * (sizeof(Event) + sizeof(void*) +
                                                               recalls * sizeof(Recollection));
  for (std::size_t i = 0; i < described.size(); ++i) {
    rte_mbuf* const buffer = events.buffers[i];
    if (i != 0 && buffer == events.buffers[i - 1]) {
      held[i] = held[i - 1];
    } else if (nic::Mbuf view =
                   buffer != nullptr ? pools_.hold(buffer, described[i].bytes) : nullptr) {
      view->next = views.release();
      views = std::move(view);
      held[i] = buffer;
    } else {
      held[i] = nullptr;
    }
    if (held[i] == nullptr) size += wire::kLengthSize + described[i].bytes.size();
  }

  RelayRecord* const record = make_record(size, kSpareForOtherSteps);
  if (record == nullptr) return false;
  Tail tail{record};
  Event* const own = tail.copy(described);
  const step::Events copy{.burst = {{own, described.size()},
                                    tail.copy(std::span{recollections, described.size() * recalls}),
                                    recalls},
                          .buffers = tail.copy<rte_mbuf*>({held.data(), described.size()})};
  for (std::size_t i = 0; i < described.size(); ++i) {
    if (held[i] == nullptr)
      own[i].bytes = {tail.copy(wire::with_length(own[i].bytes)) + wire::kLengthSize,
                      own[i].bytes.size()};
  }
  record->views = std::move(views);
  publish(record, copy, feed);
  return true;
}

RelayRecord* Relay::make_record(std::size_t size, std::size_t spare) {
  FifoArena* arena = &usual_;
  std::byte* room = usual_.allocate(size);
  if (room == nullptr) room = (arena = &spill_)->allocate(size, spare);
  if (room == nullptr) return nullptr;
  return new (room) RelayRecord{.end = sent() + size, .arena = arena, .mark = arena->latest()};
}

void Relay::publish(RelayRecord* record, const Step& step, const FeedState& feed) {
  record->step = step;
  record->feed = feed;
  sent_.set(record->end);
  // Release: a shard that sees the record must also see all that it points to.
  std::exchange(newest_, record)->next.store(record, std::memory_order_release);
}

bool Relay::is_congested() {
  const std::uint64_t by_all = taken();
  while (oldest_->end < by_all)
    free_oldest();  // a tap still reads the link of the last that it took
  oldest_->views = nullptr;
  return sent() - by_all > kMaxBacklog;
}

std::uint64_t Relay::taken() const {
  std::uint64_t least = UINT64_MAX;
  for (const Tap& tap : taps_) least = std::min(least, tap.taken());
  return least;
}

void Relay::free_oldest() {
  RelayRecord* const record = std::exchange(oldest_, oldest_->next.load(std::memory_order_relaxed));
  record->arena->release_up_to(record->mark);
  std::destroy_at(record);
}

}  // namespace penstock::dataplane

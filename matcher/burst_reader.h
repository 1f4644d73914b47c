#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/counter.h"
#include "matcher/event_reader.h"
#include "matcher/selection.h"

namespace penstock::matcher {

/// Gathers a channel's events into bursts, and keeps all the state that they change: the lookup,
/// history, windows and open orders. What it gives each event does not depend on where bursts end.
///
/// Used by the one thread that sequences the channel. Allocates only when it is made.
class BurstReader {
 public:
  explicit BurstReader(const Selection& selection)
      : reader_{selection.schema_}, memory_{*selection.memory_} {}

  /// Adds one sender's events until the burst is full, or the next is bad (`Binding::layout_of`),
  /// and returns how many it took. The selection must know the binding. A burst may mix senders.
  [[nodiscard]] std::size_t add(std::span<const Bytes> events, const schemas::Binding& binding);
  [[nodiscard]] bool add(Bytes event, const schemas::Binding& binding) {
    return add({&event, 1}, binding) == 1;
  }

  /// Adds an event that another channel of this schema has read, with its lookup. There must be
  /// room.
  void add(const schemas::Event& event) { events_[size_++] = event; }

  /// Those added since the last `take`.
  [[nodiscard]] std::span<const schemas::Event> events() const { return {events_.data(), size_}; }
  [[nodiscard]] bool is_full() const { return size_ == kBurst; }

  /// Ends the burst, which lasts until the next `add`, if its events' bytes do.
  Burst take();

  /// The same for at most a burst of events that something else has read.
  Burst remember(std::span<const schemas::Event> events);

  // For taking up a session that is under way.
  void learn(std::span<const EventReader::Known> lookups) { reader_.learn(lookups); }
  [[nodiscard]] bool looks_back() const;
  [[nodiscard]] bool recalls_orders() const;
  /// Forgets histories and windows, and keeps the orders.
  void forget_keys();
  void forget_all_but_lookups();

  /// Starts afresh, as a new session must. The burst must be empty.
  void forget();

  /// For any thread.
  [[nodiscard]] std::uint64_t unresolved() const { return unresolved_.value(); }

 private:
  EventReader reader_;
  Memory& memory_;
  Counter unresolved_;
  std::size_t size_ = 0;
  std::array<schemas::Event, kBurst> events_;
};

}  // namespace penstock::matcher

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>

#include "base/clock.h"
#include "dataplane/stream/link.h"
#include "nic/port.h"
#include "plant/plant.h"

namespace penstock::dataplane {

class Stream;

/// Gives turns to those of a worker's streams whose events wait: for a port that is full, for their
/// rate limit, or to be conflated. The highest priority goes first, and equals send a packet each.
/// Used by that worker. Allocates only when it is made.
class Pacer {
 public:
  /// The way into one port.
  class Gate {
   public:
    explicit Gate(nic::Queue& queue) : queue_{queue} {}

    [[nodiscard]] nic::Queue& queue() const { return queue_; }
    /// Whether a stream may send out of turn.
    [[nodiscard]] bool is_open() const { return !is_contended_ && !queue_.is_backed_up(); }
    /// Whether events of this priority, or a higher one, wait for the port.
    [[nodiscard]] bool holds_back(unsigned priority) const;

   private:
    friend class Pacer;

    [[nodiscard]] Link* first_in_line();

    nic::Queue& queue_;
    bool is_contended_ = false;
    std::array<Link, plant::kHighestPriority + 1> lines_;
  };

  /// A stream's place in a line, or among the sleepers.
  struct Ticket : Link {
    Ticket(Stream& owner, Gate& way, unsigned rank) : stream{owner}, gate{way}, priority{rank} {}

    Stream& stream;
    Gate& gate;
    unsigned priority;
    Instant due;
  };

  /// There is a queue for each port.
  explicit Pacer(std::span<nic::Queue* const> queues);

  Gate& gate(std::size_t port) { return gates_[port]; }

  /// The stream has one more event that waits. If it sleeps, it sleeps on.
  void note_event(Ticket& ticket) {
    ++turns_earned_;
    if (ticket.is_alone()) line_up(ticket);
  }
  void line_up(Ticket& ticket) {
    ticket.move_to_end_of(ticket.gate.lines_.at(ticket.priority));
    has_lines_ = true;
  }

  /// Returns true if some stream is still in line.
  bool run(Instant now);
  /// When a sleeper may next be due.
  [[nodiscard]] Instant deadline() const;

 private:
  using Tick = std::chrono::milliseconds;

  void wake_sleepers(Instant now);
  void put_to_sleep(Ticket& ticket, Instant due);
  bool serve(Gate& gate, std::size_t turns, Instant now);

  std::deque<Gate> gates_;
  bool has_lines_ = false;
  std::size_t turns_earned_ = 0;
  /// Sleepers, by the tick at which they are due. A long sleep goes round more than once.
  std::array<Link, 256> wheel_;
  std::uint64_t tick_ = 0;
};

}  // namespace penstock::dataplane

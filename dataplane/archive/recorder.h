#pragma once

#include "base/counter.h"
#include "dataplane/archive/spool.h"
#include "schemas/event.h"

namespace penstock::dataplane {

/// The worker's end of a journal: it gives each part of the channel's list its position, and spools
/// it. What finds no room becomes a hole. Never waits, and allocates only when it is made.
class Recorder {
 public:
  /// `start` says where the channel is, and how events lie in its packets.
  Recorder(const journal::Head& start, std::size_t capacity, Paging paging);

  void begin_session(const wire::SessionName& name, std::uint64_t first);
  void end_session();
  /// Says whose the next events and gaps are, and their first number in that publisher's session.
  void attribute(std::uint64_t publisher, std::uint64_t number, bool is_durable) {
    head_.publisher = publisher;
    head_.reached = number;
    if (is_durable || head_.is_exposed) return;
    head_.is_exposed = true;
    is_exposed_.set(1);
  }

  /// They lie side by side in a packet.
  void add_run(std::span<const Bytes> events);
  /// `is_resolved` if the event's lookup was made elsewhere.
  void add_loose(const schemas::Event& event, bool is_resolved);
  void add_gap(journal::Kind kind, std::uint64_t count);

  /// Once in each poll.
  void publish() {
    if (is_in_hole_) [[unlikely]] {
      end_hole();
    }
    spool_.publish();
  }

  /// The largest event that is sure to be kept now.
  [[nodiscard]] std::size_t room() const;
  /// Has all that it has recorded synced as soon as can be.
  void hurry() { wanted_.set(head_.position); }

  // For any thread.
  /// All before it has been recorded, or is a hole.
  [[nodiscard]] journal::Position position() const { return position_.value(); }
  [[nodiscard]] journal::Position wanted() const { return wanted_.value(); }
  [[nodiscard]] bool is_exposed() const { return is_exposed_.value() != 0; }
  [[nodiscard]] std::uint64_t holes() const { return holes_.value(); }
  [[nodiscard]] std::uint64_t missed() const { return missed_.value(); }

  // For the thread that writes the journal.
  Spool& spool() { return spool_; }
  /// It is on the disk up to here.
  Counter synced;
  /// Once the worker has let go: where the channel is.
  [[nodiscard]] const journal::Head& state() const { return head_; }

 private:
  void record(journal::Kind kind, std::uint64_t count, Bytes body = {}, Bytes front = {});
  bool end_hole();

  Spool spool_;
  journal::Head head_;
  const journal::Kind runs_;
  bool is_in_hole_ = false;

  Counter position_;
  Counter wanted_;
  Counter is_exposed_;
  Counter holes_;
  Counter missed_;
};

}  // namespace penstock::dataplane

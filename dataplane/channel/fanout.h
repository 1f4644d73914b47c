#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "config/config.h"
#include "dataplane/archive/recorder.h"
#include "dataplane/channel/relay.h"
#include "dataplane/channel/shard.h"
#include "matcher/burst_reader.h"
#include "plant/plant.h"

namespace penstock::dataplane {

class Author;

/// The half of a channel that is the same in every framing: it takes events, gaps and sessions in
/// their order, and gives them as steps to the channel's shards. The first shard is on its own
/// worker.
///
/// Used by the worker that sequences the channel. Allocates only when it is made.
class Fanout {
 public:
  /// There is a bench for each of the selection's shards. `recorder` is null without a journal.
  Fanout(const matcher::Selection& selection, const config::Dataplane& settings,
         std::span<const Shard::Bench> benches, Recorder* recorder);

  /// The burst must be finished. Returns false if it has the plan already.
  bool take_up(const ChannelPlan& plan);
  [[nodiscard]] const ChannelPlan& plan() const { return *plan_; }

  /// `origin` is a hash of what began it. Streams begin theirs with its first event or gap.
  void begin_session(std::uint64_t origin, const wire::SessionName& name, std::uint64_t first);
  /// Before its first plan: takes up a session from the journal. Its streams begin new ones.
  void resume(std::uint64_t origin, const wire::SessionName& name, std::uint64_t next);
  /// For that, too.
  matcher::BurstReader& reader() { return reader_; }
  [[nodiscard]] bool awaits_first_event() const { return is_in_session_ && !are_streams_named_; }
  /// Has them begin without one.
  void begin_streams() { name_streams({}); }
  /// Has them begin, or begin anew, from a hash that a twin has too. The feed is at `next`.
  void name_streams_alike(std::uint64_t origin, std::uint64_t first, std::uint64_t next);
  void set_muted(bool is_muted);
  void end_session();
  /// Ends the streams' sessions at once, as the channel is about to go.
  void close();
  [[nodiscard]] bool is_in_session() const { return is_in_session_; }

  // In a cluster.
  /// It is given the list too, unless it is null.
  void set_author(Author* author) { author_ = author; }
  [[nodiscard]] bool has_begun_streams() const { return are_streams_named_; }
  [[nodiscard]] wire::SessionName name() const;
  [[nodiscard]] std::uint64_t next_number() const { return counters_.next.value(); }
  /// Counts the events that only other appliances have wanted.
  void skip_to(std::uint64_t number) { counters_.next.set(number); }
  /// Leaves the session without ending it, since it may have gone on elsewhere.
  void cut_session() { is_in_session_ = are_streams_named_ = false; }

  /// The events lie side by side in a packet, in `buffer` unless that is null, and stay until
  /// `finish_burst` and then until the outbox is settled. Returns how many were bad.
  std::size_t add(std::span<const Bytes> events, const schemas::Binding& binding, rte_mbuf* buffer);
  /// The same for one that lies in no packet. Returns false if it is bad.
  bool add_loose(Bytes event, const schemas::Binding& binding);
  /// Passes on at once an event that was put together in the first shard's history. Returns false
  /// if it is bad.
  bool add_large(const wire::native::EventLog::Entry& entry, const schemas::Binding& binding,
                 const rte_mbuf* fragments);
  /// Takes one that has been read already, and that stays as long.
  void add(const schemas::Event& event);
  /// Sends it, unmatched, to the streams whose subscribers run the code. There is just one shard.
  void add_for_consumers(Bytes event, const ndr::Format& format);
  /// Passes on what a publisher has made for a derived channel. False if none has that lane.
  bool add_to_lane(FormatId lane, Bytes output);
  void add_malformed();
  void add_gap(std::uint64_t count) { add_gap(count, journal::Kind::kLost); }
  void finish_burst() { finish_burst(nullptr); }

  FeedState& feed() { return feed_; }
  [[nodiscard]] Recorder* recorder() const { return recorder_; }
  /// Has the heartbeats sent that are due.
  void sweep(Instant now);
  [[nodiscard]] Instant next_sweep() const { return next_sweep_; }

  /// Whether another worker's shard is so far behind that this one should receive no more.
  [[nodiscard]] bool is_congested() { return relay_ && relay_->is_congested(); }

  // For any thread.
  [[nodiscard]] Shard& shard(std::size_t position) const { return *shards_[position]; }
  [[nodiscard]] Shard& shard_of(matcher::TargetId target) const {
    return shard(target % shards_.size());
  }
  /// The position in the journal at which its latest plan came into force.
  [[nodiscard]] journal::Position took_up_at() const { return counters_.took_up_at.value(); }
  /// Of any shard but the first.
  [[nodiscard]] Tap& tap(std::size_t position) const { return *taps_[position - 1]; }
  /// Null if there is just one shard.
  [[nodiscard]] const Relay* relay() const { return relay_.get(); }
  /// Changed only by patches.
  [[nodiscard]] Outlet& outlet(matcher::TargetId target) const { return outlets_[target]; }

  [[nodiscard]] std::uint64_t malformed_events() const { return counters_.malformed.value(); }
  [[nodiscard]] std::uint64_t events() const { return counters_.events.value(); }
  /// Fills in the channel's session and position, and adds the counters of matching.
  void report(plant::ChannelReport& report) const;

 private:
  void finish_burst(const Parcel* large);
  void add_gap(std::uint64_t count, journal::Kind kind);
  template <typename Record>
  std::size_t read(std::span<const Bytes> events, const schemas::Binding& binding, rte_mbuf* buffer,
                   Record record);
  void enter_session(std::uint64_t origin, const wire::SessionName& name, std::uint64_t first);
  /// `events` is how many the step has.
  void dispatch(const Step& step, std::size_t events = 0);
  void name_streams(Bytes first_event);
  [[nodiscard]] step::Origin stream_origin() const;

  const ChannelPlan* plan_ = nullptr;
  matcher::BurstReader reader_;
  std::array<rte_mbuf*, matcher::kBurst> buffers_{};  ///< where each event of the burst lies
  bool is_after_gap_ = false;
  bool has_new_streams_ = false;  ///< that have not been told of that gap
  FeedState feed_;
  Recorder* recorder_;
  Author* author_ = nullptr;
  Stamps* stamps_;
  std::array<std::atomic<char>, sizeof(wire::SessionName)> name_{};
  Instant next_sweep_;

  ZeroedArray<Outlet> outlets_{plant::kMaxStreamsOfChannel};
  std::vector<std::unique_ptr<Shard>> shards_;
  std::unique_ptr<Relay> relay_;
  std::vector<Tap*> taps_;

  // What streams' sessions are named from, with the next number.
  std::uint64_t session_hash_ = 0;
  std::uint64_t place_hash_ = 0;    ///< of the latest event, and the closing of streams since
  std::uint64_t kept_changes_ = 0;  ///< since the streams were named
  bool is_in_session_ = false;
  bool are_streams_named_ = false;
  bool are_names_alike_ = false;

  struct Counters {
    Counter first;
    Counter next;
    Counter events;
    Counter malformed;
    Counter took_up_at;
  } counters_;
};

}  // namespace penstock::dataplane

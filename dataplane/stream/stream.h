#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/allowance.h"
#include "base/clock.h"
#include "base/counter.h"
#include "dataplane/archive/receipt_pad.h"
#include "dataplane/capture/mirror.h"
#include "dataplane/stream/latest_values.h"
#include "dataplane/stream/pacer.h"
#include "dataplane/stream/packet_chain.h"
#include "dataplane/stream/parcel.h"
#include "dataplane/stream/stream_counters.h"
#include "plant/report.h"
#include "wire/native/history.h"

namespace penstock::dataplane {

class Detour;
struct Itinerary;

/// All that one destination gets from one channel. This class numbers the events and decides when
/// they leave, and each framing derives from it.
///
/// A stream is *direct* while nothing holds it back. Then its events are copied into its packet as
/// they come; or, if packets are large enough for chains, those that lay side by side in a received
/// packet form a run, which is chained or copied as one piece. Otherwise it *queues*: its events
/// are numbered in the history as always, and sent from there when the pacer gives it a turn. An
/// event that is never sent still uses up its number, so the subscriber sees the loss.
///
/// Made and destroyed by the updater, and written by one worker. Never allocates from the heap.
class alignas(kCacheLine) Stream {
 public:
  using History = wire::native::History;

  /// What it is lent by its worker and its shard.
  struct Outlet {
    Pacer& pacer;
    std::size_t port = 0;
    nic::Pools& pools;
    nic::Capabilities capabilities;
    std::unique_ptr<nic::Route> route;
    Endpoint to;
    std::size_t chain_above = 0;
    /// Without these two it is always direct, and its flow is the default.
    History* history = nullptr;
    LatestValues* latest_values = nullptr;
    std::optional<Endpoint> recovery;  ///< where requests come in
    plant::Flow flow;
    /// Part of its sessions' names, where no other appliance may come upon the same.
    std::uint64_t salt = 0;
    bool runs_code = false;  ///< its subscriber does, and it never conflates
    bool is_member = false;
    bool is_causal = false;
    ReceiptBox* receipts = nullptr;  ///< null without a journal
    Itinerary* itinerary = nullptr;  ///< null unless it is tracked
  };

  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  /// Sends what still waits of the session before. That gets an end only if one was due.
  void begin_session(std::uint64_t origin, journal::Position at);
  /// Once all that waits has been sent.
  void end_session();
  /// Ends the session now, before the stream goes.
  void close();
  /// A muted stream numbers its events and sends nothing.
  void set_muted(bool is_muted);

  /// Tells the subscriber that at least `count` events are missing here.
  void signal_gap(std::uint64_t count);
  /// The same, for an order's add that there was no room to follow.
  void withhold();

  /// Numbers a record that is no event, of under 64 KiB. Only the native framing has those.
  void add_notice(FormatId kind, Bytes body);
  /// Has a causal stream send this stamp before its next event, if it gets one before the next.
  void expect_stamp(std::uint64_t stamp) {
    coming_stamp_ = stamp;
    open_format_ = nullptr;
  }
  void add_stamp(std::uint64_t stamp);
  /// Has a tracked stream say how far its channel has got.
  void tell_place();

  // While it is sent from the journal, in stream_past.cpp.
  /// Null while it is live.
  [[nodiscard]] Detour* detour() const { return detour_; }
  /// `is_fresh` if its session has been begun for the detour.
  void begin_detour(Detour& detour, bool is_fresh);
  /// Queues an event, which is copied. False if the history has no room for it now.
  bool supply(Parcel parcel);
  /// If it `keeps_session`, as has each detour since a fresh one, that goes on as the channel's
  /// next.
  void end_detour(bool keeps_session);
  /// Whether its session is to go on where the channel begins one. Only once, for a detour's.
  bool goes_on_in_new_session();

  // For repairs from the journal, there too.
  /// Whether it has sent the event, and only the journal may still have it.
  [[nodiscard]] bool needs_journal_for(std::uint64_t number) const;
  [[nodiscard]] ReceiptPad* receipts() const { return receipts_.get(); }
  /// Puts them back in the history. They begin at `first`, and those from `asked` to there are
  /// gone.
  void recall(std::uint64_t asked, std::uint64_t first,
              std::span<const wire::native::Record> records);

  /// Sends a heartbeat, or repeats the end of the session, if the stream has been quiet for long.
  void keep_alive(Instant now, bool feed_is_live);
  /// Sends a packet of what waits, if it may. Returns when it wants its next turn.
  Instant take_turn(Instant now);

  void prefetch() const {
    for (std::size_t offset = 0; offset < sizeof(Stream); offset += kCacheLine) {
      __builtin_prefetch(reinterpret_cast<const std::byte*>(this) + offset);
    }
  }

  /// A hash; 0 before the first.
  [[nodiscard]] std::uint64_t session() const { return counters_.session.value(); }
  MirrorMount& mirror() { return mirror_; }
  [[nodiscard]] bool is_in_session() const { return is_in_session_ && !is_ending_; }
  [[nodiscard]] bool is_member() const { return is_member_; }
  [[nodiscard]] bool is_causal() const { return is_causal_; }
  [[nodiscard]] bool is_always_open() const { return is_member_ || is_causal_; }
  /// In this session, whether sent or not.
  [[nodiscard]] std::uint64_t numbered() const { return trail_.next_number() - 1; }
  [[nodiscard]] std::uint64_t queued() const;
  [[nodiscard]] bool has_had_gap() const { return has_had_gap_; }
  [[nodiscard]] bool runs_code() const { return runs_code_; }
  /// Whether a full queue has ended its session.
  [[nodiscard]] bool is_shut() const { return is_shut_; }

  // For its repairs.
  [[nodiscard]] Endpoint destination() const { return to_; }
  [[nodiscard]] bool can_repair() const {
    return !is_muted_ && !ticket_.gate.holds_back(flow_.priority);
  }
  /// Counts a request from `first` on, and notes a subscriber that is far behind.
  void note_request(Endpoint asker, std::uint64_t first);
  StreamCounters& counters() { return counters_; }

  // For any thread.
  [[nodiscard]] bool has_had_trouble() const { return counters_.show_trouble(); }
  void report(plant::StreamReport& report) const;

 protected:
  // Streams are visited every 50 ms, so this keeps heartbeats within a second of each other.
  static constexpr Duration kLongestSilence = std::chrono::milliseconds{950};

  struct Framing {
    std::size_t header_size = 0;
    std::size_t max_datagram = 0;
    /// Before the first heartbeat after an event. Each later one waits twice as long.
    Duration first_silence = kLongestSilence;
    bool is_verbatim = false;  ///< an event goes out as it came in, after its length
    bool has_records = false;  ///< or else as the history has it
    bool can_say_stale = false;
  };

  /// What a header must say. A packet with no events is a heartbeat, or else ends the session.
  struct Contents {
    std::uint16_t count = 0;
    std::uint16_t size = 0;
    bool ends_session = false;
  };

  Stream(Outlet outlet, Framing framing);

  /// Comes first for each event that is not verbatim. If it is false, a gap takes the event's
  /// place.
  virtual bool admit(const Parcel& parcel) = 0;
  /// Adds a numbered event to a direct stream's packet. Its bytes stay until `settle`.
  virtual void put(const Parcel& parcel) = 0;
  /// Learns of an event that a muted stream has numbered.
  virtual void pass_over(const Parcel& /*parcel*/) {}
  /// The same two for a gap. If it has no number, the subscriber is not told.
  [[nodiscard]] virtual bool numbers_gaps() const { return true; }
  virtual void put_gap(Bytes notice) = 0;

  /// Sends one packet of the queue, with no event from `end` on. False if there was no mbuf.
  virtual bool send_queued(std::uint64_t end) = 0;
  /// Moves on to `end`, and lets the subscriber see that the events before it will not come.
  virtual void send_drop(std::uint64_t end) = 0;

  virtual void write_header(std::byte* to, Contents contents) = 0;
  virtual void start_session() = 0;
  [[nodiscard]] virtual std::string name_of(std::uint64_t session) const;

  /// `block` is an event in this stream's framing, which fits an empty packet. It lies in `buffer`,
  /// or else that is null. It must stay there until `settle`.
  void append(Bytes block, rte_mbuf* buffer) {
    if (block.data() != run_end_ || block.size() > room_) {
      settle();
      if (block.size() > room_ && !send()) [[unlikely]] {
        return;
      }
      run_begin_ = block.data();
      run_buffer_ = buffer;
    }
    run_end_ = block.data() + block.size();
    room_ -= static_cast<std::uint32_t>(block.size());
    ++count_;
  }

  /// The same for a block in two parts, which are copied at once.
  void append_copy(Bytes front, Bytes back = {});

  /// Sends the open packet, if there is one. Returns whether the stream is still direct.
  bool send();
  void send_header_alone(Contents contents);
  /// Sends a packet of the framing's own making, while none is open. `body` is chained if it lies
  /// in `buffer`, and copied if that is null.
  void send_made(Bytes header, Bytes body, rte_mbuf* buffer);
  void transmit(nic::Mbuf packet);
  // Both while no packet is open.
  void count_as_sent(std::uint64_t events);
  void skip_to(std::uint64_t number) { counters_.next.set(number); }
  void hasten_heartbeat();

  /// Of the first event that has not been sent.
  [[nodiscard]] std::uint64_t next_number() const { return counters_.next.value(); }
  /// The room for events in a packet.
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  /// The feed is looked at only now and then, and may have come back since.
  [[nodiscard]] bool is_stale() const { return is_stale_ && !has_spoken_; }
  [[nodiscard]] std::optional<Endpoint> recovery() const { return recovery_; }
  [[nodiscard]] nic::Pools& pools() const { return pools_; }
  [[nodiscard]] History& history() const { return *history_; }
  [[nodiscard]] const History::Trail& trail() const { return trail_; }
  /// The one that a repair from that number on draws on.
  [[nodiscard]] const History::Trail& trail_for(std::uint64_t number) const;

 private:
  friend class Outbox;

  /// The usual case, which needs nothing of the outbox or the framing.
  [[nodiscard]] bool add_to_open_packet(Parcel& parcel) {
    const std::size_t size = block_size(parcel);
    if (parcel.format != open_format_ || size > room_ || parcel.event.empty()) return false;
    number(parcel);
    std::byte* const to = packet_.extend(size);
    // The history has the record too, but to read it there would wait for it to be written.
    has_records_ ? wire::native::Record::write(to, parcel.format->id(), parcel.event)
                 : copy_bytes(to, wire::with_length(parcel.event));
    room_ -= static_cast<std::uint32_t>(size);
    ++count_;
    return true;
  }

  [[nodiscard]] std::size_t block_size(const Parcel& parcel) const {
    return has_records_ ? wire::native::Record::size_for(parcel.event.size())
                        : wire::kLengthSize + parcel.event.size();
  }

  void add(const Convoy& convoy);
  std::size_t extend_run(Convoy convoy);
  void stop_waiting_for_run(const Parcel& latest);

  void add(Parcel& parcel) {
    if (wire::kLengthSize + parcel.event.size() > verbatim_room_) return add_slowly(parcel);
    number(parcel);
    append(wire::with_length(parcel.event), parcel.buffer);
  }

  void number(Parcel& parcel) {
    if (history_ == nullptr) return;
    if (!parcel.logged) parcel.logged = history_->log().append(parcel.format->id(), parcel.event);
    number(parcel.logged->place, parcel.position);
  }
  void number(wire::native::EventLog::Place place, journal::Position position) {
    history_->add(trail_, place);
    if (receipts_) receipts_->add(position);
  }

  /// Puts the run into the packet.
  void settle() {
    const Bytes run{run_begin_, run_end_};
    run_begin_ = run_end_ = nullptr;
    if (run.empty()) return;
    if (run.size() > chain_above_ || !packet_.is_open() || !packet_.copy(run)) {
      place(run, run.size() > chain_above_ ? run_buffer_ : nullptr);
    }
  }

  void add_slowly(Parcel& parcel);
  void add_in_turn(Parcel& parcel);
  void place(Bytes run, rte_mbuf* buffer);
  bool open_packet(std::size_t header_size);
  void finish_session();
  void hand_to_port(nic::Mbuf packet);

  // The queue, in stream_queue.cpp.
  [[nodiscard]] bool is_conflating() const;
  bool has_kept(LatestValues::Outcome outcome);
  void release_latest(std::uint64_t count);
  void set_direct(bool is_direct);
  void go_direct_if_free();
  void fall_behind();
  void note_queued();
  void overflow();
  void drop_before(std::uint64_t end);
  Instant send_in_turn(std::uint64_t ready, Instant now);
  void drop_expired();
  void send_all_at_once();

  // What each event touches comes first.
  const ndr::Format* open_format_ = nullptr;  ///< of the events that can be copied straight in
  History* history_;
  std::uint32_t room_ = 0;
  std::uint16_t count_ = 0;
  bool has_records_;
  History::Trail trail_;
  std::unique_ptr<ReceiptPad> receipts_;
  PacketChain packet_;

  const std::byte* run_begin_ = nullptr;
  const std::byte* run_end_ = nullptr;
  rte_mbuf* run_buffer_ = nullptr;
  std::uint32_t verbatim_room_ = 0;  ///< 0 unless it is direct and verbatim
  std::uint32_t chain_above_;
  bool may_chain_ = false;
  bool is_unsettled_ = false;  ///< these two say which of the outbox's lists it is on
  bool is_unsent_ = false;

  nic::Pools& pools_;
  std::unique_ptr<nic::Route> route_;
  MirrorMount mirror_;
  Endpoint to_;
  std::optional<Endpoint> recovery_;
  Framing framing_;
  std::uint64_t salt_;
  std::uint32_t capacity_;
  bool runs_code_;
  bool is_member_;
  bool is_causal_;
  bool is_direct_ = false;
  bool is_spoiled_ = false;  ///< the pool ran dry while this packet was being filled
  bool is_in_session_ = false;
  bool is_ending_ = false;
  bool is_muted_ = false;
  bool is_shut_ = false;
  bool is_stale_ = false;
  bool has_had_gap_ = false;
  bool has_spoken_ = false;
  unsigned ends_to_repeat_ = 0;
  Duration silence_;
  Instant heartbeat_due_;

  plant::Flow flow_;
  Pacer& pacer_;
  Pacer::Ticket ticket_;
  std::optional<Rate> rate_;
  Allowance allowance_;
  LatestValues* latest_values_;
  LatestValues::List latest_;
  Instant next_round_;

  Detour* detour_ = nullptr;
  bool keeps_session_ = false;
  std::uint64_t coming_stamp_ = 0;
  Itinerary* itinerary_;
  std::uint64_t recalled_from_ = 0;
  History::Trail recalled_;

  StreamCounters counters_;
};

}  // namespace penstock::dataplane

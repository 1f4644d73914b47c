#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/counter.h"
#include "dataplane/stream/packet_chain.h"
#include "nic/port.h"
#include "plant/report.h"
#include "wire/native/event_log.h"

namespace penstock::ndr {
class Format;
}

namespace penstock::dataplane {

/// One event on its way to the streams that it matched.
struct Parcel {
  Bytes event;
  const ndr::Format* format = nullptr;
  /// The received packet that it lies in, framed as its channel is; or else null.
  rte_mbuf* buffer = nullptr;
  /// Views of the packets that a large event came in, from its start. They may end early.
  const rte_mbuf* fragments = nullptr;
  /// Its place in the history. The first stream to need one makes it, and the rest share it.
  std::optional<wire::native::EventLog::Entry> logged;
};

/// All that one destination gets from one channel. This class numbers the events and fills the
/// packets, and each framing derives from it.
///
/// Events that lay side by side in a received packet form a run, which is chained or copied as one
/// piece. An event that cannot be sent still uses up its number, so the subscriber sees the loss.
/// Made and destroyed by the updater, and written by one worker. Never allocates from the heap.
class alignas(kCacheLine) Stream {
 public:
  struct Outlet {
    nic::Queue& queue;
    nic::Pools& pools;
    nic::Capabilities capabilities;
    std::unique_ptr<nic::Route> route;
    std::size_t chain_above = 0;
  };

  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  /// `origin` is a hash of what began the session. Its name also depends on the previous one.
  void begin_session(std::uint64_t origin);
  void end_session();

  /// Tells the subscriber that at least `count` events are missing here.
  void signal_gap(std::uint64_t count);
  /// The same, for an order's add that there was no room to follow.
  void withhold();

  /// Sends a heartbeat, or repeats the end of the session, if the stream has been quiet for long.
  void keep_alive(Instant now, bool feed_is_live);

  /// Fills in the session, the next number and the counters. For any thread.
  virtual void report(plant::StreamReport& report) const;

 protected:
  // Streams are visited every 50 ms, so this keeps heartbeats within a second of each other.
  static constexpr Duration kLongestSilence = std::chrono::milliseconds{950};

  struct Framing {
    std::size_t header_size = 0;
    std::size_t max_datagram = 0;
    /// Before the first heartbeat after an event. Each later one waits twice as long.
    Duration first_silence = kLongestSilence;
  };

  /// What a header must say. A packet with no events is a heartbeat, or else ends the session.
  struct Contents {
    std::uint16_t count = 0;
    std::size_t size = 0;
    bool ends_session = false;
  };

  Stream(Outlet outlet, Framing framing);

  /// Its bytes stay until `settle`.
  virtual void add(Parcel& parcel) = 0;
  virtual void write_header(std::byte* to, Contents contents) = 0;
  virtual void start_session() = 0;
  virtual void mark_gap(std::uint64_t count) = 0;
  [[nodiscard]] virtual std::string name_of(std::uint64_t session) const;

  /// `block` is an event in this stream's framing. It lies in `buffer`, or else that is null.
  /// It must stay there until `settle`.
  void append(Bytes block, rte_mbuf* buffer) {
    if (block.data() != run_end_ || block.size() > room_) {
      settle();
      if (block.size() > room_ && !make_room(block.size())) [[unlikely]] {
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

  /// Sends the events that wait, if any do.
  void send();
  void send_header_alone(Contents contents);
  /// Sends a packet of the framing's own making, while no events wait. `body` is chained if it lies
  /// in `buffer`, and copied if that is null.
  void send_made(Bytes header, Bytes body, rte_mbuf* buffer);
  /// Uses up the next number, while no events wait.
  void skip_number();
  void count_event() { counters_.events.add(); }
  void hasten_heartbeat();

  [[nodiscard]] std::uint64_t session() const { return counters_.session.value(); }
  /// Of the first event that has not been sent.
  [[nodiscard]] std::uint64_t next_number() const { return counters_.next.value(); }
  /// The room for events in a packet.
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

 private:
  friend class Outbox;

  /// Puts the run into the packet.
  void settle() {
    const Bytes run{run_begin_, run_end_};
    run_begin_ = run_end_ = nullptr;
    if (run.empty()) return;
    if (run.size() > chain_above_ || !packet_.is_open() || !packet_.copy(run)) {
      place(run, run.size() > chain_above_ ? run_buffer_ : nullptr);
    }
  }

  void place(Bytes run, rte_mbuf* buffer);
  bool make_room(std::size_t block_size);
  bool open_packet(std::size_t header_size);

  // What each event touches comes first.
  const std::byte* run_begin_ = nullptr;
  const std::byte* run_end_ = nullptr;
  rte_mbuf* run_buffer_ = nullptr;
  std::uint32_t room_;
  std::uint32_t chain_above_;
  std::uint16_t count_ = 0;
  bool is_unsettled_ = false;  ///< these two say which of the outbox's lists it is on
  bool is_unsent_ = false;
  bool is_spoiled_ = false;  ///< the pool ran dry while this packet was being filled
  PacketChain packet_;

  nic::Queue& queue_;
  std::unique_ptr<nic::Route> route_;
  Framing framing_;
  std::uint32_t capacity_;
  bool is_in_session_ = false;
  bool has_spoken_ = false;
  unsigned ends_to_repeat_ = 0;
  Duration silence_;
  Instant heartbeat_due_;

  struct Counters {
    Counter session;  ///< a hash; 0 before the first
    Counter next;
    Counter events;
    Counter packets;
    Counter chained_runs;
    Counter heartbeats;
    Counter gaps;
    Counter no_buffer;
    Counter oversize;
    Counter unfollowed;
  } counters_;
};

}  // namespace penstock::dataplane

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/clock.h"
#include "base/counter.h"
#include "dataplane/packet_chain.h"
#include "nic/port.h"
#include "plant/plant.h"
#include "plant/report.h"
#include "wire/moldudp64.h"

namespace penstock::dataplane {

/// All that one destination gets from one channel, written as a MoldUDP64 feed.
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
  };

  Stream(Outlet outlet, std::size_t chain_above, plant::OnGap on_gap);

  /// `origin` is a hash of what began the session. Its name also depends on the previous one.
  void begin_session(std::uint64_t origin);
  void end_session();

  /// Tells the subscriber that events are missing here, if it asked to be told.
  void signal_gap();
  /// The same, for an order's add that there was no room to follow.
  void withhold();

  /// Sends a heartbeat, or repeats the end of the session, if the stream has been quiet for long.
  void keep_alive(Instant now, bool feed_is_live);

  /// Fills in the session, the next number and the counters. For any thread.
  void report(plant::StreamReport& report) const;

 private:
  friend class Outbox;

  /// `block` is an event with its length before it. It lies in `buffer`, or else that is null.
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

  /// Puts the run into the packet.
  void settle() {
    const Bytes run{run_begin_, run_end_};
    run_begin_ = run_end_ = nullptr;
    if (run.empty()) return;
    if (run.size() > chain_above_ || !packet_.is_open() || !packet_.copy(run)) place(run);
  }

  void place(Bytes run);
  bool make_room(std::size_t block_size);
  void send();
  void send_header_alone(std::uint16_t count);
  bool open_packet();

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
  std::uint32_t capacity_;
  plant::OnGap on_gap_;
  wire::SessionName session_{};
  wire::Sequence next_ = wire::kFirstSequence;  ///< of the first event in the open packet
  bool is_in_session_ = false;
  bool has_spoken_ = false;
  unsigned ends_to_repeat_ = 0;
  Instant heartbeat_due_;

  struct Counters {
    Counter session;  ///< the hash that its name spells; 0 before the first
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

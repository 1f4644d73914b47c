#pragma once

#include <cstddef>
#include <cstdint>

#include "dataplane/archive/errands.h"
#include "dataplane/plan.h"
#include "dataplane/repair/repair_policy.h"
#include "dataplane/stream/stream.h"
#include "matcher/memory/slot_table.h"
#include "wire/moldudp64.h"
#include "wire/native/crowd.h"

namespace penstock::dataplane {

/// Answers the requests of one shard's subscribers, in MoldUDP64 and in the native framing.
/// Used by that shard's worker. Allocates only when it is made.
class RequestServer {
 public:
  /// A request as it came in.
  struct Call {
    const nic::Datagram& datagram;
    nic::Queue& queue;
    std::size_t port = 0;
    Instant now;
  };

  /// `errands` is null without a journal.
  RequestServer(RepairPolicy& policy, nic::Pools& pools, Errands* errands, const Stamps* stamps)
      : policy_{policy}, pools_{pools}, errands_{errands}, stamps_{stamps} {}

  /// A stream is found by its session's name, which is all that a MoldUDP64 request has.
  void enter(Stream& stream);
  void remove(const Stream& stream);

  /// The plan has the formats that may be asked for.
  void answer(const Call& call, const ChannelPlan& plan);

  /// Answers those that have waited for the journal. Returns false if there were none.
  bool answer_late(const ChannelPlan& plan, Instant now);
  [[nodiscard]] bool awaits_journal() const { return waiting_count_ != 0; }

  // For any thread.
  [[nodiscard]] std::uint64_t bad_requests() const { return bad_.value(); }
  [[nodiscard]] std::uint64_t foreign_requests() const { return foreign_.value(); }
  [[nodiscard]] std::uint64_t capped_requests() const { return capped_.value(); }

 private:
  /// The request that an errand is for.
  struct Waiting {
    nic::Datagram datagram;
    nic::Mbuf view;  ///< keeps its buffer; without one, its sender must ask again
    nic::Queue* queue = nullptr;
    std::size_t port = 0;
  };

  /// Returns true if the request cannot be answered now.
  bool send_for(Stream& stream, std::uint64_t first, const Call& call);
  void take_progress(const Call& call, const wire::native::Packet& packet);
  [[nodiscard]] Stream* find(const wire::SessionName& name) const;
  /// How many packets the answer may have.
  std::uint64_t admit(const Call& call, const Stream* stream);
  void answer(const Call& call, const wire::moldudp64::Request& request);
  void answer(const Call& call, const wire::native::Packet& packet, const ChannelPlan& plan);

  RepairPolicy& policy_;
  nic::Pools& pools_;
  Errands* errands_;
  const Stamps* stamps_;
  std::array<Waiting, std::tuple_size_v<Errands>> waiting_;
  std::size_t waiting_count_ = 0;
  bool is_answering_late_ = false;
  matcher::SlotTable names_{plant::kMaxStreamsOfChannel};
  ZeroedArray<Stream*> streams_{plant::kMaxStreamsOfChannel + 1};
  wire::native::Crowd crowd_;

  Counter bad_;
  Counter foreign_;
  Counter capped_;
};

}  // namespace penstock::dataplane

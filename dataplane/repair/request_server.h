#pragma once

#include <cstddef>
#include <cstdint>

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

  RequestServer(RepairPolicy& policy, nic::Pools& pools) : policy_{policy}, pools_{pools} {}

  /// A stream is found by its session's name, which is all that a MoldUDP64 request has.
  void enter(Stream& stream);
  void remove(const Stream& stream);

  /// The plan has the formats that may be asked for.
  void answer(const Call& call, const ChannelPlan& plan);

  // For any thread.
  [[nodiscard]] std::uint64_t bad_requests() const { return bad_.value(); }
  [[nodiscard]] std::uint64_t foreign_requests() const { return foreign_.value(); }
  [[nodiscard]] std::uint64_t capped_requests() const { return capped_.value(); }

 private:
  [[nodiscard]] Stream* find(const wire::SessionName& name) const;
  /// How many packets the answer may have.
  std::uint64_t admit(const Call& call, const Stream* stream);
  void answer(const Call& call, const wire::moldudp64::Request& request);
  void answer(const Call& call, const wire::native::Packet& packet, const ChannelPlan& plan);

  RepairPolicy& policy_;
  nic::Pools& pools_;
  matcher::SlotTable names_{plant::kMaxStreamsOfChannel};
  ZeroedArray<Stream*> streams_{plant::kMaxStreamsOfChannel + 1};
  wire::native::Crowd crowd_;

  Counter bad_;
  Counter foreign_;
  Counter capped_;
};

}  // namespace penstock::dataplane

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "config/config.h"
#include "dataplane/channel/loading_bay.h"
#include "dataplane/channel/step.h"
#include "dataplane/repair/request_server.h"
#include "dataplane/stream/outbox.h"
#include "matcher/selector.h"
#include "wire/native/history.h"

namespace penstock::dataplane {

/// Where one of the selection's targets leads.
struct Outlet {
  Stream* stream = nullptr;         ///< null where the target is not in use
  std::uint64_t subscriptions = 0;  ///< a hash of them
};

/// Some of a channel's streams on their worker: it matches each event with their filters, and
/// writes them. Used by that worker alone. Allocates only when it is made.
class Shard final : private matcher::Selector::SliceSink {
 public:
  /// What its worker lends it.
  struct Bench {
    Outbox& outbox;
    nic::Pools& pools;
    RepairPolicy& repairs;
    Stamps* stamps = nullptr;
    // Null without a journal.
    ReceiptBox* receipts = nullptr;
    Errands* errands = nullptr;
  };

  /// `outlets` are those of the whole channel.
  Shard(const matcher::Selection& selection, std::size_t position, const Outlet* outlets,
        Bench bench, const config::Dataplane& settings);

  /// The bytes of events must stay until the outbox is settled.
  void take(const Step& step, const FeedState& feed);
  void give_to_consumers(Bytes event, const ndr::Format& format);
  void settle() { outbox_.settle(); }

  /// After a pulse, sends the heartbeats that are due, to a few streams at each call.
  void sweep(Instant now);
  [[nodiscard]] bool is_sweeping() const { return sweep_at_ < plan_->targets; }

  void answer(const RequestServer::Call& call) { requests_.answer(call, *plan_); }

  // With a journal.
  /// Takes what has been read from it. Returns false if there was nothing.
  bool take_from_journal(Instant now);
  [[nodiscard]] bool awaits_journal() const {
    return !detours_.is_alone() || requests_.awaits_journal();
  }
  void publish_receipts() { receipts_->publish(); }
  /// Only before its worker has it.
  matcher::Selector& selector() { return selector_; }

  // For its streams to refer to.
  [[nodiscard]] ReceiptBox* receipts() const { return receipts_; }
  /// Null if none is kept.
  [[nodiscard]] wire::native::History* history() const { return history_.get(); }
  LatestValues& latest_values() { return latest_values_; }
  [[nodiscard]] const FeedState& feed() const { return feed_; }

  // For any thread.
  [[nodiscard]] std::uint64_t followed_orders() const { return selector_.followed_orders(); }
  [[nodiscard]] std::uint64_t deliveries() const { return deliveries_.value(); }
  [[nodiscard]] std::uint64_t bad_requests() const { return requests_.bad_requests(); }
  [[nodiscard]] std::uint64_t foreign_requests() const { return requests_.foreign_requests(); }
  [[nodiscard]] std::uint64_t capped_requests() const { return requests_.capped_requests(); }

 private:
  static constexpr std::size_t kNotSweeping = SIZE_MAX;

  void take(const step::Events& events);
  void take(step::Gap gap);
  void take(step::BeginSession session);
  void take(step::EndSession end);
  void take(step::Mute mute);
  void take(const step::TakeUp& change);
  void take(step::Pulse pulse);

  void deliver(std::span<const schemas::Event> burst,
               std::span<const matcher::Match> matches) override;
  void deliver_slices(std::span<const schemas::Event> burst,
                      std::span<const matcher::Slice> slices) override;
  void withhold(matcher::TargetId target) override;
  void deliver_singly(std::span<const schemas::Event> burst,
                      std::span<const matcher::Slice> slices);

  void begin_stream(const Outlet& outlet, step::Origin origin);
  void close_stream(Stream& stream);
  void begin_detour(Detour& detour, step::Origin origin);
  /// Those on a detour will find the step in the journal.
  template <typename Visit>
  void for_each_live_stream(Visit visit) const;
  template <typename Visit>
  void for_each_stream(Visit visit) const;

  const std::size_t position_;
  const std::size_t stride_;  ///< from one of its targets to the next
  const Outlet* outlets_;
  Outbox& outbox_;
  const ChannelPlan* plan_;
  matcher::Selector selector_;
  std::unique_ptr<wire::native::History> history_;
  LatestValues latest_values_;
  RequestServer requests_;
  LoadingBay bay_;
  FeedState feed_;
  bool is_muted_ = false;
  bool is_in_session_ = false;

  const schemas::Schema& schema_;
  ReceiptBox* receipts_;
  Link detours_;
  journal::Position reached_ = journal::kNoPosition;
  journal::Position swept_from_ = journal::kNoPosition;
  std::size_t sweep_at_ = kNotSweeping;

  // Of the burst being matched.
  rte_mbuf* const* buffers_ = nullptr;
  Parcel parcel_;  ///< its latest event to be delivered

  Counter deliveries_;
};

}  // namespace penstock::dataplane

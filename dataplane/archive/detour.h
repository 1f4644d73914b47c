#pragma once

#include <absl/functional/function_ref.h>

#include "base/allowance.h"
#include "dataplane/graph/pipe.h"
#include "dataplane/plan.h"
#include "dataplane/stream/link.h"
#include "dataplane/stream/parcel.h"
#include "journal/disk/block.h"
#include "matcher/selector.h"

namespace penstock::dataplane {

/// The worker's half of a catch-up. While a stream has one, it takes its events from the journal,
/// as fast as its subscriber can, and what it matches live is set aside.
///
/// To come back, the journal's reader sends a *fence*. The worker answers with its position, and
/// from there holds the live events. The reader supplies all before that, and asks to *join*. If
/// anything but events has come meanwhile, or too many, that is just another fence. So neither
/// waits for the other, and the two parts meet at one position.
class Detour : public Link {
 public:
  /// Without `--rate` or word from the subscriber, in events a second. Each live event allows two
  /// more, so that it does catch up, and each 64 bytes count as another event.
  static constexpr std::uint64_t kBlindRate = 200'000;

  /// What its shard lends it.
  struct Way {
    const ChannelPlan& plan;
    const schemas::Schema& schema;
    matcher::Selector& selector;
    journal::Position position = journal::kNoPosition;
    bool is_in_session = false;
    absl::FunctionRef<void(std::uint64_t)> begin_session;
  };

  Detour(Stream& stream, matcher::TargetId target, const plant::StreamOptions& options, bool opens);

  [[nodiscard]] Stream& stream() const { return stream_; }
  [[nodiscard]] matcher::TargetId target() const { return target_; }

  /// Whether the stream is new, and so has had nothing.
  [[nodiscard]] bool opens() const { return opens_; }

  // For the worker.
  [[nodiscard]] bool has_caught_up() const { return has_told_; }
  void divert(const Parcel& parcel);
  void spoil() { is_holding_ = false; }
  /// The subscriber has read all before `number`, and has room for so many bytes.
  void note_progress(std::uint64_t number, std::size_t window);
  /// Returns false if it could do nothing. Once it has joined, the stream no longer has it.
  bool run(const Way& way, Instant now);
  /// The worker's last touch. Release: it may be freed at once.
  void let_go() { is_over_.store(true, std::memory_order_release); }

  // For the journal's reader.
  [[nodiscard]] bool has_room() const { return supply_.queued_bytes() < kUsualSupply; }
  /// There must be room. An item's `turn` is its position.
  void supply(const Item& item, Bytes bytes = {}) { supply_.push(item, bytes); }
  /// The worker's position, once, after a fence or a join that failed.
  journal::Position take_answer() {
    return answer_.exchange(journal::kNoPosition, std::memory_order_relaxed);
  }
  [[nodiscard]] bool is_over() const { return is_over_.load(std::memory_order_acquire); }

 private:
  static constexpr std::size_t kUsualSupply = 256 << 10;

  bool take(const Item& item, const Way& way, Instant now);
  bool give_event(const Item& item, const Way& way);
  [[nodiscard]] bool is_paced(Instant now) const;
  [[nodiscard]] bool may_send(Instant now) const;
  [[nodiscard]] bool is_drained(Instant now) const;
  void spend(std::size_t size, Instant now);
  void fence(journal::Position position);
  void join(const Way& way, bool is_forced);
  void tell_caught_up();
  void add_notice(FormatId kind);
  void end_session_if_due();

  Stream& stream_;
  const matcher::TargetId target_;
  const plant::Flow flow_;
  const bool may_be_paced_;
  const bool opens_;

  Pipe supply_{3 * kMaxEventSize};
  Pipe held_{4 << 20};
  bool is_holding_ = false;
  bool has_supplied_ = false;
  bool has_told_ = false;
  bool has_announced_ = false;  ///< the session that is next
  bool is_end_due_ = false;

  Instant began_ = kNever;
  std::uint64_t confirmed_ = 1;
  std::size_t window_ = 0;  ///< 0 until the subscriber has spoken
  std::size_t usual_size_ = 64;
  Allowance allowance_;
  std::uint64_t earned_ = 0;

  std::atomic<journal::Position> answer_{journal::kNoPosition};
  std::atomic<bool> is_over_{false};
};

}  // namespace penstock::dataplane

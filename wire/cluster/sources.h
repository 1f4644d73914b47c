#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "base/clock.h"
#include "wire/cluster/message.h"

namespace penstock::wire::cluster {

/// The appliances that one might get a list from, what each has said of late, and which is best.
/// Used by one thread. Never allocates.
class Sources {
 public:
  static constexpr Duration kProbeEvery = std::chrono::milliseconds{40};
  /// One that is silent for this long is passed over. That costs nothing if it was merely slow.
  static constexpr Duration kSilence = std::chrono::milliseconds{130};

  struct Source {
    Seat seat = 0;
    Seat via = 0;
    Instant heard_at = Instant::min();
    Status status;
    bool is_listed = true;  ///< or else it is only kept until another can take over

    // For soft links.
    std::optional<Seats> sharers;
    std::uint64_t shared = 0;  ///< the events of this period that any of them wanted too
    bool is_skipped = false;
  };

  explicit Sources(Seat self) : self_{self} {}

  /// Returns true if any is new.
  bool set(std::span<const plant::Path> paths);
  void hear(const Status& status, const Envelope& envelope, Instant now);
  /// Returns false unless it is from the current one.
  bool hear(const Data& data, const Envelope& envelope, Instant now);
  void measure(const Entry& entry);
  void note_probe(Place place, Instant now);

  /// `needed` are those whom it serves now, and would rather not let down. Returns true if the
  /// current one has changed.
  bool choose(Place place, Seats needed, Instant now);
  /// Where to begin again, once it is plain that nobody has what comes next.
  std::optional<Status::Offer> last_resort(Place place, Instant now);

  [[nodiscard]] std::span<const Source> all() const { return {sources_.data(), count_}; }
  [[nodiscard]] const Source* current() const {
    return current_ < count_ ? &sources_[current_] : nullptr;
  }
  [[nodiscard]] bool has_soft_link() const {
    return current() != nullptr && current_ != 0 && sources_.front().is_skipped;
  }
  /// The one that it would have if that had its events, or 0.
  [[nodiscard]] Seat courted() const { return courted_; }
  /// Those between it and the home, that included. Empty while it is cut off.
  [[nodiscard]] Seats upstream() const {
    return current() != nullptr ? current()->status.upstream : Seats{};
  }

 private:
  static constexpr std::size_t kMaxSources = 64;
  static constexpr std::size_t kNone = SIZE_MAX;

  enum class Worth { kNothing, kLeftovers, kOwnEvents, kBehind, kAll };

  [[nodiscard]] std::size_t find(Seat seat, Seat via) const;
  [[nodiscard]] bool is_fed(const Source& source, Instant now) const;
  [[nodiscard]] Worth worth_of(const Source& source, Place place, Seats needed, Instant now) const;
  void review_soft_links(Instant now);

  Seat self_;
  std::array<Source, kMaxSources> sources_;
  std::size_t count_ = 0;
  std::size_t current_ = kNone;
  Seat courted_ = 0;
  Instant starved_since_ = kNever;
  std::array<Place, 2> probed_{};  ///< its own at the last two probes, the earlier first

  bool may_skip_ = false;
  std::uint64_t measured_ = 0;
  Instant period_began_;
};

}  // namespace penstock::wire::cluster

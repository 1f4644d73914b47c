#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/os/doorbell.h"
#include "client/stream/source.h"
#include "wire/cluster/entry.h"
#include "wire/cluster/seen.h"
#include "wire/native/packet.h"

namespace penstock::client {

/// One subscription at several appliances of a cluster. It delivers what the leading stream brings,
/// and keeps the others level with that. When the leader fails, a stream that has missed nothing
/// goes on from the same event, and the program is told only if there is none.
class Failover final : public Source {
 public:
  /// For a leader that lags behind another stream, or has yet to show that it is there.
  static constexpr Duration kPatience = std::chrono::milliseconds{200};

  /// All are tracked. `has_memory` if what a stream holds depends on when it began.
  static Result<std::unique_ptr<Failover>> of(std::vector<std::unique_ptr<Source>> streams,
                                              bool has_memory);

  Outcome<std::optional<Delivery>> next(Duration wait) override;
  /// The same without waiting, at that time.
  Outcome<std::optional<Delivery>> take(Instant now);

  [[nodiscard]] int descriptor() const override { return doorbell_.descriptor(); }
  [[nodiscard]] Endpoint endpoint() const override { return lines_.front().stream->endpoint(); }
  /// Good while any is.
  [[nodiscard]] Outcome<> standing() const override;

 private:
  using Place = wire::cluster::Place;

  /// Why a stream may have missed events.
  struct Break {
    Delivery::Kind kind = Delivery::Kind::kGap;
    std::uint64_t count = 0;
    std::string notice;
  };

  /// The first of each kind, in their order.
  using Breaks = std::vector<Break>;

  struct Line {
    std::unique_ptr<Source> stream;
    std::optional<Place> began;  ///< it has missed nothing from there on
    Breaks breaks;               ///< why it began there and no sooner, if not at first
    wire::native::Whereabouts latest;
    std::uint64_t latest_number = 0;  ///< of that notice
    std::optional<Delivery> head;     ///< an event that waits
    bool remembers_all = true;
    bool is_stale = false;
    bool is_watched = true;
    bool is_refused = false;

    [[nodiscard]] Place place() const { return {latest.term, latest.position}; }
  };

  Failover(std::vector<Line> lines, Doorbell doorbell, bool has_memory)
      : lines_{std::move(lines)}, doorbell_{std::move(doorbell)}, has_memory_{has_memory} {}

  /// Reads until the line has an event that has not been delivered, or has nothing more.
  Outcome<> read(Line& line);
  void note(Line& line, const Delivery& delivery);
  void begin(Line& line) const;
  void note_break(Line& line, const Break& reason);
  static void add(Breaks& breaks, const Break& reason);
  /// Waits for every stream's beginning, and starts from the last, so that all are whole.
  bool open(Instant now);
  [[nodiscard]] bool is_whole(const Line& line) const;
  /// If no other has all, the program is then to be told.
  void change_leader(Instant now);
  void lead_across_break(Line& line);
  std::optional<Delivery> tell();
  void forget_news();
  [[nodiscard]] bool is_leader_overdue(Instant now);
  Delivery deliver(Line& line);
  /// The leader has shown that it is there, and has brought all before that place.
  void reach(Place place);
  void prepare_to_wait(Instant now);

  std::vector<Line> lines_;
  Doorbell doorbell_;
  bool has_memory_;
  bool is_rung_ = false;

  bool is_open_ = false;
  Line* leader_ = nullptr;
  Place start_;
  Place reached_;
  std::optional<Place> afresh_at_;  ///< after the latest break that the program was told of
  wire::cluster::Seen seen_;
  std::uint64_t delivered_ = 0;
  Instant waiting_since_ = kNever;
  Instant asked_at_;
  Breaks unsettled_;      ///< of any line, until a leader shows that it has gone on
  Breaks news_;           ///< for the program, since the latest event or the fall of a leader
  std::size_t told_ = 0;  ///< of those
  bool is_stale_ = false;
  Outcome<> refusal_;  ///< once every stream has ended for good
};

}  // namespace penstock::client

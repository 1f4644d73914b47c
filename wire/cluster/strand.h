#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "wire/cluster/downlink.h"
#include "wire/cluster/log.h"
#include "wire/cluster/uplink.h"

namespace penstock::wire::cluster {

/// One appliance's part in passing on a list: it pulls the entries that it and those beyond it
/// want, keeps them, and serves whoever pulls from it. It reads no filter, since each entry says
/// who wants it. A channel has one, or with rendezvous routing one for each part of its keys.
///
/// It has no socket or clock. Used by one thread. Allocates only when it is made.
class Strand {
 public:
  struct Settings {
    Uplink::Settings uplink;
    std::size_t log_budget = 0;
    Downlink::Pace pace;
  };

  /// What the appliance itself has got to.
  struct Own {
    Position delivered = 0;
    bool is_whole = false;  ///< it is a standby, and lacks nothing
  };

  explicit Strand(const Settings& settings)
      : settings_{settings}, log_{settings.log_budget}, uplink_{settings.uplink} {}

  /// One that `leads` has its log written by its owner, and pulls nothing.
  void route(const plant::StrandRoute& route, bool leads, bool wants_everything);

  void accept(const Pull& pull, const Envelope& envelope, Post& post, Instant now);
  void accept(const Status& status, const Envelope& envelope, Instant now) {
    uplink_.accept(status, envelope, now);
  }
  /// Returns how many entries it has added.
  std::size_t accept(const Data& data, const Envelope& envelope, Instant now) {
    return uplink_.accept(data, envelope, log_, now);
  }

  /// Returns true if it has more to send at once, or is filling a packet.
  bool poll(Own own, bool has_input, Post& post, Instant now);
  [[nodiscard]] Instant deadline() const;

  Log& log() { return log_; }
  [[nodiscard]] const Log& log() const { return log_; }
  [[nodiscard]] const Uplink& uplink() const { return uplink_; }
  [[nodiscard]] const Downlink& downlink(Seat seat) const { return downlinks_[seat]; }
  [[nodiscard]] Seats pullers() const { return pullers_; }
  [[nodiscard]] bool matches() const { return matches_; }
  /// Itself and all between it and the home. Empty while it is cut off.
  [[nodiscard]] Seats upstream() const;
  /// All that pull from it, however far away, have what comes before this.
  [[nodiscard]] Position safe() const { return safe_; }
  /// For a packet to the home.
  [[nodiscard]] std::optional<Envelope> way_up() const;

 private:
  [[nodiscard]] Status status_for(const Pull& pull, Seat seat) const;

  Settings settings_;
  Log log_;
  Uplink uplink_;
  Seats keeps_;
  bool leads_ = false;
  bool matches_ = false;
  Seats pullers_;
  Position safe_ = 0;
  std::array<Downlink, Seats::kCount> downlinks_;
};

}  // namespace penstock::wire::cluster

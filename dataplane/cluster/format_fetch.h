#pragma once

#include <cstdint>

#include "dataplane/channel/format_tray.h"
#include "dataplane/cluster/trunk_plan.h"
#include "dataplane/plan.h"
#include "wire/cluster/strand.h"

namespace penstock::dataplane {

/// Gets the description of a layout from the appliances upstream, one at a time, and has the
/// updater judge it as it does a publisher's. Used by one worker. Allocates only when it is made.
class FormatFetch {
 public:
  explicit FormatFetch(Seat self) : self_{self} {}

  /// Returns false while there is no hope of it.
  bool pursue(FormatId format, const wire::cluster::Strand& strand, wire::cluster::Post& post,
              Instant now);
  void accept(const wire::cluster::FormatPiece& piece);
  static void answer(const wire::cluster::FormatRequest& request,
                     const wire::cluster::Envelope& envelope, const ChannelPlan& plan,
                     wire::cluster::Post& post);

  /// When `pursue` has more to do.
  [[nodiscard]] Instant deadline() const { return ask_at_; }
  FormatTray& tray() { return tray_; }

 private:
  Seat self_;
  FormatTray tray_;
  FormatId wanted_{};
  ZeroedArray<std::byte> description_{kMaxDescriptionSize};
  std::uint32_t received_ = 0;
  bool is_whole_ = false;
  unsigned tries_ = 0;  ///< in vain
  Instant ask_at_;
};

}  // namespace penstock::dataplane

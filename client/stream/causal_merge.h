#pragma once

#include <memory>
#include <vector>

#include "client/os/doorbell.h"
#include "client/stream/source.h"

namespace penstock::client {

/// Merges the causal streams of several channels by their stamps, which is the order in which the
/// appliance took their events. An event waits until every other stream has shown that it has
/// nothing older, and a quiet one is asked to.
class CausalMerge final : public Source {
 public:
  static constexpr std::size_t kMaxChannels = 16;

  static Result<std::unique_ptr<Source>> of(std::vector<std::unique_ptr<Source>> streams);

  Outcome<std::optional<Delivery>> next(Duration wait) override;
  [[nodiscard]] int descriptor() const override { return doorbell_.descriptor(); }
  [[nodiscard]] Endpoint endpoint() const override { return lines_.front().stream->endpoint(); }
  [[nodiscard]] Outcome<> standing() const override;

 private:
  struct Line {
    std::unique_ptr<Source> stream;
    std::uint64_t stamp = 0;       ///< none of its later events has a lower one
    std::optional<Delivery> head;  ///< an event that waits for its turn
    bool is_watched = true;
    // The latest request for a stamp.
    std::uint64_t asked_for = 0;
    Instant asked_at;
  };

  CausalMerge(std::vector<Line> lines, Doorbell doorbell)
      : lines_{std::move(lines)}, doorbell_{std::move(doorbell)} {}

  Outcome<std::optional<Delivery>> take();
  /// Returns when it is to be called again.
  Instant prepare_to_wait(Instant now);
  Line* oldest();

  std::vector<Line> lines_;
  Doorbell doorbell_;
  bool is_rung_ = false;
};

}  // namespace penstock::client

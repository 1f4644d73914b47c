#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "client/peers/card.h"

namespace penstock::client::arrays {

/// Tells producers that have begun again from those that join a run which is under way. Both begin
/// behind the consumer, but only the second are outlived by the producers that were there before.
class RestartWatch {
 public:
  struct Warning {
    std::string text;
    std::uint64_t step = 0;  ///< the first that the old run has not made whole
  };

  void begin(PeerId producer, bool is_behind) {
    standings_[producer] = is_behind ? Standing::kBehind : Standing::kOfRun;
  }

  [[nodiscard]] bool is_behind(PeerId producer) const {
    return standings_.at(producer) != Standing::kOfRun;
  }

  /// For one that is behind, and has something for the consumer.
  void suspect(Warning warning) {
    if (!suspicion_) suspicion_ = std::move(warning);
    confirm();
  }

  /// The producer has sent its share of a step.
  void hear(PeerId producer) {
    if (is_behind(producer)) {
      standings_[producer] = Standing::kCaughtUp;
      return;
    }
    bool is_any_behind = false;
    for (auto& [id, standing] : standings_) {
      if (standing == Standing::kCaughtUp) standing = Standing::kOfRun;
      is_any_behind = is_any_behind || standing == Standing::kBehind;
    }
    if (!is_any_behind) suspicion_.reset();
  }

  void part(PeerId producer) {
    standings_.erase(producer);
    confirm();
  }

  /// Not while the consumer has steps of the old run left to take.
  std::optional<std::string> take_warning(std::uint64_t next_step) {
    if (!warning_ || next_step < warning_->step) return std::nullopt;
    return std::exchange(warning_, std::nullopt).value_or(Warning{}).text;
  }

 private:
  enum class Standing : std::uint8_t { kOfRun, kBehind, kCaughtUp };

  void confirm() {
    const auto is_of_run = [](const auto& each) { return each.second == Standing::kOfRun; };
    if (!suspicion_ || std::ranges::any_of(standings_, is_of_run)) return;
    if (!warning_) warning_ = suspicion_;
    suspicion_.reset();
    for (auto& [id, standing] : standings_) standing = Standing::kOfRun;
  }

  std::map<PeerId, Standing> standings_;
  std::optional<Warning> suspicion_;
  std::optional<Warning> warning_;
};

}  // namespace penstock::client::arrays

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
    if (!suspicion_) {
      suspicion_ = std::move(warning);
      is_outlived_ = false;
    }
    confirm();
  }

  void hear_ping(PeerId producer) {
    const auto found = standings_.find(producer);
    is_outlived_ = is_outlived_ || (found != standings_.end() && found->second == Standing::kOfRun);
  }

  /// The producer has sent its share of a step.
  void hear_share(PeerId producer) {
    hear_ping(producer);
    is_behind(producer) ? void(standings_[producer] = Standing::kCaughtUp) : admit();
  }

  /// For a step that is whole. The old producers may have sent their shares of it and then died.
  bool may_give(std::uint64_t step) {
    if (!suspicion_ || step < suspicion_->step) return true;
    if (is_outlived_) admit();
    return is_outlived_;
  }

  /// `finished_before` is its next step if it has closed, and 0 if it has failed.
  void part(PeerId producer, std::uint64_t finished_before) {
    const auto gone = standings_.extract(producer);
    const bool was_of_run = gone && gone.mapped() == Standing::kOfRun;
    if (was_of_run && suspicion_ && finished_before > suspicion_->step) admit();
    confirm();
  }

  /// Not while the consumer has steps of the old run left to take.
  std::optional<std::string> take_warning(std::uint64_t next_step) {
    if (!warning_ || next_step < warning_->step) return std::nullopt;
    return std::exchange(warning_, std::nullopt).value_or(Warning{}).text;
  }

 private:
  enum class Standing : std::uint8_t { kOfRun, kBehind, kCaughtUp };

  /// Those that have caught up have joined the run.
  void admit() {
    bool is_any_behind = false;
    for (auto& [id, standing] : standings_) {
      if (standing == Standing::kCaughtUp) standing = Standing::kOfRun;
      is_any_behind = is_any_behind || standing == Standing::kBehind;
    }
    if (!is_any_behind) suspicion_.reset();
  }

  void confirm() {
    const auto is_of_run = [](const auto& each) { return each.second == Standing::kOfRun; };
    if (!suspicion_ || std::ranges::any_of(standings_, is_of_run)) return;
    if (!warning_) warning_ = suspicion_;
    suspicion_.reset();
    for (auto& [id, standing] : standings_) standing = Standing::kOfRun;
  }

  std::map<PeerId, Standing> standings_;
  std::optional<Warning> suspicion_;
  bool is_outlived_ = false;  ///< one of the old run has spoken since that
  std::optional<Warning> warning_;
};

}  // namespace penstock::client::arrays

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"

/// What the feed commands say on standard error while they work.
namespace penstock::penctl {

/// A line of its own, which takes the place of any progress bar.
void notify(std::string_view text);

/// Such as "1 event" or "2 events".
std::string counted(std::uint64_t count, std::string_view noun);

/// Appears once the work has lasted half a second, if standard error is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label = "");
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Both are in bytes. Reads the clock only when `done` has changed.
  void update(std::uint64_t done, std::optional<std::uint64_t> total);

 private:
  std::string label_;
  Instant started_ = Clock::now();
  Instant next_drawing_;
  std::uint64_t done_ = 0;
  bool drawn_ = false;
};

}  // namespace penstock::penctl

#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/format_id.h"
#include "base/zeroed_array.h"

namespace penstock::dataplane {

/// Where a worker leaves a new format for the updater to judge, and so never waits or parses.
/// An accepted format comes back in the channel's next plan, and a refusal comes back here.
/// It holds one at a time. Publishers repeat themselves, so the others are not lost.
class FormatTray {
 public:
  struct Application {
    FormatId format{};
    Bytes description;
  };

  // For the worker.
  void submit(Application application);
  /// Empty unless the format was refused a moment ago. Valid until the next call.
  std::string_view refusal_of(FormatId format, Instant now);

  // For the updater, which follows an application with one of the two verdicts.
  [[nodiscard]] std::optional<Application> application() const;
  void accept();
  void refuse(std::string_view reason);

 private:
  /// Says whose the application and the verdict are: the updater's while it is `kAsked`.
  enum class State : std::uint8_t { kEmpty, kAsked, kRefused };

  struct Refusal {
    FormatId format{};
    Instant until;
    std::size_t size = 0;
    std::array<char, 480> reason{};
  };

  std::atomic<State> state_{State::kEmpty};
  Application application_;
  ZeroedArray<std::byte> description_{kMaxDescriptionSize};
  Refusal verdict_;

  // The worker's own.
  std::array<Refusal, 16> refusals_;
  std::size_t refusal_count_ = 0;
};

}  // namespace penstock::dataplane

#include "dataplane/channel/format_tray.h"

#include <algorithm>

namespace penstock::dataplane {
namespace {

/// Long enough for a publisher to ask again. Then a wrong description stops hiding the right one.
constexpr Duration kRefusalLasts = std::chrono::seconds{2};

}  // namespace

// Acquire and release throughout: each change of state hands the other members over.

void FormatTray::submit(Application application) {
  if (state_.load(std::memory_order_acquire) != State::kEmpty) return;
  const Bytes description = application.description;
  std::memcpy(description_.begin(), description.data(), description.size());
  application_ = {application.format, {description_.begin(), description.size()}};
  state_.store(State::kAsked, std::memory_order_release);
}

std::string_view FormatTray::refusal_of(FormatId format, Instant now) {
  if (state_.load(std::memory_order_acquire) == State::kRefused) {
    verdict_.until = now + kRefusalLasts;
    refusals_[refusal_count_++ % refusals_.size()] = verdict_;
    state_.store(State::kEmpty, std::memory_order_release);
  }
  const auto found = std::ranges::find_if(
      refusals_, [&](const Refusal& each) { return each.format == format && now < each.until; });
  return found != refusals_.end() ? std::string_view{found->reason.data(), found->size} : "";
}

std::optional<FormatTray::Application> FormatTray::application() const {
  if (state_.load(std::memory_order_acquire) != State::kAsked) return std::nullopt;
  return application_;
}

void FormatTray::accept() { state_.store(State::kEmpty, std::memory_order_release); }

void FormatTray::refuse(std::string_view reason) {
  verdict_.format = application_.format;
  verdict_.size = reason.copy(verdict_.reason.data(), verdict_.reason.size());
  state_.store(State::kRefused, std::memory_order_release);
}

}  // namespace penstock::dataplane

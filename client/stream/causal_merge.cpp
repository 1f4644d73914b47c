#include "client/stream/causal_merge.h"

#include <algorithm>

namespace penstock::client {
namespace {

constexpr Duration kAskAgainAfter = std::chrono::milliseconds{4};

}  // namespace

Result<std::unique_ptr<Source>> CausalMerge::of(std::vector<std::unique_ptr<Source>> streams) {
  std::vector<Line> lines;
  std::vector<int> descriptors;
  descriptors.reserve(streams.size());
  for (std::unique_ptr<Source>& stream : streams) {
    descriptors.push_back(lines.emplace_back(Line{std::move(stream)}).stream->descriptor());
  }
  TRY_ASSIGN(Doorbell doorbell, Doorbell::watching(descriptors));
  return std::unique_ptr<Source>{new CausalMerge{std::move(lines), std::move(doorbell)}};
}

Outcome<std::optional<Delivery>> CausalMerge::next(Duration wait) {
  const Instant deadline = Clock::now() + std::clamp(wait, Duration::zero(), kMaxDuration);
  do {
    Outcome<std::optional<Delivery>> taken = take();
    if (!taken || *taken) {
      // Another line's event may be due, with nothing left in its socket to show it.
      if (!std::exchange(is_rung_, true)) doorbell_.ring();
      return taken;
    }
    if (std::exchange(is_rung_, false)) doorbell_.hush();
    doorbell_.set_alarm(prepare_to_wait(Clock::now()));
  } while (Clock::now() < deadline && doorbell_.wait_until(deadline));
  return std::nullopt;
}

CausalMerge::Line* CausalMerge::oldest() {
  Line* found = nullptr;
  for (Line& line : lines_) {
    if (line.head && (found == nullptr || line.stamp < found->stamp)) found = &line;
  }
  return found;
}

/// A notice has no stamp, and keeps only its place in its own stream.
Outcome<std::optional<Delivery>> CausalMerge::take() {
  for (Line& line : lines_) {
    // A line that is known to have nothing as old as the oldest need not be looked at.
    while (!line.head && (oldest() == nullptr || line.stamp < oldest()->stamp)) {
      Outcome<std::optional<Delivery>> next = line.stream->next(Duration::zero());
      if (!next) return next;
      if (!*next) break;
      Delivery& delivery = **next;
      delivery.source = &line - lines_.data();
      if (delivery.kind == Delivery::Kind::kEvent) {
        line.head = delivery;
      } else if (delivery.kind == Delivery::Kind::kStamp) {
        line.stamp = std::max(line.stamp, delivery.count);
      } else {
        return next;
      }
    }
  }
  Line* const first = oldest();
  const auto is_past = [&](const Line& line) { return line.stamp >= first->stamp; };
  if (first == nullptr || !std::ranges::all_of(lines_, is_past)) return std::nullopt;
  return std::exchange(first->head, std::nullopt);
}

Instant CausalMerge::prepare_to_wait(Instant now) {
  const Line* const first = oldest();
  Instant due = kNever;
  for (Line& line : lines_) {
    const bool is_awaited = first == nullptr || line.stamp < first->stamp;
    if (std::exchange(line.is_watched, is_awaited) != is_awaited)
      doorbell_.watch(line.stream->descriptor(), is_awaited);
    if (first == nullptr || !is_awaited) continue;
    if (line.asked_for != first->stamp || now >= line.asked_at + kAskAgainAfter) {
      line.stream->ask_for_stamp();
      line.asked_for = first->stamp;
      line.asked_at = now;
    }
    due = std::min(due, line.asked_at + kAskAgainAfter);
  }
  return due;
}

Outcome<> CausalMerge::standing() const {
  for (const Line& line : lines_) {
    if (Outcome<> own = line.stream->standing(); !own) return own;
  }
  return {};
}

}  // namespace penstock::client

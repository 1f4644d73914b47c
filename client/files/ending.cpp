#include "client/files/ending.h"

#include <algorithm>
#include <utility>

namespace penstock::client::files {

std::optional<Outcome<>> Ending::verdict(const Seed::Tally& tally,
                                         const std::map<std::string, Seed::Lapse>& lapses,
                                         Instant now) {
  if (std::exchange(lapses_, lapses.size()) < lapses.size()) lapsed_at_ = now;
  const bool is_needed = tally.fetching != 0 && !(settings_.leaves_early && tally.is_handed_over);
  if (is_needed || now - offered_at_ < kTimeToGather) return std::nullopt;

  const std::size_t came = tally.stored + tally.fetching + lapses.size();
  const bool may_come_back =
      std::ranges::any_of(lapses, [](const auto& each) { return !each.second.is_final; });
  if ((came < settings_.receivers && now - offered_at_ < settings_.wait) ||
      (may_come_back && now - lapsed_at_ < settings_.wait)) {
    return std::nullopt;
  }
  if (came == 0) {
    return unavailable("no receiver took it in {}; start one first, with a filter that it passes",
                       format_duration(std::max(settings_.wait, kTimeToGather)));
  }
  if (came >= settings_.receivers && lapses.empty()) return Outcome<>{};
  std::string story = fmt::format("it reached {} of {} receivers", came - lapses.size(),
                                  std::max<std::size_t>(came, settings_.receivers));
  for (const auto& [who, lapse] : lapses) story += fmt::format("\n  {}: {}", who, lapse.why);
  return unavailable("{}", story);
}

}  // namespace penstock::client::files

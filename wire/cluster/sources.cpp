#include "wire/cluster/sources.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace penstock::wire::cluster {
namespace {

/// Before it takes a gap: if every source has said that it cannot help, and if one is silent.
constexpr Duration kLeastWait = 4 * Sources::kProbeEvery;
constexpr Duration kLongestWait = std::chrono::seconds{1};

// Soft links are judged over a period with enough events, and dropped when there is none.
constexpr Duration kShortestPeriod = std::chrono::milliseconds{200};
constexpr Duration kLongestPeriod = std::chrono::seconds{5};
constexpr std::uint64_t kEventsToJudge = 50;

}  // namespace

bool Sources::set(std::span<const plant::Path> paths) {
  const std::array<Source, kMaxSources> before = sources_;
  const auto known = std::span{before}.first(count_);
  const std::size_t was_current = std::exchange(current_, kNone);
  bool has_new = false;
  count_ = 0;
  may_skip_ = false;
  for (const plant::Path& path : paths.first(std::min(paths.size(), kMaxSources - 1))) {
    const auto same = std::ranges::find_if(known, [&](const Source& each) {
      return each.seat == path.source && each.via == path.via;
    });
    has_new = has_new || same == known.end();
    Source& source = sources_[count_++] =
        same != known.end() ? *same : Source{path.source, path.via};
    source.is_listed = true;
    source.sharers = path.sharers ? std::optional{Seats::of(*path.sharers)} : std::nullopt;
    source.is_skipped = source.is_skipped && source.sharers;
    may_skip_ = may_skip_ || source.sharers;
  }
  if (was_current == kNone || paths.empty()) return has_new;
  current_ = find(before[was_current].seat, before[was_current].via);
  if (current_ != kNone) return has_new;
  current_ = count_++;
  sources_[current_] = before[was_current];
  sources_[current_].is_listed = false;
  return has_new;
}

std::size_t Sources::find(Seat seat, Seat via) const {
  for (std::size_t i = 0; i < count_; ++i) {
    if (sources_[i].seat == seat && sources_[i].via == via) return i;
  }
  return kNone;
}

void Sources::hear(const Status& status, const Envelope& envelope, Instant now) {
  const std::size_t found = find(envelope.from, envelope.via);
  if (found == kNone || status.serial < sources_[found].status.serial) return;
  sources_[found].status = status;
  sources_[found].heard_at = now;
}

bool Sources::hear(const Data& data, const Envelope& envelope, Instant now) {
  if (current() == nullptr || current()->seat != envelope.from) return false;
  sources_[current_].heard_at = now;
  sources_[current_].status.granted = data.granted;
  return true;
}

void Sources::measure(const Entry& entry) {
  if (!may_skip_ || !entry.is_of_event()) return;
  ++measured_;
  for (Source& each : std::span{sources_}.first(count_)) {
    each.shared += each.sharers && !(entry.wanted_by & *each.sharers).empty() ? 1 : 0;
  }
}

void Sources::note_probe(Place place, Instant now) {
  probed_ = {probed_.back(), place};
  if (may_skip_) review_soft_links(now);
}

/// An appliance is worth a hop while it needs many of the same events anyway. Between a quarter and
/// a half things stay as they are, so that a link does not come and go.
void Sources::review_soft_links(Instant now) {
  const bool can_judge = measured_ >= kEventsToJudge;
  if (now - period_began_ < (can_judge ? kShortestPeriod : kLongestPeriod)) return;
  for (Source& each : std::span{sources_}.first(count_)) {
    const std::uint64_t enough = measured_ / (each.is_skipped ? 2 : 4);
    each.is_skipped = std::exchange(each.shared, 0) < enough && can_judge && each.sharers;
  }
  measured_ = 0;
  period_began_ = now;
}

/// Not one that is fed through this appliance, as can happen while routes change.
bool Sources::is_fed(const Source& source, Instant now) const {
  const Seats upstream = source.status.upstream;
  return now < source.heard_at + kSilence && !upstream.empty() && !upstream.has(self_);
}

Sources::Worth Sources::worth_of(const Source& source, Place place, Seats needed,
                                 Instant now) const {
  const Status& status = source.status;
  if (place.term == 0 || now >= source.heard_at + kSilence || !status.granted.has(self_)) {
    return Worth::kNothing;
  }
  if (!is_fed(source, now)) return status.end > place ? Worth::kLeftovers : Worth::kNothing;
  if (!status.granted.includes(needed)) return Worth::kOwnEvents;
  return &source == current() || status.end >= probed_.front() ? Worth::kAll : Worth::kBehind;
}

bool Sources::choose(Place place, Seats needed, Instant now) {
  std::size_t best = kNone;
  std::tuple<std::uint64_t, Worth, bool> best_rank{0, Worth::kNothing, true};
  const Source* courted = nullptr;
  for (std::size_t i = 0; i < count_; ++i) {
    const Source& each = sources_[i];
    const Worth worth = worth_of(each, place, needed, now);
    // One that has been fenced off may not know yet, so the latest term comes first.
    const std::tuple rank{worth > Worth::kLeftovers ? each.status.end.term : 0, worth,
                          !each.is_skipped};
    if (rank > best_rank) std::tie(best, best_rank) = std::tuple{i, rank};
    const bool is_better = courted == nullptr || (courted->is_skipped && !each.is_skipped);
    if (each.is_listed && is_better && is_fed(each, now)) courted = &each;
  }
  courted_ = courted != nullptr ? courted->seat : 0;
  starved_since_ = best == kNone && courted != nullptr ? std::min(starved_since_, now) : kNever;
  if (best != kNone && sources_[best].is_listed && !sources_[count_ - 1].is_listed) --count_;
  return std::exchange(current_, best) != best;
}

std::optional<Status::Offer> Sources::last_resort(Place place, Instant now) {
  if (starved_since_ == kNever) return std::nullopt;
  const auto is_heard = [&](const Source& each) { return now < each.heard_at + kSilence; };
  const Duration wait = std::ranges::all_of(all(), is_heard) ? kLeastWait : kLongestWait;
  if (place.term != 0 && now < starved_since_ + wait) return std::nullopt;
  const Status* best = nullptr;
  for (const Source& each : all()) {
    const Status& status = each.status;
    if (!is_fed(each, now) || status.offer.place < place || !status.offer.granted.has(self_))
      continue;
    if (best == nullptr || status.end.term > best->end.term) best = &status;
  }
  if (best == nullptr) return std::nullopt;
  const Status::Offer offer = best->offer;
  for (Source& each : sources_) each.heard_at = Instant::min();
  starved_since_ = kNever;
  probed_.fill(offer.place);
  return offer;
}

}  // namespace penstock::wire::cluster

#include "wire/cluster/downlink.h"

#include <algorithm>
#include <utility>

namespace penstock::wire::cluster {
namespace {

constexpr std::size_t kLeastWindow = 8;
/// So that one that is far behind and wants little does not hold up the worker.
constexpr Log::Index kLongestSearch = 8192;
constexpr Position kLongestSpan = Position{1} << 30;
/// A packet waits to be filled for no more than so many of the list's entries.
constexpr Position kLongestFill = 2048;

}  // namespace

void Downlink::hear(const Pull& pull, const Envelope& envelope, const Log& log, Instant now) {
  // An old one has been overtaken, or recorded and sent again.
  if (pull.serial <= pull_.serial && now < heard_at_ + kPatience) return;
  const Pull before = std::exchange(pull_, pull);
  heard_at_ = now;
  envelope_ = {envelope.to, envelope.from, pull.via % Seats::kCount, envelope.strand};
  counters_.is_in_use.set(pull.is_attached ? 1 : 0);
  counters_.via.set(envelope_.via);
  counters_.serves.set(pull.wanted);
  if (!pull.is_attached) return next_.reset();

  const std::size_t most = std::clamp<std::size_t>(pull.window, kLeastWindow, kMaxWindow);
  if (!next_ || pull.round != before.round || pull.next > *next_) {
    const bool has_lost = next_ && pull.round != before.round;
    counters_.resends.add(has_lost ? 1 : 0);
    window_ = std::max(has_lost ? window_ / 2 : most / 4, kLeastWindow);
    return go_back(log);
  }
  if (pull.wanted != before.wanted) searched_ = next_->position;
  if (pull.next > before.next) unanswered_.note_progress();
  const std::uint64_t earlier = answered_;
  while (answered_ != sent_ && ends_[answered_ % kMaxWindow] <= pull.next) ++answered_;
  window_ = std::min(window_ + (answered_ - earlier + 3) / 4, most);
}

void Downlink::forget() {
  pull_ = {.serial = pull_.serial};
  next_.reset();
  counters_.is_in_use.set(0);
}

void Downlink::go_back(const Log& log) {
  next_ = log.resume(pull_.next);
  edition_ = log.edition();
  searched_ = next_ ? next_->position : 0;
  answered_ = sent_;
  unanswered_.note_progress();
}

bool Downlink::look_ahead(const Log& log) {
  index_ = log.find(searched_, index_);
  const Log::Index last = std::min(log.newest(), index_ + kLongestSearch);
  while (index_ != last && !log[index_].is_for(pull_.wanted)) ++index_;
  searched_ =
      std::max(searched_, index_ != log.newest() ? log[index_].position : log.end().position);
  return index_ != log.newest();
}

bool Downlink::send(const Log& log, Pace pace, bool has_input, Post& post, Instant now) {
  due_ = kNever;
  if (next_ && edition_ != log.edition()) go_back(log);
  if (next_ && next_->position < log.floor()) next_.reset();
  if (!next_) {
    unanswered_.stop();
    return false;
  }
  const auto is_behind = [&] { return *next_ < log.end(); };
  if (has_input && now < sent_at_ + pace.max_delay && is_behind() &&
      log.end().position - next_->position < kLongestFill) {
    return true;
  }
  const Log::Index far_enough = log.find(searched_, index_) + kLongestSearch;
  while (is_behind() && has_window() && (look_ahead(log) || next_->term != log.end().term)) {
    if (!send_packet(log, true, post, now) || index_ >= far_enough) return true;
  }
  const std::uint64_t revision = log.revision_at(next_->position);
  const bool is_answered = pull_.next >= *next_ && (revision == 0 || revision == pull_.revision) &&
                           pull_.granted == (pull_.wanted & log.complete_for(next_->position));
  if (is_behind() && has_window()) due_ = sent_at_ + pace.progress;
  if (is_answered) {
    unanswered_.stop();
  } else if (unanswered_.due() == kNever) {
    unanswered_.start(now);
  }
  if (now < deadline()) return false;
  if (now >= unanswered_.due()) unanswered_.note_failure();
  due_ = kNever;
  return !send_packet(log, false, post, now);
}

bool Downlink::send_packet(const Log& log, bool has_entries, Post& post, Instant now) {
  const MutableBytes room = post.open();
  if (room.empty()) return false;
  Place& next = next_.value();
  std::uint64_t follows = 0;
  std::optional<Log::Era> later = log.era_after(next.term);
  if (has_entries && later && later->start == next.position) {
    follows = std::exchange(next.term, later->term);
    later = log.era_after(next.term);
  }
  const Data data{.first = next,
                  .follows = follows,
                  .granted = pull_.wanted & log.complete_for(next.position),
                  .revision = log.revision_at(next.position),
                  .round = pull_.round,
                  .wants_pull = !has_entries || sent_ + 1 - answered_ >= window_};
  EntryWriter writer{room, envelope_, data};
  const Position limit = std::min(later ? later->start : UINT64_MAX, next.position + kLongestSpan);
  std::uint64_t events = 0;
  for (const Log::Index last = index_ + kLongestSearch; has_entries && index_ != log.newest();
       ++index_) {
    const Entry& entry = log[index_];
    if (entry.position >= limit || index_ == last) break;
    if (!entry.is_for(pull_.wanted)) continue;
    if (!writer.add(entry, log.bytes_of(index_))) break;
    events += entry.kind == Entry::Kind::kEvent || entry.kind == Entry::Kind::kLastPart ? 1 : 0;
  }
  if (has_entries) searched_ = index_ != log.newest() ? log[index_].position : log.end().position;
  next.position = std::min(searched_, limit);
  const std::size_t size = writer.finish(next.position);
  post.send(envelope_, size);
  if (has_entries) ends_[sent_++ % kMaxWindow] = next;
  sent_at_ = now;
  unanswered_.start(now);
  counters_.events.add(events);
  counters_.packets.add();
  counters_.bytes.add(size + kSignatureSize);
  return true;
}

}  // namespace penstock::wire::cluster

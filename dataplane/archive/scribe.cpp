#include "dataplane/archive/scribe.h"

#include <algorithm>

#include "journal/reading/formats.h"

namespace penstock::dataplane {
namespace {

/// It stays in the cache between its copy, its checksums and its write.
constexpr std::size_t kBatchBytes = 256 << 10;
constexpr Duration kRetryAfter = std::chrono::milliseconds{100};
constexpr Duration kLongestBetweenTrims = std::chrono::seconds{10};
/// An event outlives the journal's age by at most three times this part of it.
constexpr int kPartsOfAge = 8;

Bytes payload_of(const journal::Head& head) {
  return {reinterpret_cast<const std::byte*>(&head + 1), head.size};
}

}  // namespace

Scribe::Scribe(Parts parts, plant::Journaling settings)
    : parts_{std::move(parts)},
      events_{{journal::Series::events(parts_.folder), parts_.schema}},
      receipts_{{journal::Series::receipts(parts_.folder), parts_.schema}},
      settled_(parts_.boxes.size(), parts_.recorder.position()),
      settings_{settings},
      next_settings_{settings} {}

void Scribe::open(std::span<const journal::Head> heads, bool has_lost_receipts) {
  for (const journal::Head& head : heads) add(events_, head);
  const journal::Position start = parts_.recorder.position();
  add(receipts_, {.position = start,
                  .number = start,
                  .count = has_lost_receipts ? 1U : 0U,
                  .kind = journal::Kind::kReceipts});
}

void Scribe::add(Log& log, const journal::Head& head, Bytes payload) {
  log.writer.add(log.last = head, payload, std::chrono::system_clock::now());
}

bool Scribe::step(Instant now) {
  note_exposure();
  if (is_broken_ || now < retry_at_) return false;
  bool has_worked = false;
  const Result<> outcome =
      write_events(now, has_worked).and_then([&] { return write_receipts(now, has_worked); });
  // Even after a failure, since a trim may make room.
  const Result<> kept = keep_house(now);

  const std::scoped_lock lock{mutex_};
  if (std::exchange(settings_, next_settings_) != next_settings_) trim_due_ = now;
  if (outcome && kept) {
    fault_.clear();
    return has_worked;
  }
  fault_ = (kept ? outcome : kept).error().message;
  failures_.add();
  retry_at_ = now + kRetryAfter;
  return false;
}

/// Between two sessions, once all is written, a crash would lose nothing.
void Scribe::note_exposure() {
  const bool is_exposed =
      parts_.recorder.is_exposed() &&
      (events_.last.is_in_session || parts_.recorder.position() > std::max(written(), began_));
  if (std::exchange(is_exposed_, is_exposed) == is_exposed) return;
  sync_mark_.write({sync_mark_.read().value_or(journal::SyncMark::Note{}).synced, is_exposed});
}

Result<> Scribe::write_events(Instant now, bool& has_worked) {
  journal::LogWriter& writer = events_.writer;
  Spool& spool = parts_.recorder.spool();
  if (writer.batch_size() == 0) {
    const std::size_t most =
        std::min<std::size_t>(kBatchBytes, journal::segment_size_for(settings_));
    for (const journal::Head* head = nullptr;
         writer.batch_size() < most && (head = spool.take()) != nullptr;) {
      add(events_, *head, payload_of(*head));
      events_.used_since = std::min(events_.used_since, now);
    }
    spool.release();
  }
  const std::size_t size = writer.batch_size();
  if (size == 0) return {};
  TRY(write_formats());
  TRY(writer.write());
  has_worked = true;
  bytes_written_.add(size);
  bytes_held_.add(size);
  written_.store(events_.last.end(), std::memory_order_release);
  sync_due_ = std::min(sync_due_, now + settings_.sync);
  return {};
}

Result<> Scribe::write_formats() {
  std::unique_lock lock{mutex_};
  while (!new_formats_.empty()) {
    const ndr::FormatPtr format = new_formats_.front();
    lock.unlock();
    TRY(journal::Formats::store(parts_.folder, *format));
    lock.lock();
    new_formats_.erase(new_formats_.begin());
  }
  return {};
}

Result<> Scribe::write_receipts(Instant now, bool& has_worked) {
  journal::LogWriter& writer = receipts_.writer;
  const bool is_retry = writer.batch_size() != 0;
  for (std::size_t box = 0; box < settled_.size() && !is_retry; ++box) {
    Spool& spool = parts_.boxes[box]->spool();
    const std::size_t most =
        writer.batch_size() +
        std::min<std::size_t>(kBatchBytes, journal::segment_size_for(settings_));
    for (const journal::Head* own = nullptr;
         writer.batch_size() < most && (own = spool.take()) != nullptr;) {
      settled_[box] = std::max(settled_[box], own->position);
      journal::Head head = *own;
      head.position = std::ranges::min(settled_);
      head.number = parts_.recorder.position();
      add(receipts_, head, payload_of(*own));
      receipts_.used_since = std::min(receipts_.used_since, now);
    }
    spool.release();
  }
  const std::size_t size = writer.batch_size();
  TRY(writer.write());
  bytes_held_.add(size);
  has_worked = has_worked || size != 0;
  return {};
}

Result<> Scribe::keep_house(Instant now) {
  const bool ends_segment = is_used_up(events_, now);
  const journal::Position synced = parts_.recorder.synced.value();
  const bool is_awaited = parts_.recorder.wanted() > synced && written() > synced;
  if (ends_segment || is_awaited || now >= sync_due_) TRY(sync());
  if (ends_segment) turn_over(events_, journal::Kind::kMark);
  if (is_used_up(receipts_, now)) turn_over(receipts_, journal::Kind::kReceipts);

  if (now < trim_due_ && bytes_held_.value() <= settings_.size - settings_.size / 16) return {};
  // A full disk would take no checkpoint either.
  const journal::Holdings held =
      journal::trim(parts_.folder, settings_, std::chrono::system_clock::now(),
                    fault().empty() ? checkpointed_.value() : journal::kNoEnd);
  wants_checkpoint_ = held.awaits_checkpoint;
  bytes_held_.set(held.bytes);
  oldest_.set(held.first);
  trim_due_ = now + std::min(settings_.age / kPartsOfAge, kLongestBetweenTrims);
  return {};
}

/// After a failed sync the kernel may have thrown the pages away, and the next would not say so.
Result<> Scribe::sync() {
  if (const Result<> synced = events_.writer.sync(); !synced) {
    is_broken_ = true;
    return fail("{}; the journal takes no more until the data plane restarts",
                synced.error().message);
  }
  sync_mark_.write({written(), is_exposed_});
  parts_.recorder.synced.set(written());
  sync_due_ = kNever;
  syncs_.add();
  return {};
}

bool Scribe::is_used_up(const Log& log, Instant now) const {
  return log.writer.batch_size() == 0 &&
         (log.writer.segment_size() >= journal::segment_size_for(settings_) ||
          now - settings_.age / kPartsOfAge >= log.used_since);
}

/// The new segment is made at once, so that the old can go however quiet the channel is.
void Scribe::turn_over(Log& log, journal::Kind kind) {
  journal::Head mark = log.last;
  mark.position = log.last.end();
  mark.number = log.last.next_number();
  mark.kind = kind;
  mark.count = mark.size = mark.publisher = 0;
  log.writer.turn_over();
  log.used_since = kNever;
  add(log, mark);
}

void Scribe::close(Instant now) {
  retry_at_ = {};
  while (step(now)) continue;
  if (!fault().empty()) return;
  journal::Head last = parts_.recorder.state();
  last.count = last.size = last.publisher = 0;
  for (const journal::Kind kind : {journal::Kind::kHole, journal::Kind::kStop}) {
    last.kind = kind;
    if (kind == journal::Kind::kStop || last.position != written()) add(events_, last);
  }
  // If this fails, the next start finds no sign of a stop, and says that events may be missing.
  is_exposed_ = false;
  std::ignore = events_.writer.write().and_then([&] { return sync(); });
}

void Scribe::revise(plant::Journaling settings) {
  const std::scoped_lock lock{mutex_};
  next_settings_ = settings;
}

void Scribe::add_format(ndr::FormatPtr format) {
  const std::scoped_lock lock{mutex_};
  new_formats_.push_back(std::move(format));
}

std::string Scribe::fault() const {
  const std::scoped_lock lock{mutex_};
  return fault_;
}

Readings Scribe::readings() const {
  return {{"journal_size", bytes_held_.value()},
          {"journal_written", bytes_written_.value()},
          {"journal_syncs", syncs_.value()},
          {"journal_failures", failures_.value()}};
}

}  // namespace penstock::dataplane

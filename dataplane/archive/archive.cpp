#include "dataplane/archive/archive.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>

#include <algorithm>

namespace penstock::dataplane {
namespace {

/// Then streams that wait for the disk go live without it.
constexpr Duration kStalledAfter = std::chrono::seconds{2};
constexpr int kMaxEntriesInPainting = 64;
/// While snapshots under way hold this many times the journal's buffer, the next waits.
constexpr std::size_t kBuffersForSnapshots = 16;
/// The picture waits with it, and must not fall far behind.
constexpr Duration kLongestWaitForRoom = std::chrono::seconds{10};

/// A worker makes no system call, so it cannot wake these threads.
std::jthread keep_doing(const char* name, std::function<bool(Instant)> step) {
  using namespace std::chrono_literals;
  std::jthread thread{[step = std::move(step)](const std::stop_token& stop) {
    for (Instant worked; !stop.stop_requested();) {
      const Instant now = Clock::now();
      if (step(now)) {
        worked = now;
      } else {
        std::this_thread::sleep_for(now - worked < 20ms ? 250us : now - worked < 1s ? 1ms : 4ms);
      }
    }
  }};
  pthread_setname_np(thread.native_handle(), name);
  return thread;
}

/// Where the run before had got to. If that is beyond its last block, readers find a gap.
journal::Position reach_of(const std::optional<journal::SyncMark::Note>& note,
                           const journal::Ends& ends) {
  if (!ends.last) return journal::kNoPosition;
  const bool has_note = note && note->synced != journal::kNoPosition;
  return std::max(ends.end(), has_note ? note->synced : ends.end() + (ends.is_torn ? 1 : 0));
}

/// The blocks with which a run begins.
std::vector<journal::Head> opening_of(const plant::Channel& spec, const journal::Ends& ends,
                                      const Archive::Settings& settings) {
  const std::optional<journal::SyncMark::Note> note = journal::SyncMark{settings.folder}.read();
  const journal::Position reached = reach_of(note, ends);
  const journal::Head last =
      ends.last ? ends.last->head : journal::Head{.kind = journal::Kind::kStop};
  const Duration clock = std::chrono::system_clock::now().time_since_epoch();
  journal::Head start{.position = std::max<journal::Position>(reached + 1, clock.count()),
                      .number = last.next_number(),
                      .session = last.session,
                      .reached = reached,
                      .kind = journal::Kind::kStart,
                      .is_in_session = last.is_in_session,
                      .is_exposed = spec.derived.has_value(),
                      .name = last.name};
  std::vector<journal::Head> heads{start};
  const bool was_exposed = last.kind != journal::Kind::kStop && last.is_exposed;
  const bool breaks_session = start.is_in_session && (was_exposed || settings.misses_downtime);
  // The note also knows of a session that a full disk never took.
  if (breaks_session || (note && note->is_exposed))
    heads.emplace_back(start).kind = journal::Kind::kCrash;
  return heads;
}

journal::Head start_of_recorder(const plant::Channel& spec, journal::Head head) {
  head.position = head.end();
  head.kind = spec.derived                              ? journal::Kind::kLoose
              : spec.framing == plant::Framing::kNative ? journal::Kind::kRecords
              : spec.framing == plant::Framing::kIexTp  ? journal::Kind::kLittleLengths
                                                        : journal::Kind::kBigLengths;
  return head;
}

std::vector<ReceiptBox*> make_boxes(std::deque<ReceiptBox>& boxes,
                                    const Archive::Settings& settings) {
  std::vector<ReceiptBox*> all(settings.shards);
  for (ReceiptBox*& each : all) each = &boxes.emplace_back(settings.buffer / 4, settings.paging);
  return all;
}

/// What a data plane that was killed has written may still be only in memory.
Result<> sync_latest_segment(const journal::Series& events) {
  const std::vector<std::uint64_t> segments = events.list();
  return segments.empty() ? Result<>{} : events.sync(segments.back());
}

}  // namespace

Result<std::unique_ptr<Archive>> Archive::open(const plant::Channel& spec,
                                               const schemas::Schema& schema, Settings settings) {
  const std::string folder = settings.folder.string();
  TRY(journal::make_folder(folder));
  FileDescriptor lock{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!lock || flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    return fail("cannot use the journal in {}: {}", folder,
                errno == EWOULDBLOCK ? "another appliance has it" : errno_text());
  }
  TRY_ASSIGN(const journal::Ends ends, journal::Ends::checked(folder));
  if (ends.last && ends.last->schema != schema.format->id()) {
    return fail("the journal in {} holds events of another schema than {}; move the folder away",
                folder, schema.name);
  }
  TRY(sync_latest_segment(journal::Series::events(folder)));
  return std::unique_ptr<Archive>{
      new Archive{spec, schema, std::move(settings), ends, std::move(lock)}};
}

Archive::Archive(const plant::Channel& spec, const schemas::Schema& schema, Settings settings,
                 const journal::Ends& ends, FileDescriptor lock)
    : settings_{std::move(settings)},
      lock_{std::move(lock)},
      opening_{opening_of(spec, ends, settings_)},
      was_cut_off_{ends.last && ends.last->head.kind != journal::Kind::kStop},
      recorder_{start_of_recorder(spec, opening_.back()), settings_.buffer, settings_.paging},
      errands_(settings_.shards),
      scribe_{{settings_.folder, schema.format->id(), recorder_, make_boxes(boxes_, settings_)},
              spec.journal.value()},
      formats_{settings_.folder, schema},
      painter_{formats_, settings_.limits, ends.end()},
      versions_{settings_.folder} {
  while (painter_.advance(ends.end())) continue;
  recorder_.synced.set(ends.end());
}

void Archive::start() {
  has_started_ = true;
  journal::Checkpoint::remove_beyond(settings_.folder, recorder_.synced.value());
  scribe_.open(opening_, was_cut_off_);
  if (!settings_.has_threads) return;
  writer_ = keep_doing("penstock-scribe", std::bind_front(&Archive::write, this));
  reader_ = keep_doing("penstock-replay", std::bind_front(&Archive::read, this));
}

Archive::~Archive() {
  reader_ = {};
  writer_ = {};
  if (!has_started_) return;
  versions_due_ = {};
  write(Clock::now());
  scribe_.close(Clock::now());
}

std::vector<journal::Version> Archive::versions_of(Endpoint to) const {
  const std::scoped_lock lock{mutex_};
  return versions_.of_stream(to);
}

std::set<Endpoint> Archive::followers() const {
  const std::scoped_lock lock{mutex_};
  return versions_.followers();
}

void Archive::hold() {
  const std::scoped_lock lock{mutex_};
  horizon_ = recorder_.position();
}

void Archive::record(Change change, journal::Position at) {
  std::vector<journal::Versions::Coming> coming;
  coming.reserve(change.coming.size());
  for (const plant::Subscription* each : change.coming) {
    const auto rewind = change.rewinds.find(each->name);
    coming.push_back({each, rewind != change.rewinds.end() ? std::min(rewind->second, at) : at});
  }
  const std::scoped_lock lock{mutex_};
  const std::uint64_t first_version = versions_.next_id();
  versions_.change(has_started_ ? change.leaving : versions_.in_force(), coming, at);
  for (CatchUp::Order& order : change.catch_ups) {
    order.at = at;
    order.first_version = first_version;
    if (order.rewind) order.rewind = std::min(*order.rewind, at);
    orders_.push_back(std::move(order));
  }
  catch_up_count_ += change.catch_ups.size();
  has_changed_ = true;
  horizon_ = journal::kNoEnd;
}

/// Versions go first, so that `why` as a rule finds the filters that an event met. Events matter
/// more, so they wait neither for versions that cannot be written nor for those to be synced.
bool Archive::write(Instant now) {
  std::unique_lock lock{mutex_};
  if (versions_.has_unsaved() && now >= versions_due_ &&
      !versions_.save(settings_.folder, scribe_.oldest(), lock)) {
    versions_due_ = now + std::chrono::seconds{1};
  }
  lock.unlock();
  return scribe_.step(now);
}

bool Archive::read(Instant now) {
  const CatchUp::Reach reach = take_changes(now);
  bool has_worked = false;
  for (Errands& own : errands_) {
    for (Errand& errand : own) {
      if (!errand.run(formats_, now)) continue;
      errands_run_.add();
      has_worked = true;
    }
  }
  catch_up_count_ -= running_.remove_if(std::mem_fn(&CatchUp::is_over));
  has_worked |= step_catch_ups(reach, now);
  journal::Position end = reach.end;
  for (const CatchUp& each : running_) {
    if (each.awaits_picture()) end = std::min(end, each.order().at);
  }
  return paint(end, now) || has_worked;
}

bool Archive::step_catch_ups(CatchUp::Reach reach, Instant now) {
  if (has_queue_) queue_since_ = std::min(queue_since_, now);
  if (!std::exchange(has_queue_, false)) queue_since_ = kNever;
  const bool may_wait = now - kLongestWaitForRoom < queue_since_;
  std::size_t held = 0;
  for (const CatchUp& each : running_) held += each.bytes_held();
  std::size_t begun = std::ranges::count_if(running_, &CatchUp::has_begun);
  full_since_ = begun < plant::kMaxCatchUps ? kNever : std::min(full_since_, now);
  bool has_worked = false;
  for (CatchUp& each : running_) {
    // Only a restart brings more than the limit.
    if (each.is_new() && begun >= plant::kMaxCatchUps) {
      if (now - kLongestWaitForRoom >= full_since_) each.forgo();
      continue;
    }
    reach.is_crowded = held >= kBuffersForSnapshots * settings_.buffer;
    const bool lacks_room = reach.is_crowded && each.awaits_picture();
    has_queue_ = has_queue_ || lacks_room;
    if (lacks_room && may_wait) continue;
    held -= each.bytes_held();
    begun -= each.has_begun() ? 1 : 0;
    has_worked |= each.step(painter_, reach);
    held += each.bytes_held();
    begun += each.has_begun() ? 1 : 0;
  }
  return has_worked;
}

/// The end is read first: whatever change lies before it has by then been held or recorded.
CatchUp::Reach Archive::take_changes(Instant now) {
  const journal::Position written = scribe_.written();
  if (std::exchange(last_written_, written) != written || written >= recorder_.position())
    moved_at_ = now;
  moved_at_ = moved_at_ == Instant{} ? now : moved_at_;

  const std::scoped_lock lock{mutex_};
  for (CatchUp::Order& order : std::exchange(orders_, {}))
    running_.emplace_back(std::move(order), formats_, settings_.limits);
  if (std::exchange(has_changed_, false)) {
    for (CatchUp& each : running_) {
      if (!each.is_over()) each.set_versions(versions_.of_stream(each.order().to));
    }
  }
  return {std::min(written, horizon_), now - moved_at_ >= kStalledAfter && written <= horizon_};
}

bool Archive::paint(journal::Position end, Instant now) {
  int entries = 0;
  while (entries < kMaxEntriesInPainting && painter_.advance(end)) ++entries;
  if (entries < kMaxEntriesInPainting && painter_.cursor().position() < end) {
    painter_.give_up_before(end, journal::Loss::kDamage);
  }
  // A checkpoint would vouch for events that the kernel may have dropped.
  if (!scribe_.is_broken()) painter_.save(now, scribe_.take_wish_for_checkpoint());
  scribe_.set_checkpointed(painter_.checkpointed(end));
  damaged_.set(painter_.damaged());
  return entries != 0;
}

void Archive::report(plant::ChannelReport& report) const {
  report.journal = {recorder_.position(), scribe_.written(), scribe_.fault()};
  std::ranges::move(scribe_.readings(), std::back_inserter(report.counters));
  std::uint64_t lost_receipts = 0;
  for (const ReceiptBox& box : boxes_) lost_receipts += box.lost();
  report.counters.insert(report.counters.end(), {{"journal_holes", recorder_.holes()},
                                                 {"journal_missed", recorder_.missed()},
                                                 {"journal_damaged", damaged_.value()},
                                                 {"journal_lost_receipts", lost_receipts},
                                                 {"journal_fetches", errands_run_.value()},
                                                 {"catching_up", catch_ups()}});
}

}  // namespace penstock::dataplane

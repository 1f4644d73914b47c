#include "ctl/daemon/past/served_queue.h"

#include <algorithm>

#include "ctl/daemon/past/event_json.h"

namespace penstock::ctl {
namespace {

using RecordKind = plant::QueueRecord::Kind;

constexpr std::size_t kMaxOpenEvents = 16'384;
constexpr std::size_t kMaxOpenBytes = 64 << 20;
constexpr std::size_t kUsualAnswer = 4 << 20;
constexpr Duration kIdleAfter = std::chrono::minutes{1};
/// Members call four times a second.
constexpr Duration kTimeToReclaim = std::chrono::seconds{1};

}  // namespace

Outcome<> ServedQueue::hear(const plant::QueueCall& call, const std::string& filter, Answer& answer,
                            Instant now) {
  called_at_ = now;
  TRY(follow_channel(now));
  for (const std::uint64_t format : call.formats) answer.described.insert(FormatId{format});
  if (queue_.is_durable) return hear_client(call, now);

  TRY(open_dealer(filter));
  for (const std::uint64_t id : call.acknowledged) {
    if (!dealer_->has(id)) continue;
    dealer_->acknowledge(id);
    update_.closed.push_back(id);
    ++update_.progress.acknowledged;
  }
  if (call.is_last) dealer_->leave(call.member, call.taken);
  if (call.fetches) {
    const auto revoked = dealer_->hear(call.member, call.waiting, call.taken, now);
    if (!revoked)
      return fail("queue '{}' is at the limit of {} members", queue_.name, Dealer::kMaxMembers);
    for (const std::uint64_t id : *revoked)
      add(answer, {.id = id, .kind = RecordKind::kRevoked}, {});
  }
  return save();
}

/// A channel that has started afresh may have other files, or another schema.
Outcome<> ServedQueue::follow_channel(Instant now) {
  TRY_ASSIGN(const Journals::Journal journal, parts_.journals.find(queue_.channel, "a queue"));
  if (!reader_ || reader_->incarnation() == journal.incarnation) return {};
  TRY(save());
  dealer_.reset();
  reader_.reset();
  interrupted_at_ = now;
  return {};
}

/// The newest client takes over, as it cannot wait for one that has died to be missed.
Outcome<> ServedQueue::hear_client(const plant::QueueCall& call, Instant now) {
  QueueStore::Progress& progress = update_.progress;
  if (call.is_first) {
    progress.holder = call.member;
    has_changed_ = true;
  }
  if (progress.holder != call.member) {
    return fail("another client has taken over the durable subscription '{}'", queue_.name);
  }
  if (call.is_last) called_at_ = {};
  for (const std::uint64_t id : call.acknowledged) {
    if (id <= progress.frontier || id > journal::kNoEnd) continue;
    progress.frontier = id;
    has_changed_ = true;
  }
  // A quiet filter must not leave it behind, where the journal would be trimmed past it.
  const bool is_even =
      reader_ && call.after == reader_->position() && last_given_ <= progress.frontier;
  if (is_even && call.after > progress.frontier && now - saved_at_ >= std::chrono::seconds{1}) {
    progress.frontier = call.after;
    saved_at_ = now;
    has_changed_ = true;
  }
  return save();
}

Outcome<> ServedQueue::fetch(const plant::QueueCall& call, const std::string& filter,
                             Answer& answer, Instant now) {
  if (queue_.is_durable) return read_for_client(call, filter, answer);
  TRY(open_dealer(filter));
  TRY_ASSIGN(const bool has_more, refill(call.room * std::max<std::size_t>(dealer_->members(), 1)));
  answer.may_have_more = has_more;
  TRY(save());
  for (const Dealer::Job* job : dealer_->deal(call.member, call.room, now))
    add(answer, job->record, bytes_of(job->bytes));
  return {};
}

Outcome<> ServedQueue::read_for_client(const plant::QueueCall& call, const std::string& filter,
                                       Answer& answer) {
  if (update_.progress.holder != call.member) return hear_client({.member = call.member}, {});
  if (call.room == 0) return {};
  const journal::Position from = std::max({call.after, answer.reached, update_.progress.frontier});
  if (!reader_ || reader_->filter() != filter || reader_->position() != from) {
    TRY(open_reader(filter, from));
    last_given_ = from;
  }
  std::uint64_t given = 0;
  const auto take = [&](const QueueReader::Found& found) {
    // A client's first session is no news to it.
    if (found.record.kind == RecordKind::kNewSession && last_given_ == queue_.origin) return;
    add(answer, found.record, found.bytes);
    if (found.record.kind == RecordKind::kEvent || found.record.kind == RecordKind::kGap)
      last_given_ = found.record.id;
    ++given;
  };
  TRY_ASSIGN(answer.may_have_more,
             reader_->read(
                 [&] { return given < call.room && answer.records.size() < kUsualAnswer; }, take));
  answer.reached = reader_->position();
  return {};
}

Outcome<> ServedQueue::open_reader(const std::string& filter, journal::Position from) {
  reader_.reset();
  TRY_ASSIGN(Journals::Journal journal, parts_.journals.find(queue_.channel, "a queue"));
  TRY_ASSIGN(reader_,
             QueueReader::open(queue_, filter, std::move(journal), parts_.journals.limits(), from));
  return {};
}

/// The open events are read again, and so meet the filter as it is now.
Outcome<> ServedQueue::open_dealer(const std::string& filter) {
  if (dealer_ && reader_->filter() == filter) return {};
  const Instant began = Clock::now();
  TRY(save());
  if (dealer_) interrupted_at_ = called_at_;
  dealer_.reset();
  TRY_ASSIGN(unread_, parts_.store.open_events(queue_.name));
  TRY_ASSIGN(set_aside_, parts_.store.count_set_aside(queue_.name));
  TRY(open_reader(filter,
                  unread_.empty() ? update_.progress.frontier : unread_.begin()->first - 1));
  dealer_.emplace(queue_.ack_within, queue_.max_tries).may_give_up = set_aside_ < kMaxSetAside;
  for (bool has_more = true; has_more && !unread_.empty();) {
    TRY_ASSIGN(has_more, reader_->read([&] { return !unread_.empty(); },
                                       std::bind_front(&ServedQueue::take, this)));
    while (!unread_.empty() && unread_.begin()->first <= reader_->position()) {
      update_.closed.push_back(unread_.extract(unread_.begin()).key());
    }
  }
  dealer_->keep_longer(Clock::now() - began);  // no member could be heard meanwhile
  update_.progress.frontier = std::max(update_.progress.frontier, reader_->position());
  return {};
}

/// With keys, what waits may all be for others, so it reads as far as it has room.
Result<bool> ServedQueue::refill(std::size_t wanted) {
  const auto wants_more = [&] {
    return (!queue_.key.empty() || dealer_->waiting() < wanted) &&
           dealer_->size() < kMaxOpenEvents && dealer_->bytes() < kMaxOpenBytes;
  };
  TRY_ASSIGN(const bool has_more,
             reader_->read(wants_more, std::bind_front(&ServedQueue::take, this)));
  update_.progress.frontier = std::max(update_.progress.frontier, reader_->position());
  return has_more && wants_more();
}

void ServedQueue::take(const QueueReader::Found& found) {
  plant::QueueRecord record = found.record;
  if (record.kind != RecordKind::kEvent && record.kind != RecordKind::kGap) return;
  const bool is_old = record.id <= update_.progress.frontier;
  if (is_old) {
    // A gap may now cover an event that is open, and then stands for it.
    const auto open = unread_.upper_bound(found.start);
    if (open == unread_.end() || open->first > record.id) return;
    record.tries = open->second;
    if (open->first == record.id) unread_.erase(open);
  } else if (record.kind == RecordKind::kGap) {
    update_.progress.missing += record.number;
  }
  update_.opened[record.id] = record.tries;
  dealer_->add({.record = record,
                .bytes = std::string{text_of(found.bytes)},
                .key = found.key,
                .kept_until = is_old ? interrupted_at_ + kTimeToReclaim : Instant{}});
}

void ServedQueue::add(Answer& answer, const plant::QueueRecord& record, Bytes bytes) {
  if (record.kind == RecordKind::kEvent && answer.described.insert(record.format).second) {
    plant::QueueRecord{.format = record.format, .kind = RecordKind::kDescription}.append_to(
        answer.records, reader_->format_of(record.format)->bytes());
  }
  record.append_to(answer.records, bytes);
  answer.has_news = true;
}

void ServedQueue::note_news() {
  const Dealer::News news = dealer_->take_news();
  for (const plant::QueueRecord& each : news.tried) update_.opened[each.id] = each.tries;
  for (const Dealer::Job& job : news.given_up) {
    const plant::QueueRecord& record = job.record;
    update_.closed.push_back(record.id);
    update_.set_aside[record.id] =
        fmt::format(R"({{"number":{},"tries":{},"event":{}}})", record.number, record.tries,
                    event_json(reader_->format_of(record.format), bytes_of(job.bytes)));
    dealer_->may_give_up = ++set_aside_ < kMaxSetAside;
  }
}

/// What cannot be written is kept, and goes with the next.
Outcome<> ServedQueue::save() {
  if (dealer_) note_news();
  if (!has_changed_ && update_.opened.empty() && update_.closed.empty()) return {};
  if (const Result<> saved = parts_.store.update(queue_.name, update_); !saved) {
    return refuse(Refusal::Kind::kUnavailable, saved.error().message);
  }
  update_ = {std::move(update_.progress)};
  has_changed_ = false;
  return {};
}

void ServedQueue::tend(Instant now) {
  if (!reader_) return;
  if (dealer_) dealer_->expire(now);
  const bool is_idle = now - called_at_ >= kIdleAfter;
  // A quiet filter moves the frontier and nothing else.
  if (dealer_ && (is_idle || now - saved_at_ >= std::chrono::seconds{10})) {
    has_changed_ = true;
    saved_at_ = now;
  }
  if (!save() || !is_idle) return;
  dealer_.reset();
  reader_.reset();
}

Outcome<> ServedQueue::clear_set_aside(bool retries) {
  TRY(save());
  if (retries) return retry_set_aside();
  TRY(parts_.store.clear_set_aside(queue_.name, false, 0));
  set_aside_ = 0;
  if (dealer_) dealer_->may_give_up = true;
  return {};
}

/// They are read from the journal again, so those that have left it keep their last copy here.
Outcome<> ServedQueue::retry_set_aside() {
  TRY_ASSIGN(const Journals::Journal found, parts_.journals.find(queue_.channel, "a queue"));
  const std::optional<journal::Frame> first = journal::Ends::of(found.folder).first;
  TRY(parts_.store.clear_set_aside(queue_.name, true,
                                   first ? first->head.position : journal::kNoEnd));
  dealer_.reset();
  interrupted_at_ = Clock::now();
  TRY_ASSIGN(const std::uint64_t left, parts_.store.count_set_aside(queue_.name));
  if (left == 0) return {};
  return fail(
      "{} of the events cannot be tried again, as the journal no longer has them; they stay aside, "
      "and any others are back in the queue",
      left);
}

Readings ServedQueue::readings() const {
  if (queue_.is_durable)
    return {{"members", Clock::now() - called_at_ < Dealer::kSilence ? 1U : 0U}};
  return {{"members", dealer_ ? dealer_->members() : 0},
          {"unacknowledged", dealer_ ? dealer_->size() - dealer_->waiting() : 0},
          {"acknowledged", update_.progress.acknowledged},
          {"missing", update_.progress.missing},
          {"set_aside", parts_.store.count_set_aside(queue_.name).value_or(0)}};
}

}  // namespace penstock::ctl

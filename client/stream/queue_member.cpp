#include "client/stream/queue_member.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/random.h"
#include "plant/coding/codec.h"

namespace penstock::client {
namespace {

using RecordKind = plant::QueueRecord::Kind;

/// Few for a queue, since what one member has fetched no other can work on.
constexpr std::size_t kAheadInQueue = 64;
constexpr std::size_t kAheadInDurable = 16'384;
constexpr std::size_t kMaxTaken = 4096;
constexpr Duration kCallEvery = std::chrono::milliseconds{250};
constexpr Duration kCallAgainAfter = std::chrono::milliseconds{100};

}  // namespace

Outcome<std::unique_ptr<Source>> QueueMember::open(const ApiClient& api, const plant::Queue& queue,
                                                   const std::string& from, Target target) {
  Json body = plant::encode(queue);
  body.erase("owner");
  body.erase("origin");
  body["from"] = from;
  if (const auto made = api.call("POST", "/v1/queues?may_exist=true", body); !made)
    return setback_of(made);
  TRY_ASSIGN(Doorbell doorbell, Doorbell::watching({}));
  std::unique_ptr<QueueMember> member{
      new QueueMember{api, queue, std::move(target), std::move(doorbell)}};
  Lock lock{member->mutex_};
  if (const Outcome<> joined = member->fetch(lock, {.is_first = true}, {}); !joined)
    return setback_of(joined);
  TRY_ASSIGN(member->fetcher_,
             start_thread(std::bind_front(&QueueMember::fetch_until, member.get())));
  lock.unlock();
  return member;
}

QueueMember::QueueMember(ApiClient api, const plant::Queue& queue, Target target, Doorbell doorbell)
    : api_{std::move(api)},
      path_{item_path("/v1/queues", queue.name)},
      member_{random_name()},
      is_durable_{queue.is_durable},
      doorbell_{std::move(doorbell)},
      inbox_{std::move(target)} {}

/// What the program has not had goes to the other members at once.
QueueMember::~QueueMember() {
  if (!fetcher_.joinable()) return;
  fetcher_ = {};
  plant::QueueCall farewell{.is_last = true, .acknowledged = seen_gaps_};
  for (const Taken& each : taken_) farewell.taken.push_back(each.id);
  if (standing_) std::ignore = send(std::move(farewell));
}

Outcome<std::string> QueueMember::send(plant::QueueCall call, const std::stop_token& stop) const {
  call.member = member_;
  const Duration patience = call.is_last
                                ? std::min<Duration>(api_.timeout(), std::chrono::seconds{1})
                                : api_.timeout() + call.wait;
  return api_.waiting(patience).within(patience).fetch("POST", path_, plant::serialize(call), stop);
}

std::size_t QueueMember::room() const {
  const std::size_t ahead = is_durable_ ? kAheadInDurable : kAheadInQueue;
  return fetched_.size() <= ahead / 2 ? ahead - fetched_.size() : 0;
}

void QueueMember::fetch_until(const std::stop_token& stop) {
  for (Lock lock{mutex_}; !stop.stop_requested();) {
    has_room_.wait_for(lock, stop, standing_ ? kCallEvery : kCallAgainAfter,
                       [&] { return standing_ && room() != 0; });
    Outcome<> fetched =
        fetch(lock, {.room = room(), .wait = room() != 0 ? kCallEvery : Duration::zero()}, stop);
    if (stop.stop_requested()) return;
    standing_ = std::move(fetched);
    if (!standing_ && standing_.error().is_refusal) return doorbell_.ring();
  }
}

Outcome<> QueueMember::fetch(Lock& lock, plant::QueueCall call, const std::stop_token& stop) {
  call.fetches = true;
  call.formats = formats_;
  call.after = after_;
  call.acknowledged = seen_gaps_;
  for (std::size_t i = 0; !is_durable_ && i < fetched_.size(); ++i) {
    if (fetched_[i].record.kind != RecordKind::kDescription)
      call.waiting.push_back(fetched_[i].record.id);
  }
  for (const Taken& each : taken_) {
    if (!each.is_revoked) call.taken.push_back(each.id);
  }
  const std::size_t gaps = seen_gaps_.size();
  settled_in_call_.clear();
  lock.unlock();
  Outcome<std::string> answer = send(std::move(call), stop);
  lock.lock();
  if (!answer) return setback_of(answer);
  seen_gaps_.erase(seen_gaps_.begin(), seen_gaps_.begin() + gaps);
  return take_answer(std::move(*answer));
}

Outcome<> QueueMember::take_answer(std::string text) {
  const auto answer = std::make_shared<const std::string>(std::move(text));
  for (Bytes rest = bytes_of(*answer); !rest.empty();) {
    plant::QueueRecord record;
    std::memcpy(&record, rest.data(), std::min(sizeof record, rest.size()));
    const std::size_t size = sizeof record + (record.size + std::size_t{7}) / 8 * 8;
    if (size > rest.size())
      return unavailable("the answer from {} is not penstockd's", api_.address());
    const Bytes bytes = std::exchange(rest, rest.subspan(size)).subspan(sizeof record, record.size);
    if (record.kind == RecordKind::kDescription)
      formats_.push_back(static_cast<std::uint64_t>(record.format));
    if (record.kind == RecordKind::kRevoked) revoke(record.id);
    if (record.kind == RecordKind::kMark) after_ = record.id;
    if (record.kind < RecordKind::kRevoked && !has_already(record))
      fetched_.push_back({record, answer, bytes});
  }
  if (!fetched_.empty()) doorbell_.ring();
  return {};
}

/// During one call, the appliance may take an event back and deal it to this member again.
bool QueueMember::has_already(const plant::QueueRecord& record) const {
  if (is_durable_ || record.kind == RecordKind::kDescription) return false;
  return settled_in_call_.contains(record.id) ||
         std::ranges::any_of(fetched_,
                             [&](const Fetched& each) { return each.record.id == record.id; });
}

/// The program may still acknowledge one that it is working on.
void QueueMember::revoke(std::uint64_t id) {
  std::erase_if(fetched_, [&](const Fetched& each) { return each.record.id == id; });
  for (Taken& each : taken_) each.is_revoked = each.is_revoked || each.id == id;
}

void QueueMember::note_taken(std::uint64_t id) {
  lowest_taken_ = std::min(lowest_taken_, id);
  highest_taken_ = std::max(highest_taken_, id);
  if (is_durable_) return;
  std::erase_if(taken_, [&](const Taken& each) { return each.id == id; });
  if (taken_.size() == kMaxTaken) taken_.pop_front();
  taken_.push_back({id});
}

std::optional<Delivery> QueueMember::take() {
  const Lock lock{mutex_};
  while (!fetched_.empty()) {
    const auto [record, answer, bytes] = std::move(fetched_.front());
    fetched_.pop_front();
    if (room() != 0) has_room_.notify_one();
    switch (record.kind) {
      case RecordKind::kDescription: inbox_.describe(record.format, bytes); break;
      case RecordKind::kEvent: inbox_.event(record.number, record.format, bytes); break;
      case RecordKind::kGap:
        if (!is_durable_) seen_gaps_.push_back(record.id);
        notice_ = record.number == 0
                      ? fmt::format("events may be missing here: {}", text_of(bytes))
                      : fmt::format("at least {} of the channel's events are missing here: {}",
                                    record.number, text_of(bytes));
        return Delivery{.kind = Delivery::Kind::kGap, .count = record.number, .notice = notice_};
      case RecordKind::kNewSession:
        return Delivery{.kind = Delivery::Kind::kNewSession,
                        .notice = "a new session of the channel has begun"};
      default:
        return Delivery{.kind = Delivery::Kind::kEndOfSession, .notice = "the session has ended"};
    }
    const Delivery* const delivery = inbox_.take();
    if (record.kind != RecordKind::kEvent) continue;
    if (delivery == nullptr && is_durable_) continue;
    note_taken(record.id);
    if (delivery == nullptr) {
      notice_ = fmt::format("event {} is not of this member's type, so the queue will try it again",
                            record.number);
      return Delivery{
          .kind = Delivery::Kind::kGap, .number = record.number, .count = 1, .notice = notice_};
    }
    Delivery own = *delivery;
    own.tries = record.tries + 1U;
    own.receipt = record.id;
    return own;
  }
  if (standing_ || !standing_.error().is_refusal) doorbell_.hush();
  return std::nullopt;
}

Outcome<std::optional<Delivery>> QueueMember::next(Duration wait) {
  const Instant deadline = Clock::now() + std::clamp(wait, Duration::zero(), kMaxDuration);
  do {
    if (const Outcome<> own = standing(); !own && own.error().is_refusal) {
      return fail("the subscription has ended: {}", own.error().message);
    }
    if (const std::optional<Delivery> delivery = take()) return delivery;
  } while (Clock::now() < deadline && doorbell_.wait_until(deadline));
  return std::nullopt;
}

/// They stay among the taken until the appliance has answered, or a fetch meanwhile would disown
/// them.
Outcome<> QueueMember::acknowledge(std::span<const std::uint64_t> receipts) {
  if (receipts.empty()) return {};
  if (is_durable_) receipts = receipts.last(1);
  std::set<std::uint64_t> ids{receipts.begin(), receipts.end()};
  Lock lock{mutex_};
  for (const std::uint64_t id : ids) {
    if (id < lowest_taken_ || id > highest_taken_)
      return fail("{} is not the receipt of an event that this subscriber has had", id);
  }
  lock.unlock();
  if (const auto answer = send({.acknowledged = {ids.begin(), ids.end()}}); !answer)
    return setback_of(answer);
  if (is_durable_) return {};
  lock.lock();
  std::erase_if(taken_, [&](const Taken& each) { return ids.contains(each.id); });
  std::erase_if(fetched_, [&](const Fetched& each) { return ids.contains(each.record.id); });
  settled_in_call_.merge(ids);
  return {};
}

Outcome<> QueueMember::standing() const {
  const Lock lock{mutex_};
  return standing_;
}

}  // namespace penstock::client

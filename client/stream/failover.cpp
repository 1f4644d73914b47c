#include "client/stream/failover.h"

#include <algorithm>
#include <cstring>

namespace penstock::client {
namespace {

constexpr Duration kAskForPlaceEvery = std::chrono::milliseconds{20};
/// So that a stream which is far behind cannot hold up the leader's events.
constexpr unsigned kMostPassedOverAtOnce = 1024;

}  // namespace

Result<std::unique_ptr<Failover>> Failover::of(std::vector<std::unique_ptr<Source>> streams,
                                               bool has_memory) {
  std::vector<Line> lines(streams.size());
  std::vector<int> descriptors(streams.size());
  for (std::size_t i = 0; i < streams.size(); ++i) {
    descriptors[i] = streams[i]->descriptor();
    lines[i].stream = std::move(streams[i]);
    if (const Outcome<> standing = lines[i].stream->standing(); !standing) {
      lines[i].remembers_all = false;
      lines[i].breaks = {{.notice = "an appliance was down, and the others have failed since"}};
    }
  }
  TRY_ASSIGN(Doorbell doorbell, Doorbell::watching(descriptors));
  return std::unique_ptr<Failover>{new Failover{std::move(lines), std::move(doorbell), has_memory}};
}

Outcome<std::optional<Delivery>> Failover::next(Duration wait) {
  const Instant deadline = Clock::now() + std::clamp(wait, Duration::zero(), kMaxDuration);
  do {
    const Instant now = Clock::now();
    Outcome<std::optional<Delivery>> taken = take(now);
    if (!taken || *taken) {
      // A stream that is not watched may hold the next.
      if (!std::exchange(is_rung_, true)) doorbell_.ring();
      return taken;
    }
    if (std::exchange(is_rung_, false)) doorbell_.hush();
    prepare_to_wait(now);
  } while (Clock::now() < deadline && doorbell_.wait_until(deadline));
  return std::nullopt;
}

Outcome<std::optional<Delivery>> Failover::take(Instant now) {
  if (std::optional<Delivery> news = tell()) return news;
  for (std::size_t changes = 0; changes <= lines_.size(); ++changes) {
    if (leader_ != nullptr) TRY(read(*leader_));
    for (Line& line : lines_) {
      if (&line != leader_) TRY(read(line));
    }
    if (!is_open_ && !open(now)) return std::nullopt;
    if (leader_ != nullptr && leader_->head) return deliver(*leader_);
    if (leader_ != nullptr && leader_->began && !is_leader_overdue(now)) break;
    const Line* const before = leader_;
    change_leader(now);
    if (std::optional<Delivery> news = tell()) return news;
    if (leader_ == nullptr && before == nullptr) break;
  }
  const bool is_stale =
      std::ranges::all_of(lines_, [](const Line& each) { return each.is_stale || !each.began; }) &&
      std::ranges::any_of(lines_, &Line::is_stale);
  if (std::exchange(is_stale_, is_stale) == is_stale) return std::nullopt;
  if (!is_stale)
    return Delivery{.kind = Delivery::Kind::kLive, .notice = "the stream is live again"};
  return Delivery{.kind = Delivery::Kind::kStale,
                  .notice = "the stream is stale at every appliance"};
}

Delivery Failover::deliver(Line& line) {
  if (std::exchange(is_stale_, false))
    return {.kind = Delivery::Kind::kLive, .notice = "the stream is live again"};
  Delivery event = std::exchange(line.head, std::nullopt).value();
  seen_.add(line.latest.publisher, line.latest.number);
  reach({line.latest.term, line.latest.position + 1});
  forget_news();
  event.number = ++delivered_;
  return event;
}

void Failover::reach(Place place) {
  reached_ = std::max(reached_, place);
  waiting_since_ = kNever;
  unsettled_.clear();
}

Outcome<> Failover::read(Line& line) {
  const auto is_past = [&] {
    return line.place() < start_ || line.latest.number < seen_.next_of(line.latest.publisher) ||
           (&line != leader_ && line.latest.term == reached_.term && line.place() < reached_);
  };
  for (unsigned left = kMostPassedOverAtOnce; left != 0 && !line.is_refused; --left) {
    if (line.head && !is_past()) break;
    line.head.reset();
    if (&line == leader_ && !line.began) break;  // what follows a break must wait its turn
    const Outcome<std::optional<Delivery>> next = line.stream->next(Duration::zero());
    if (next && !*next) break;
    if (next) {
      note(line, **next);
      continue;
    }
    line.is_refused = true;
    note_break(line, {.notice = next.error().message});
    if (std::ranges::all_of(lines_, &Line::is_refused)) refusal_ = setback_of(next);
  }
  if (line.head && is_past()) line.head.reset();
  return refusal_;
}

void Failover::note(Line& line, const Delivery& delivery) {
  using Kind = Delivery::Kind;
  if (delivery.kind == Kind::kPlace) {
    const Place before = line.place();
    std::memcpy(&line.latest, delivery.event.data(), sizeof line.latest);
    line.latest_number = delivery.number;
    if (!line.began) begin(line);
    if (&line == leader_ &&
        (line.place() > reached_ || (!unsettled_.empty() && line.place() >= before)))
      reach(line.place());
  } else if (delivery.kind == Kind::kEvent) {
    // Without its notice it is part of a loss, which has been noted.
    if (line.began && delivery.number == line.latest_number + 1) line.head = delivery;
  } else if (delivery.kind == Kind::kStale || delivery.kind == Kind::kLive) {
    line.is_stale = delivery.kind == Kind::kStale;
  } else {
    note_break(line, {delivery.kind, delivery.count, std::string{delivery.notice}});
  }
}

void Failover::begin(Line& line) const {
  line.began = line.place();
  // It may only have been read later than the line with which the program began afresh.
  line.remembers_all = line.remembers_all || line.began == afresh_at_;
}

void Failover::note_break(Line& line, const Break& reason) {
  if (is_whole(line)) line.breaks.clear();
  line.began.reset();
  line.remembers_all = false;
  add(line.breaks, reason);
  add(unsettled_, reason);
  // A leader that has died looks like one whose filter is quiet.
  if (leader_ != nullptr && leader_ != &line) leader_->stream->ask_for_stamp();
}

void Failover::add(Breaks& breaks, const Break& reason) {
  if (std::ranges::count(breaks, reason.kind, &Break::kind) == 0) breaks.push_back(reason);
}

bool Failover::open(Instant now) {
  const auto is_awaited = [](const Line& each) { return !each.began && each.breaks.empty(); };
  if (std::ranges::none_of(lines_, [](const Line& each) { return each.began.has_value(); }))
    return false;
  waiting_since_ = std::min(waiting_since_, now);
  if (std::ranges::any_of(lines_, is_awaited) && now < waiting_since_ + kPatience) return false;
  for (const Line& line : lines_) {
    if (line.began && line.breaks.empty()) start_ = std::max(start_, *line.began);
  }
  reach(start_);
  is_open_ = true;
  return true;
}

bool Failover::is_whole(const Line& line) const {
  return line.began && *line.began <= reached_ && (line.remembers_all || !has_memory_);
}

bool Failover::is_leader_overdue(Instant now) {
  const auto is_ahead = [&](const Line& each) {
    return &each != leader_ && (each.head || (each.began && *each.began > reached_));
  };
  if (unsettled_.empty() && std::ranges::none_of(lines_, is_ahead)) {
    waiting_since_ = kNever;
    return false;
  }
  waiting_since_ = std::min(waiting_since_, now);
  if (now >= std::max(asked_at_, waiting_since_) + kAskForPlaceEvery) {
    asked_at_ = now;
    leader_->stream->ask_for_stamp();
  }
  return now >= waiting_since_ + kPatience;
}

void Failover::change_leader(Instant now) {
  if (Line* const old = std::exchange(leader_, nullptr)) {
    // One that was merely silent counts again once it has been heard.
    old->began.reset();
    forget_news();
  }
  waiting_since_ = kNever;
  const auto rank = [&](const Line& each) {
    return std::tuple{!is_whole(each), !each.began, !each.head, each.began.value_or(Place{})};
  };
  Line& best = *std::ranges::min_element(lines_, {}, rank);
  if (is_whole(best)) {
    leader_ = &best;
    best.breaks.clear();
    if (!unsettled_.empty()) best.stream->ask_for_stamp();
    asked_at_ = now;
    return;
  }
  for (const Break& each : std::exchange(unsettled_, {})) add(news_, each);
  if (best.began) lead_across_break(best);
}

void Failover::lead_across_break(Line& line) {
  leader_ = &line;
  // It may be in another list, whose places have nothing to do with the old one's.
  afresh_at_ = reached_ = line.began.value();
  for (Line& each : lines_) each.remembers_all = each.began.has_value();
  const auto explains = [](const Break& each) {
    return each.kind != Delivery::Kind::kEndOfSession;
  };
  for (const Break& each : std::exchange(line.breaks, {})) {
    if (explains(each)) add(news_, each);
  }
  if (std::ranges::none_of(news_, explains))
    news_.push_back({.notice = "an appliance has failed, and no other had all the events since"});
}

std::optional<Delivery> Failover::tell() {
  if (told_ == news_.size()) return std::nullopt;
  const Break& news = news_[told_++];
  return Delivery{
      .kind = news.kind, .number = delivered_ + 1, .count = news.count, .notice = news.notice};
}

void Failover::forget_news() {
  news_.clear();
  told_ = 0;
}

void Failover::prepare_to_wait(Instant now) {
  for (Line& line : lines_) {
    const bool is_awaited = !line.head && !line.is_refused;
    if (std::exchange(line.is_watched, is_awaited) != is_awaited)
      doorbell_.watch(line.stream->descriptor(), is_awaited);
  }
  doorbell_.set_alarm(waiting_since_ != kNever ? now + kAskForPlaceEvery : kNever);
}

Outcome<> Failover::standing() const {
  Outcome<> standing;
  for (const Line& line : lines_) {
    standing = line.stream->standing();
    if (standing) break;
  }
  return standing;
}

}  // namespace penstock::client

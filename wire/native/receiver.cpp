#include "wire/native/receiver.h"

#include <algorithm>
#include <utility>

namespace penstock::wire::native {
namespace {

constexpr std::size_t kRememberedSessions = 8;
/// A program that was too busy to ask must not give up for that.
constexpr unsigned kLeastTries = 10;
constexpr std::uint16_t kPacketsInReply = 64;

template <typename... Kinds>
bool is_one_of(const Body& body) {
  return (std::holds_alternative<Kinds>(body) || ...);
}

}  // namespace

bool Receiver::Assembly::add(const Piece& piece) {
  if (piece.format != format || piece.size != size || is_whole()) {
    if (piece.offset != 0) return false;
    format = piece.format;
    size = piece.size;
    bytes.clear();
  }
  if (piece.offset > bytes.size()) return false;
  const Bytes fresh =
      piece.bytes.subspan(std::min(piece.bytes.size(), bytes.size() - piece.offset));
  bytes.insert(bytes.end(), fresh.begin(), fresh.end());
  return true;
}

void Receiver::accept(Bytes datagram, Ipv4 source, Instant now) {
  const std::optional<Packet> packet = parse(datagram);
  if (!packet ||
      is_one_of<Open, Ack, Refusal, Request, DescriptionRequest, Probe, Progress>(packet->body)) {
    return;
  }
  if (packet->header.session != session_ && !enter_session(*packet, source, now)) return;
  sources_.hear(*packet, source, now);
  silence_check_ = std::min(silence_check_, now + kSilence);
  if (!sources_.are_stale()) set_freshness(Freshness::kLive);

  const Position before = next_;
  take(*packet, datagram);
  release_held();
  give_up_before(std::min(sources_.first_held(), known_end_));
  if (sources_.are_stale()) set_freshness(Freshness::kFeedStopped);
  if (is_ending_ && !is_behind()) end_session();
  set_timer(packet->body, next_ != before, now);
}

/// Stragglers of a past session are ignored. Twins that have lost touch may each send a session of
/// their own, so a session is left only when no twin goes on with it, and can be come back to.
bool Receiver::enter_session(const Packet& packet, Ipv4 source, Instant now) {
  if (is_one_of<Unknown, Expired>(packet.body)) return false;
  std::uint64_t first = settings_.starts_at_first_event || !past_sessions_.empty() || session_ != 0
                            ? 1
                            : packet.header.number;
  const auto past = std::ranges::find(past_sessions_, packet.header.session, &PastSession::name);
  if (past != past_sessions_.end()) {
    if (past->next == 0 || now < sources_.heard_at() + Sources::kGone) return false;
    first = past->next;
    past_sessions_.erase(past);
  } else if (session_ != 0 && sources_.part_with({source, packet.header.port}, now)) {
    return false;
  }
  if (session_ != 0) {
    give_up();
    end_session();
  }
  session_ = packet.header.session;
  sources_ = {};
  next_ = {first};
  known_end_ = first;
  sink_.begin_session(session_);
  return true;
}

void Receiver::take(const Packet& packet, Bytes datagram) {
  const std::uint64_t number = packet.header.number;
  if (const auto* events = std::get_if<Events>(&packet.body)) {
    known_end_ = std::max(known_end_, number + events->count);
    if (!pass_on(packet)) hold({number}, datagram);
  } else if (const auto* fragment = std::get_if<Fragment>(&packet.body)) {
    known_end_ = std::max(known_end_, number + 1);
    if (!pass_on(packet)) hold({number, fragment->offset}, datagram);
  } else if (const auto* description = std::get_if<Description>(&packet.body)) {
    take(*description);
  } else if (!is_one_of<Unknown>(packet.body)) {
    known_end_ = std::max(known_end_, number);
    is_ending_ = is_ending_ || is_one_of<End>(packet.body);
  }
}

void Receiver::take(const Description& piece) {
  if (formats_.contains(piece.format) || !description_.add(piece) || !description_.is_whole()) {
    return;
  }
  if (formats_.size() == kMaxFormats) formats_.clear();
  last_format_ = piece.format;
  formats_.insert(piece.format);
  sink_.describe(piece.format, description_.bytes);
}

/// Returns false if the packet cannot be used yet.
bool Receiver::pass_on(const Packet& packet) {
  if (packet.header.number > next_.number) return false;
  if (const auto* events = std::get_if<Events>(&packet.body)) {
    return pass_on(packet.header.number, *events);
  }
  return pass_on(packet.header.number, std::get<Fragment>(packet.body));
}

bool Receiver::pass_on(std::uint64_t first, const Events& events) {
  if (events.are_alike && first == next_.number) {
    const FormatId format = Record::at(events.records.data()).format;
    if (!is_notice(format) && knows(format)) {
      sink_.events(first, events);
      next_ = {first + events.count};
      return true;
    }
  }
  std::uint64_t number = first;
  for_each_record(events, [&](const Record& record) {
    if (number++ != next_.number) return;
    if (record.format == kGapNotice) {
      const bool has_count = record.event.size() >= sizeof(std::uint64_t);
      sink_.gap({Gap::Cause::kUpstream, next_.number,
                 has_count ? load<std::uint64_t>(record.event.data(), std::endian::little) : 0});
    } else if (knows(record.format)) {
      pass_on(next_.number, record.format, record.event);
    } else {
      return;
    }
    next_ = {number};
  });
  return next_.number >= number;
}

bool Receiver::pass_on(std::uint64_t number, const Fragment& fragment) {
  if (Position{number, fragment.end()} <= next_) return true;
  if (fragment.offset > next_.offset || !knows(fragment.format)) return false;
  if (next_.offset == 0) event_.size = 0;  // whatever was there has been given up
  if (!event_.add(fragment)) return true;
  next_.offset = static_cast<std::uint32_t>(event_.bytes.size());
  if (event_.is_whole()) {
    pass_on(number, event_.format, event_.bytes);
    next_ = {number + 1};
  }
  return true;
}

void Receiver::pass_on(std::uint64_t number, FormatId format, Bytes whole) {
  is_notice(format) ? sink_.notice(number, format, whole) : sink_.event(number, format, whole);
}

bool Receiver::knows(FormatId format) {
  if (format == last_format_ || is_notice(format) || formats_.contains(format)) {
    last_format_ = format;
    wanted_format_.reset();
  } else {
    wanted_format_ = format;
  }
  return !wanted_format_;
}

void Receiver::hold(Position start, Bytes datagram) {
  if (held_bytes_ + datagram.size() > settings_.max_held_bytes) return;
  if (held_.try_emplace(start, datagram.begin(), datagram.end()).second) {
    held_bytes_ += datagram.size();
  }
}

void Receiver::release_held() {
  if (wanted_format_) knows(*wanted_format_);
  while (!held_.empty() && held_.begin()->first <= next_) {
    const std::vector<std::byte>& datagram = held_.begin()->second;
    if (!pass_on(*parse(datagram))) return;
    held_bytes_ -= datagram.size();
    held_.erase(held_.begin());
  }
}

void Receiver::skip_to(std::uint64_t number) {
  sink_.gap({Gap::Cause::kUnrecoverable, next_.number, number - next_.number});
  next_ = {number};
  wanted_format_.reset();
  release_held();
}

/// What is held may be older than anything that the appliance still has.
void Receiver::give_up_before(std::uint64_t end) {
  while (next_.number < end) {
    const auto later = held_.lower_bound({next_.number + 1});
    skip_to(later == held_.end() ? end : std::min(end, later->first.number));
  }
}

void Receiver::end_session() {
  if (past_sessions_.size() == kRememberedSessions) past_sessions_.pop_front();
  past_sessions_.push_back({std::exchange(session_, 0), is_ending_ ? 0 : next_.number});
  silence_check_ = kNever;
  if (std::exchange(is_ending_, false)) sink_.end_session();
}

void Receiver::set_freshness(Freshness freshness) {
  if (std::exchange(freshness_, freshness) != freshness) sink_.freshness(freshness);
}

/// The check moves on only when it falls due, so that a program's alarm seldom needs setting.
void Receiver::check_silence(Instant now) {
  silence_check_ = sources_.heard_at() + kSilence;
  if (now < silence_check_) return;
  silence_check_ = kNever;
  set_freshness(Freshness::kSilent);
}

void Receiver::set_timer(const Body& latest, bool has_moved, Instant now) {
  const bool is_first_reply = has_moved && stuck_since_ != kNever && timer_.failures() == 0;
  if (is_first_reply && asked_at_ != kNever) timer_.measure(now - asked_at_);
  if (has_moved || !is_behind()) {
    stuck_since_ = kNever;
    timer_.note_progress();
  }
  // A reply ends in a heartbeat. One that brought nothing must not start a chase.
  const bool is_answered = is_one_of<Heartbeat, Stale>(latest) && stuck_since_ == kNever;
  if (is_answered || !is_behind()) asked_at_ = kNever;

  const bool sees_hole = !held_.empty() || !is_one_of<Fragment>(latest);
  if (!is_behind()) {
    timer_.stop();
  } else if (asked_at_ == kNever && sees_hole) {
    timer_.fire_at(std::min(timer_.due(), now + settings_.request_delay));
  } else if (has_moved || timer_.due() == kNever) {
    timer_.start(now);
  }
}

std::optional<Receiver::Outgoing> Receiver::progress(std::uint32_t window) {
  if (session_ == 0) return std::nullopt;
  const Endpoint to = sources_.to_ask(next_.number, 0).recovery;
  const Header header{to.port, session_, next_.number};
  return Outgoing{to, {request_.data(), write(request_.data(), header, Progress{window})}};
}

std::optional<Receiver::Outgoing> Receiver::poll(Instant now) {
  if (now >= silence_check_) check_silence(now);
  if (now < timer_.due()) return std::nullopt;
  if (stuck_since_ != kNever) timer_.note_failure();
  stuck_since_ = std::min(stuck_since_, now);
  if (timer_.failures() >= kLeastTries && now - stuck_since_ >= settings_.give_up_after) {
    give_up();
    if (is_ending_) end_session();
    set_timer(Heartbeat{}, true, now);
    return std::nullopt;
  }

  Body request = Request{.offset = next_.offset,
                         .until = held_.empty() ? Position{known_end_} : held_.begin()->first,
                         .packets = kPacketsInReply};
  if (wanted_format_) request = DescriptionRequest{*wanted_format_};
  const Sources::Source& source = sources_.to_ask(next_.number, timer_.failures());
  const Header header{source.recovery.port, session_, next_.number};
  asked_at_ = now;
  timer_.start(now);
  return Outgoing{source.recovery, {request_.data(), write(request_.data(), header, request)}};
}

}  // namespace penstock::wire::native

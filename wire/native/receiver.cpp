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
  if (!packet || is_one_of<Open, Ack, Refusal, Request, DescriptionRequest>(packet->body)) {
    ++counters_.malformed_packets;
    return;
  }
  if (packet->header.session != stream_.session) {
    if (!enter_session(*packet)) return;
    source_ = source;
  }
  const Position before = next_;
  take(*packet, datagram);
  release_held();
  if (is_ending_ && !is_behind()) end_session();
  set_timer(packet->body, next_ != before, now);
}

bool Receiver::enter_session(const Packet& packet) {
  if (is_one_of<Unknown, Expired>(packet.body) ||
      std::ranges::count(past_sessions_, packet.header.session) != 0) {
    return false;
  }
  if (stream_.session != 0) {
    give_up();
    end_session();
  }
  const bool wants_all = settings_.starts_at_first_event || !past_sessions_.empty();
  stream_ = packet.header;
  next_ = {wants_all ? 1 : packet.header.number};
  known_end_ = next_.number;
  sink_.begin_session(stream_.session);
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
  } else if (is_one_of<Unknown>(packet.body)) {
    give_up();
  } else {
    known_end_ = std::max(known_end_, number);
    is_ending_ = is_ending_ || is_one_of<End>(packet.body);
    // What is held may be older than anything that the appliance still has.
    while (is_one_of<Expired>(packet.body) && next_.number < number) {
      const auto later = held_.lower_bound({next_.number + 1});
      skip_to(later == held_.end() ? number : std::min(number, later->first.number));
    }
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
  counters_.duplicate_packets += first + events.count <= next_.number ? 1 : 0;
  std::uint64_t number = first;
  for_each_record(events, [&](const Record& record) {
    if (number++ != next_.number) return;
    if (record.format == kGapNotice) {
      const bool has_count = record.event.size() >= sizeof(std::uint64_t);
      sink_.gap({Gap::Cause::kUpstream, next_.number,
                 has_count ? load<std::uint64_t>(record.event.data(), std::endian::little) : 0});
    } else if (knows(record.format)) {
      sink_.event(next_.number, record.format, record.event);
    } else {
      return;
    }
    next_ = {number};
  });
  return next_.number >= number;
}

bool Receiver::pass_on(std::uint64_t number, const Fragment& fragment) {
  if (Position{number, fragment.end()} <= next_) {
    ++counters_.duplicate_packets;
    return true;
  }
  if (fragment.offset > next_.offset || !knows(fragment.format)) return false;
  if (next_.offset == 0) event_.size = 0;  // whatever was there has been given up
  if (!event_.add(fragment)) {
    ++counters_.malformed_packets;
    return true;
  }
  next_.offset = static_cast<std::uint32_t>(event_.bytes.size());
  if (event_.is_whole()) {
    sink_.event(number, event_.format, event_.bytes);
    next_ = {number + 1};
  }
  return true;
}

bool Receiver::knows(FormatId format) {
  if (format == last_format_ || formats_.contains(format)) {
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

void Receiver::give_up() {
  while (is_behind()) {
    const auto later = held_.lower_bound({next_.number + 1});
    skip_to(later == held_.end() ? known_end_ : later->first.number);
  }
}

void Receiver::end_session() {
  if (past_sessions_.size() == kRememberedSessions) past_sessions_.pop_front();
  past_sessions_.push_back(std::exchange(stream_.session, 0));
  if (std::exchange(is_ending_, false)) sink_.end_session();
}

void Receiver::set_timer(const Body& latest, bool has_moved, Instant now) {
  const bool is_first_reply = has_moved && stuck_since_ != kNever && timer_.failures() == 0;
  if (is_first_reply && asked_at_ != kNever) timer_.measure(now - asked_at_);
  if (has_moved || !is_behind()) {
    stuck_since_ = kNever;
    timer_.note_progress();
  }
  // A reply ends in a heartbeat. One that brought nothing must not start a chase.
  const bool is_answered = is_one_of<Heartbeat>(latest) && stuck_since_ == kNever;
  if (is_answered || !is_behind()) asked_at_ = kNever;

  const bool sees_hole = !held_.empty() || !is_one_of<Fragment>(latest);
  if (!is_behind()) {
    timer_.stop();
  } else if (asked_at_ == kNever && sees_hole) {
    timer_.fire_at(now);
  } else if (has_moved || timer_.due() == kNever) {
    timer_.start(now);
  }
}

std::optional<Receiver::Outgoing> Receiver::poll(Instant now) {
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
  stream_.number = next_.number;
  asked_at_ = now;
  timer_.start(now);
  ++counters_.requests;
  return Outgoing{{source_, stream_.port},
                  {request_.data(), write(request_.data(), stream_, request)}};
}

}  // namespace penstock::wire::native

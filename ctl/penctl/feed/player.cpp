#include "ctl/penctl/feed/player.h"

#include <algorithm>
#include <thread>

namespace penstock::penctl {
namespace {

using namespace std::chrono_literals;
using namespace wire::moldudp64;

constexpr std::size_t kMaxEvent = Player::kMaxDatagram - kHeaderSize - kLengthSize;
constexpr std::uint16_t kHeartbeat = 0;
constexpr Duration kHeartbeatEvery = 1s;
// Events that are due this close together share a packet.
constexpr Duration kGather = 1ms;
// Lets a receiver that has overflowed drain, or it would lose the closing packet too.
constexpr Duration kLinger = 20ms;

}  // namespace

Result<> Player::add(const wire::SessionName& session, wire::Sequence number, Bytes event,
                     Duration recorded_at) {
  if (event.size() > kMaxEvent) {
    return fail("event {} has {} bytes, and a packet has room for {}", number_of(number),
                event.size(), kMaxEvent);
  }
  const Duration due = pace_.schedule(recorded_at);
  if (size_ + kLengthSize + event.size() > buffer_.size() || due > due_ + kGather) TRY(flush());
  if (count_ == 0) begin_packet(session, number, due);
  store_big(&buffer_[size_], static_cast<std::uint16_t>(event.size()));
  std::ranges::copy(event, buffer_.begin() + size_ + kLengthSize);
  size_ += kLengthSize + event.size();
  ++count_;
  return {};
}

Result<> Player::flush() { return count_ > 0 ? send_packet(count_) : Result<>{}; }

Result<> Player::signal(const wire::Packet& packet, Duration recorded_at) {
  TRY(flush());
  begin_packet(packet.session, packet.first, pace_.schedule(recorded_at));
  return send_packet(packet.ends_session ? kEndOfSession : kHeartbeat);
}

Result<> Player::close(bool end_session) {
  TRY(flush());
  if (totals_.packets == 0) return {};
  std::this_thread::sleep_for(kLinger);
  return send_position(end_session ? kEndOfSession : kHeartbeat);
}

void Player::begin_packet(const wire::SessionName& session, wire::Sequence first, Duration due) {
  session_ = session;
  first_ = first;
  due_ = due;
  size_ = kHeaderSize;
}

Result<> Player::send_packet(std::uint16_t count_field) {
  TRY(wait_until(pace_.departure(due_, Clock::now())));
  write_header(buffer_.data(), session_, first_, count_field);
  TRY(sender_.send(Bytes{buffer_}.first(size_)));

  // A late or repeated packet does not take the position back, but a fresh start does.
  const bool starts_afresh = session_ != sent_session_ || first_ == wire::kFirstSequence;
  sent_end_ = starts_afresh ? first_ + count_ : std::max(sent_end_, first_ + count_);
  sent_session_ = session_;
  ++totals_.packets;
  totals_.events += std::exchange(count_, 0);
  return {};
}

Result<> Player::wait_until(Instant departure) {
  for (; totals_.packets > 0 && departure - last_sent_ > kHeartbeatEvery;
       last_sent_ += kHeartbeatEvery) {
    std::this_thread::sleep_until(last_sent_ + kHeartbeatEvery);
    TRY(send_position(kHeartbeat));
  }
  std::this_thread::sleep_until(departure);
  last_sent_ = Clock::now();
  return {};
}

Result<> Player::send_position(std::uint16_t count_field) {
  std::array<std::byte, kHeaderSize> header{};
  write_header(header.data(), sent_session_, sent_end_, count_field);
  return sender_.send(header);
}

}  // namespace penstock::penctl

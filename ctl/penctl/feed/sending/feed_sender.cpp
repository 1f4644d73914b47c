#include "ctl/penctl/feed/sending/feed_sender.h"

#include <algorithm>
#include <thread>

#include "ctl/penctl/stop.h"

namespace penstock::penctl {
namespace {

using namespace std::chrono_literals;
using wire::kLengthSize;

constexpr std::uint16_t kHeartbeat = 0;
constexpr Duration kHeartbeatEvery = 1s;
// Events that are due this close together share a packet.
constexpr Duration kGather = 1ms;
// Lets a receiver that has overflowed drain, or it would lose the closing packet too.
constexpr Duration kLinger = 20ms;

}  // namespace

FeedSender::FeedSender(UdpSender& socket, Pace pace, std::optional<wire::iextp::Header> iex)
    : socket_{socket},
      pace_{pace},
      iex_{iex},
      header_size_{iex ? wire::iextp::kHeaderSize : wire::moldudp64::kHeaderSize} {}

void FeedSender::open(const wire::SessionName& session, wire::Sequence first) {
  is_open_ = true;
  session_ = session;
  session_first_ = first_ = first;
  if (iex_) iex_->stream_offset = 0;
}

Result<> FeedSender::add(Bytes event, Duration recorded_at) {
  const std::size_t room = kMaxDatagram - header_size_ - kLengthSize;
  if (event.size() > room) {
    TRY(flush());
    return fail("event {} has {} bytes, and a packet has room for {}", number_of(first_),
                event.size(), room);
  }
  const Duration due = pace_.schedule(recorded_at);
  if (size_ + kLengthSize + event.size() > buffer_.size() || due > due_ + kGather) TRY(flush());
  if (count_++ == 0) due_ = due;
  store(&buffer_[size_], static_cast<std::uint16_t>(event.size()),
        iex_ ? wire::iextp::kByteOrder : std::endian::big);
  std::copy(event.begin(), event.end(), buffer_.begin() + size_ + kLengthSize);
  size_ += kLengthSize + event.size();
  return {};
}

Result<> FeedSender::flush() {
  if (count_ == 0) return {};
  TRY(wait_until(pace_.departure(due_, Clock::now())));
  const std::uint16_t count = std::exchange(count_, 0);
  const std::size_t size = std::exchange(size_, header_size_);
  if (stop_requested()) return {};
  TRY(send(MutableBytes{buffer_}.first(size), count));
  ++totals_.packets;
  totals_.events += count;
  first_ = first_ + count;
  return {};
}

Result<> FeedSender::skip(std::uint64_t count) {
  TRY(flush());
  // A receiver starts at the first number that it sees, and would not notice a gap before that.
  if (first_ == session_first_) TRY(send_empty(kHeartbeat));
  first_ = first_ + count;
  return {};
}

Result<> FeedSender::close(bool end_session) {
  if (!std::exchange(is_open_, false)) return {};
  TRY(flush());
  std::this_thread::sleep_for(kLinger);
  return send_empty(end_session && !iex_ ? wire::moldudp64::kEndOfSession : kHeartbeat);
}

Result<> FeedSender::wait_until(Instant departure) {
  for (Instant beat = std::min(last_sent_, departure) + kHeartbeatEvery; beat < departure;
       beat += kHeartbeatEvery) {
    if (!sleep_until(beat)) return {};
    TRY(send_empty(kHeartbeat));
  }
  sleep_until(departure);
  last_sent_ = Clock::now();
  return {};
}

Result<> FeedSender::send_empty(std::uint16_t count_field) {
  std::array<std::byte, wire::iextp::kHeaderSize> header{};
  return send(MutableBytes{header}.first(header_size_), count_field);
}

Result<> FeedSender::send(MutableBytes packet, std::uint16_t count_field) {
  if (iex_) {
    iex_->session = wire::iextp::session_id(session_);
    iex_->payload_length = static_cast<std::uint16_t>(packet.size() - header_size_);
    iex_->count = count_field;
    iex_->first = first_;
    iex_->send_time = std::chrono::system_clock::now().time_since_epoch();
    wire::iextp::write_header(packet.data(), *iex_);
    iex_->stream_offset += iex_->payload_length;
  } else {
    wire::moldudp64::write_header(packet.data(), session_, first_, count_field);
  }
  return socket_.send(packet);
}

}  // namespace penstock::penctl

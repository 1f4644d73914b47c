#include "ctl/penctl/feed/mold_sender.h"

#include <algorithm>
#include <thread>

#include "ctl/penctl/feed/stop.h"

namespace penstock::penctl {
namespace {

using namespace std::chrono_literals;
using namespace wire::moldudp64;

constexpr std::size_t kMaxEvent = MoldSender::kMaxDatagram - kHeaderSize - kLengthSize;
constexpr std::uint16_t kHeartbeat = 0;
constexpr Duration kHeartbeatEvery = 1s;
// Events that are due this close together share a packet.
constexpr Duration kGather = 1ms;
// Lets a receiver that has overflowed drain, or it would lose the closing packet too.
constexpr Duration kLinger = 20ms;

}  // namespace

void MoldSender::open(const wire::SessionName& session, wire::Sequence first) {
  is_open_ = true;
  session_ = session;
  session_first_ = first_ = first;
}

Result<> MoldSender::add(Bytes event, Duration recorded_at) {
  if (event.size() > kMaxEvent) {
    TRY(flush());
    return fail("event {} has {} bytes, and a packet has room for {}", number_of(first_),
                event.size(), kMaxEvent);
  }
  const Duration due = pace_.schedule(recorded_at);
  if (size_ + kLengthSize + event.size() > buffer_.size() || due > due_ + kGather) TRY(flush());
  if (count_++ == 0) due_ = due;
  store_big(&buffer_[size_], static_cast<std::uint16_t>(event.size()));
  std::copy(event.begin(), event.end(), buffer_.begin() + size_ + kLengthSize);
  size_ += kLengthSize + event.size();
  return {};
}

Result<> MoldSender::flush() {
  if (count_ == 0) return {};
  TRY(wait_until(pace_.departure(due_, Clock::now())));
  const std::uint16_t count = std::exchange(count_, 0);
  const std::size_t size = std::exchange(size_, kHeaderSize);
  if (stop_requested()) return {};
  write_header(buffer_.data(), session_, first_, count);
  TRY(socket_.send(Bytes{buffer_}.first(size)));
  ++totals_.packets;
  totals_.events += count;
  first_ = first_ + count;
  return {};
}

Result<> MoldSender::skip(std::uint64_t count) {
  TRY(flush());
  // A receiver starts at the first number that it sees, and would not notice a gap before that.
  if (first_ == session_first_) TRY(send_empty(kHeartbeat));
  first_ = first_ + count;
  return {};
}

Result<> MoldSender::close(bool end_session) {
  if (!std::exchange(is_open_, false)) return {};
  TRY(flush());
  std::this_thread::sleep_for(kLinger);
  return send_empty(end_session ? kEndOfSession : kHeartbeat);
}

Result<> MoldSender::wait_until(Instant departure) {
  for (Instant beat = std::min(last_sent_, departure) + kHeartbeatEvery; beat < departure;
       beat += kHeartbeatEvery) {
    if (!sleep_until(beat)) return {};
    TRY(send_empty(kHeartbeat));
  }
  sleep_until(departure);
  last_sent_ = Clock::now();
  return {};
}

Result<> MoldSender::send_empty(std::uint16_t count_field) {
  std::array<std::byte, kHeaderSize> header{};
  write_header(header.data(), session_, first_, count_field);
  return socket_.send(header);
}

}  // namespace penstock::penctl

#include "client/stream/live_stream.h"

#include <algorithm>

namespace penstock::client {
namespace {

/// Enough to empty a stock socket buffer, and few enough that a flood cannot hold `next` up.
constexpr std::size_t kMaxDatagramsInTurn = 256;
constexpr std::size_t kUsualDatagram = 1400;
/// Under the time between heartbeats, so that each of those mends a report that was lost.
constexpr Duration kTellProgressEvery = std::chrono::milliseconds{10};

}  // namespace

Result<std::unique_ptr<LiveStream>> LiveStream::open(std::span<const Subscriber::Line> lines,
                                                     Target target, Receiver::Settings settings) {
  std::vector<DatagramSocket> live;
  std::vector<int> watched;
  for (const auto& [to, interface] : lines) {
    TRY_ASSIGN(DatagramSocket socket, DatagramSocket::open(to, interface));
    watched.push_back(live.emplace_back(std::move(socket)).descriptor());
  }
  // Twins may be on two networks, and then the kernel picks the source for each.
  const auto& [to, interface] = lines.front();
  const Ipv4 own = to.address.is_multicast() ? interface : to.address;
  TRY_ASSIGN(DatagramSocket repairs, DatagramSocket::open({lines.size() == 1 ? own : Ipv4{}}));
  watched.push_back(repairs.descriptor());
  TRY_ASSIGN(Doorbell doorbell, Doorbell::watching(watched));
  return std::unique_ptr<LiveStream>{new LiveStream{
      std::move(live), std::move(repairs), std::move(doorbell), std::move(target), settings}};
}

LiveStream::LiveStream(std::vector<DatagramSocket> live, DatagramSocket repairs, Doorbell doorbell,
                       Target target, Receiver::Settings settings)
    : live_{std::move(live)},
      repairs_{std::move(repairs)},
      doorbell_{std::move(doorbell)},
      inbox_{std::move(target)},
      receiver_{settings, inbox_} {}

Result<> LiveStream::open_direct_line(std::string_view channel) {
  TRY_ASSIGN(direct_, DirectLine::open(channel, endpoint().address, [this] { doorbell_.ring(); }));
  return {};
}

Outcome<> LiveStream::take_lease(const ApiClient& api, plant::Subscription subscription,
                                 std::string from) {
  if (subscription.options.is_paced) {
    window_ =
        kUsualDatagram * wire::native::window_for(kUsualDatagram, live_.front().receive_buffer());
  }
  if (!from.empty()) inbox_.expect_replay();
  const auto on_lapse = [this] {
    inbox_.expect_new_session();
    if (direct_) direct_->note_lapse();
  };
  // Publishers may pass it over until then.
  const auto on_return = [this] {
    if (direct_) direct_->note_lapse();
  };
  const auto on_refusal = [this] {
    is_refused_ = true;
    doorbell_.ring();
  };
  const bool has_others = subscription.options.is_tracked;
  auto lease =
      Lease::take(api, {std::move(subscription), direct_ != nullptr, std::move(from), has_others},
                  {on_lapse, on_return, on_refusal});
  if (!lease) return setback_of(lease);
  lease_ = std::move(*lease);
  return {};
}

Outcome<std::optional<Delivery>> LiveStream::next(Duration wait) {
  const Delivery* delivery = inbox_.take();
  if (delivery == nullptr) delivery = receive_within(wait);
  show_backlog();
  if (delivery != nullptr) return *delivery;
  if (!is_refused_) return std::nullopt;
  return fail("the subscription has ended: {}", standing().error().message);
}

const Delivery* LiveStream::next_at_hand() {
  const Delivery* delivery = inbox_.take();
  show_backlog();
  return delivery;
}

const Delivery* LiveStream::receive_within(Duration wait) {
  const Instant deadline = Clock::now() + std::clamp(wait, Duration::zero(), kMaxDuration);
  do {
    receive();
    if (const Delivery* delivery = inbox_.take()) return delivery;
    show_backlog();
  } while (!is_refused_ && Clock::now() < deadline && doorbell_.wait_until(deadline));
  return nullptr;
}

void LiveStream::receive() {
  if (direct_) {
    doorbell_.hush();
    shows_backlog_ = false;
    if (is_refused_) doorbell_.ring();
    return direct_->drain_into(inbox_);
  }
  drain(repairs_);
  for (const DatagramSocket& line : live_) drain(line);
  const Instant now = Clock::now();
  if (const std::optional<Receiver::Outgoing> request = receiver_.poll(now))
    repairs_.send({&request->datagram, 1}, request->to);
  if (window_ != 0 && untold_bytes_ != 0 &&
      (untold_bytes_ >= window_ / 4 || now - told_at_ >= kTellProgressEvery)) {
    untold_bytes_ = 0;
    told_at_ = now;
    tell_progress();
  }
  doorbell_.set_alarm(receiver_.deadline());
}

void LiveStream::tell_progress() {
  if (const std::optional<Receiver::Outgoing> report = receiver_.progress(window_))
    repairs_.send({&report->datagram, 1}, report->to);
}

void LiveStream::drain(const DatagramSocket& socket) {
  for (std::size_t taken = 0; taken < kMaxDatagramsInTurn;) {
    const std::size_t count = burst_.receive(socket);
    const Instant now = Clock::now();
    for (std::size_t i = 0; i < count; ++i) {
      receiver_.accept(burst_.datagram(i), burst_.sender(i).address, now);
      untold_bytes_ += burst_.datagram(i).size();
    }
    if (!burst_.is_full()) return;
    taken += count;
  }
}

/// Keeps the descriptor readable for what has left the sockets but has not been taken.
void LiveStream::show_backlog() {
  const bool has_backlog = !inbox_.is_empty();
  if (std::exchange(shows_backlog_, has_backlog) == has_backlog) return;
  if (!has_backlog) doorbell_.hush();
  if (has_backlog || is_refused_ || (direct_ && direct_->has_news())) doorbell_.ring();
}

}  // namespace penstock::client

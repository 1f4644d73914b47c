#include "client/stream/direct_line.h"

#include <array>

#include "client/os/process.h"
#include "plant/plant.h"
#include "schemas/ndr/format.h"

namespace penstock::client {

namespace native = wire::native;

Result<std::unique_ptr<DirectLine>> DirectLine::open(std::string_view channel, Ipv4 address,
                                                     std::function<void()> on_news) {
  TRY_ASSIGN(DatagramSocket socket, DatagramSocket::open({address}));
  TRY_ASSIGN(Doorbell doorbell, Doorbell::watching(std::array{socket.descriptor()}));
  std::unique_ptr<DirectLine> line{
      new DirectLine{channel, std::move(socket), std::move(doorbell), std::move(on_news)}};
  TRY_ASSIGN(line->thread_, start_thread(std::bind_front(&DirectLine::serve, line.get())));
  return line;
}

DirectLine::DirectLine(std::string_view channel, DatagramSocket socket, Doorbell doorbell,
                       std::function<void()> on_news)
    : socket_{std::move(socket)},
      doorbell_{std::move(doorbell)},
      on_news_{std::move(on_news)},
      intake_{channel, native::kMaxDatagram, log_, *this} {}

void DirectLine::serve(const std::stop_token& stop) {
  const std::stop_callback wake{stop, [this] { doorbell_.ring(); }};
  Burst burst;
  for (Instant next_sweep; !stop.stop_requested(); doorbell_.wait_until(next_sweep)) {
    answer(burst, burst.receive(socket_));
    if (const Instant now = Clock::now(); now >= next_sweep) {
      intake_.sweep(now);
      next_sweep = now + native::Intake::kPatience;
    }
  }
}

void DirectLine::answer(const Burst& burst, std::size_t count) {
  const Instant now = Clock::now();
  for (std::size_t i = 0; i < count; ++i) {
    const std::optional<native::Packet> packet = native::parse(burst.datagram(i));
    if (!packet) continue;
    std::unique_lock lock{mutex_};
    const bool had_news = !waiting_.entries.empty();
    const std::optional<native::Packet> reply = intake_.accept(*packet, now);
    const bool is_news = !had_news && !waiting_.entries.empty();
    lock.unlock();
    if (is_news) on_news_();
    if (!reply) continue;
    std::array<std::byte, native::kMinDatagram> room{};
    const std::size_t size = native::write(room.data(), reply->header, reply->body);
    socket_.send(std::array{Bytes{room}.first(size)}, burst.sender(i));
  }
}

bool DirectLine::has_news() const {
  const std::scoped_lock lock{mutex_};
  return !waiting_.entries.empty();
}

void DirectLine::drain_into(native::Receiver::Sink& sink) {
  taken_.entries.clear();
  taken_.bytes.clear();
  std::unique_lock lock{mutex_};
  std::swap(taken_, waiting_);
  lock.unlock();
  Bytes rest = taken_.bytes;
  for (const auto [kind, format, size] : taken_.entries) {
    if (kind == Entry::Kind::kLapse) {
      sink.begin_session(0);
      next_number_ = 1;
    } else if (kind == Entry::Kind::kMissed) {
      sink.gap({.number = std::exchange(next_number_, next_number_ + size), .count = size});
    } else if (kind == Entry::Kind::kDoubt) {
      sink.gap({.cause = native::Receiver::Gap::Cause::kUpstream, .number = next_number_++});
    } else {
      const Bytes bytes = std::exchange(rest, rest.subspan(size)).first(size);
      kind == Entry::Kind::kEvent ? sink.event(next_number_++, format, bytes)
                                  : sink.describe(format, bytes);
    }
  }
}

void DirectLine::note_lapse() {
  std::unique_lock lock{mutex_};
  if (!is_lapse_latest_) add(Entry::Kind::kLapse, {}, {});
  lock.unlock();
  on_news_();
}

void DirectLine::add(Entry::Kind kind, FormatId format, Bytes bytes) {
  is_lapse_latest_ = kind == Entry::Kind::kLapse;
  const std::size_t backlog = waiting_.bytes.size() + waiting_.entries.size() * sizeof(Entry);
  if (kind == Entry::Kind::kEvent && backlog >= kMaxBacklog) return add_missed(1);
  waiting_.entries.push_back({kind, format, bytes.size()});
  waiting_.bytes.insert(waiting_.bytes.end(), bytes.begin(), bytes.end());
}

void DirectLine::add_missed(std::uint64_t count) {
  if (waiting_.entries.empty() || waiting_.entries.back().kind != Entry::Kind::kMissed) {
    waiting_.entries.push_back({Entry::Kind::kMissed});
  }
  waiting_.entries.back().size += count;
}

native::Intake::Verdict DirectLine::verdict_on(FormatId format) {
  const auto known = verdicts_.find(format);
  if (known != verdicts_.end()) return {known->second.empty(), known->second};
  if (verdicts_.size() < plant::kMaxFormatsOfChannel) return {};
  return {.refusal = "the subscriber has its limit of layouts"};
}

void DirectLine::submit(FormatId format, Bytes description) {
  const Result<ndr::FormatPtr> parsed = ndr::Format::parse(description);
  const bool is_sound =
      parsed && (*parsed)->id() == format && (*parsed)->description().annex.empty();
  verdicts_[format] = is_sound ? "" : "the subscriber cannot read the description";
  if (is_sound) add(Entry::Kind::kDescription, format, description);
}

std::size_t DirectLine::events(FormatId format, std::span<const Bytes> events) {
  for (const Bytes event : events) add(Entry::Kind::kEvent, format, event);
  return 0;
}

bool DirectLine::other_record(const native::Record& record) {
  const std::optional<std::uint64_t> missed = native::gap_of_publisher(record);
  missed == 0U ? add(Entry::Kind::kDoubt, {}, {}) : add_missed(missed.value_or(1));
  return missed.has_value();
}

bool DirectLine::large_event(native::Intake::Seat /*seat*/, const native::EventLog::Entry& entry) {
  if (!verdict_on(entry.record.format).is_accepted) return other_record({});
  add(Entry::Kind::kEvent, entry.record.format, entry.record.event);
  return true;
}

}  // namespace penstock::client

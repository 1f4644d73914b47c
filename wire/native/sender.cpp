#include "wire/native/sender.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/udp_runs.h"

namespace penstock::wire::native {
namespace {

/// With this many packets in flight, the next wait until they make a run.
constexpr std::size_t kEagerPackets = 2;
constexpr std::size_t kMaxSpareBuffers = 4096;

/// The window grows by one for so many packets that arrive.
constexpr std::size_t kPacketsToGrow = 4;
/// Between two questions to a journal, or else a quarter of the wait so far.
constexpr Duration kShortestProbe = std::chrono::microseconds{200};

}  // namespace

Sender::Sender(Settings settings) : settings_{std::move(settings)} {
  settings_.max_datagram = std::clamp(settings_.max_datagram, kMinDatagram, kMaxDatagram);
  timer_.fire_at({});
  if (settings_.yields)
    restraint_.emplace(settings_.max_unacknowledged_bytes / settings_.max_datagram);
}

void Sender::push(FormatId format, std::span<const Bytes> pieces) {
  std::size_t size = 0;
  for (const Bytes piece : pieces) size += piece.size();
  if (kHeaderSize + Record::size_for(size) <= settings_.max_datagram) {
    push_record(format, pieces, size);
  } else {
    push_fragments(format, pieces, size);
  }
  queue_.back().end = {++next_number_};
}

void Sender::push_gap(std::uint64_t count) {
  std::array<std::byte, sizeof count> notice{};
  store(notice.data(), count, std::endian::little);
  push(kGapNotice, std::array{Bytes{notice}});
}

void Sender::push_record(FormatId format, std::span<const Bytes> pieces, std::size_t size) {
  const std::size_t record_size = Record::size_for(size);
  const bool fits = !queue_.empty() && !queue_.back().is_sealed &&
                    queue_.back().size + record_size <= settings_.max_datagram;
  std::byte* next = (fits ? queue_.back() : add_packet(Events{})).extend(record_size);
  std::fill_n(next + record_size - kRecordHeaderSize, kRecordHeaderSize, std::byte{});  // padding
  Record::write_header(next, format, size);
  next += kRecordHeaderSize;
  for (const Bytes piece : pieces) copy_bytes(std::exchange(next, next + piece.size()), piece);
  queued_bytes_ += record_size;
}

void Sender::push_fragments(FormatId format, std::span<const Bytes> pieces, std::size_t size) {
  std::uint32_t offset = 0;
  std::size_t room = 0;
  for (Bytes rest : pieces) {
    while (!rest.empty()) {
      if (room == 0) {
        add_packet(Fragment{{format, static_cast<std::uint32_t>(size), offset}});
        room = settings_.max_datagram - kPieceHeaderSize;
      }
      const Bytes part = rest.first(std::min(room, rest.size()));
      std::memcpy(queue_.back().extend(part.size()), part.data(), part.size());
      rest = rest.subspan(part.size());
      room -= part.size();
      offset += static_cast<std::uint32_t>(part.size());
      queue_.back().end = {next_number_, offset};
    }
  }
  queue_.back().is_sealed = true;
  queued_bytes_ += size;
}

Sender::Queued& Sender::add_packet(const Body& body) {
  if (!queue_.empty()) queue_.back().is_sealed = true;
  if ((queue_.size() - first_unsent_) % run() == 0) is_holding_ = false;
  Queued& packet = queue_.emplace_back();
  if (!spare_.empty()) {
    packet.room = std::move(spare_.back());
    spare_.pop_back();
  }
  packet.room.resize(settings_.max_datagram);
  packet.size =
      write(packet.room.data(), {.session = settings_.session, .number = next_number_}, body);
  queued_bytes_ += packet.size;
  return packet;
}

void Sender::accept(Bytes datagram, Instant now) {
  const std::optional<Packet> packet = parse(datagram);
  if (!packet || packet->header.session != settings_.session || state_ == State::kRefused) return;
  if (const auto* ack = std::get_if<Ack>(&packet->body)) {
    take({packet->header.number, ack->offset}, *ack, now);
  } else if (const auto* refusal = std::get_if<Refusal>(&packet->body)) {
    state_ = State::kRefused;
    refusal_ = refusal->reason;
    timer_.stop();
  } else if (std::holds_alternative<Unknown>(packet->body) && state_ == State::kOpen) {
    reopen(now);
  }
}

void Sender::take(Position position, const Ack& ack, Instant now) {
  const Position end = queue_.empty() ? acknowledged_ : queue_.back().end;
  // A cluster's new home may lack what the old one had acknowledged.
  const std::uint64_t least = ack.wants_resend ? safe_before() : acknowledged_.number;
  if (position.number < least || position > end) return;
  stored_ = safe_before();
  keeps_until_stored_ = settings_.is_durable || ack.stored != 0;
  const bool has_moved = std::exchange(state_, State::kOpen) != State::kOpen ||  //
                         position > acknowledged_;
  has_opened_ = true;
  settings_.max_datagram = std::min<std::size_t>(settings_.max_datagram, ack.max_datagram);
  malformed_ = std::max<std::uint64_t>(malformed_, ack.malformed);
  const std::size_t in_flight = first_unsent_ - first_unacknowledged_;

  if (position > acknowledged_) measure(queue_[first_unacknowledged_], now);
  // A demand may go back within an event, if the appliance had to start it again.
  const std::uint64_t stored = std::clamp(ack.stored, stored_, position.number);
  if (std::exchange(stored_, stored) != stored) {
    acknowledge(acknowledged_);
    silent_since_ = probe_due_ = kNever;
  }
  if (has_moved || ack.wants_resend) acknowledge(position);
  const std::size_t arrived =
      in_flight - std::min(in_flight, first_unsent_ - first_unacknowledged_);
  if (has_moved) {
    has_gone_back_ = false;
    silent_since_ = kNever;
    timer_.note_progress();
    timer_.stop();
  }
  // Every packet that was in flight behind a lost one brings the same demand.
  if (ack.wants_resend && !std::exchange(has_gone_back_, true)) {
    first_unsent_ = first_unacknowledged_;
    if (restraint_) restraint_->note_loss();
  }
  const std::size_t grown =
      std::min<std::size_t>(proven_window_ + arrived / kPacketsToGrow, ack.window);
  proven_window_ = std::max(ack.wants_resend ? 0 : grown, window_for(settings_.max_datagram));
  window_ = std::min<std::size_t>(proven_window_, ack.window);
  if (!restraint_) return;
  restraint_->note_arrival(arrived, now);
  window_ = std::min(window_, restraint_->window());
}

void Sender::measure(const Queued& arrived, Instant now) {
  if (arrived.sends == 0) return;
  const Duration round_trip = now - arrived.first_sent_at;
  if (arrived.sends != 1) return timer_.measure_at_most(round_trip);
  timer_.measure(round_trip);
  if (restraint_) restraint_->measure(round_trip);
}

void Sender::acknowledge(Position position) {
  acknowledged_ = position;
  for (; !queue_.empty() && queue_.front().end <= Position{safe_before()}; queue_.pop_front()) {
    // The first packets of an event that is still incomplete end inside it, and so stay.
    queued_bytes_ -= queue_.front().size;
    if (spare_.size() < kMaxSpareBuffers) spare_.push_back(std::move(queue_.front().room));
    first_unsent_ -= first_unsent_ != 0 ? 1 : 0;
  }
  const auto first = std::ranges::upper_bound(queue_, position, {}, &Queued::end);
  first_unacknowledged_ = static_cast<std::size_t>(first - queue_.begin());
  first_unsent_ = std::max(first_unsent_, first_unacknowledged_);
}

void Sender::reopen(Instant now) {
  state_ = State::kOpening;
  malformed_before_ += std::exchange(malformed_, 0);
  acknowledge({safe_before()});
  first_unsent_ = first_unacknowledged_;
  timer_.fire_at(now);
}

std::span<const Bytes> Sender::poll(Instant now) {
  outgoing_.clear();
  const bool is_overdue = now >= timer_.due();
  if (is_overdue) timer_.stop();
  if (state_ == State::kOpening && is_overdue) send_open();
  if (state_ == State::kOpen) {
    if (is_overdue) {
      // The appliance may be merely busy, so one packet goes, and its answer brings the rest.
      first_unsent_ = first_unacknowledged_;
      window_ = 1;
      proven_window_ = 0;
      if (restraint_) restraint_->note_loss();
    }
    send_queued(now);
  }
  const bool awaits_reply = state_ == State::kOpening || first_unacknowledged_ != first_unsent_;
  if (awaits_reply && state_ != State::kRefused && timer_.due() == kNever) {
    silent_since_ = std::min(silent_since_, now);
    timer_.start(now);
    if (is_overdue) timer_.note_failure();
  }
  probe(now);
  is_holding_ = first_unsent_ != queue_.size();
  return outgoing_;
}

/// The appliance only ever answers, so it must be asked whether the disk has caught up.
void Sender::probe(Instant now) {
  if (state_ != State::kOpen || safe_before() == acknowledged_.number ||
      first_unacknowledged_ != first_unsent_) {
    probe_due_ = kNever;
    return;
  }
  if (now >= probe_due_) {
    control_.resize(kHeaderSize);
    write(control_.data(), {.session = settings_.session, .number = acknowledged_.number}, Probe{});
    outgoing_.emplace_back(control_);
  } else if (probe_due_ != kNever) {
    return;
  }
  silent_since_ = std::min(silent_since_, now);
  probe_due_ = now + std::clamp((now - silent_since_) / 4, kShortestProbe, RetryTimer::kLongest);
}

/// In the smallest datagrams, since the appliance has yet to say what it takes.
void Sender::send_open() {
  constexpr std::size_t kPieceSize = kMinDatagram - kOpenHeaderSize;
  control_.resize((settings_.description.size() / kPieceSize + 1) * kMinDatagram);
  const Header header{.session = settings_.session, .number = acknowledged_.number};
  const std::uint64_t channel = pass_.value_or(channel_hash(settings_.channel));
  for_each_piece(settings_.format, settings_.description, 0, kPieceSize, [&](const Piece& piece) {
    std::byte* start = &control_[outgoing_.size() * kMinDatagram];
    outgoing_.emplace_back(start, write(start, header, Open{piece, channel, settings_.is_durable}));
    return true;
  });
}

/// Small enough that one can be filled while another is in flight.
std::size_t Sender::run() const {
  const std::size_t run =
      std::clamp<std::size_t>(window_ / 2, 1, longest_run(settings_.max_datagram));
  return restraint_ ? std::min(run, restraint_->longest_burst()) : run;
}

std::size_t Sender::sendable() const {
  const std::size_t unsent = queue_.size() - first_unsent_;
  const std::size_t in_flight = first_unsent_ - first_unacknowledged_;
  if (state_ != State::kOpen || unsent == 0 || in_flight >= window_) return 0;
  if (in_flight < kEagerPackets) return std::min(unsent, window_ - in_flight);
  const std::size_t full = unsent - (queue_.back().is_sealed ? 0 : 1);
  return std::min(full, window_ - in_flight) / run() * run();
}

void Sender::send_queued(Instant now) {
  for (std::size_t left = sendable(); left != 0; --left) {
    Queued& packet = queue_[first_unsent_++];
    if (packet.sends == 0) packet.first_sent_at = now;
    resent_packets_ += packet.sends++ != 0 ? 1 : 0;
    packet.is_sealed = true;
    outgoing_.emplace_back(packet.room.data(), packet.size);
  }
}

Bytes Sender::farewell(std::uint64_t left_out) {
  control_.resize(kHeaderSize);
  write(control_.data(), {.session = settings_.session, .number = next_number_ + left_out}, End{});
  return control_;
}

}  // namespace penstock::wire::native

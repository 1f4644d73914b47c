#include "wire/native/intake.h"

#include <algorithm>
#include <utility>

namespace penstock::wire::native {
namespace {

constexpr Duration kRound = std::chrono::milliseconds{10};
constexpr std::size_t kLeastWindow = 2;
constexpr std::string_view kNoSeat = "the channel has its limit of 1024 busy publishers";
constexpr std::string_view kNoJournal = "a durable publisher needs a channel with a journal";
static_assert(Intake::kMaxPublishers == 1024);

}  // namespace

Intake::Intake(std::string_view channel, std::size_t max_datagram, EventLog& log, Sink& sink,
               std::size_t socket_buffer)
    : channel_{channel_hash(channel)},
      max_datagram_{std::clamp(max_datagram, kMinDatagram, kMaxDatagram)},
      window_{window_for(max_datagram_, socket_buffer)},
      log_{log},
      sink_{sink} {
  sessions_.reserve(kMaxPublishers);
  publishers_.reserve(kMaxPublishers);
  locked_out_.reserve(kMaxPublishers);
}

void Intake::require(std::span<const std::uint64_t> passes) {
  passes_ = passes;
  for (Seat seat = 0; seat < sessions_.size(); ++seat) {
    const std::uint64_t session = sessions_[seat];
    if (session == 0 || is_valid(publishers_[seat].pass)) continue;
    vacate(seat);
    if (locked_out_.size() == kMaxPublishers) locked_out_.erase(locked_out_.begin());
    publishers_[seat].malformed = 0;  // which counts from the latest opening
    locked_out_.push_back({session, publishers_[seat]});
  }
}

void Intake::forget_publishers() {
  locked_out_.clear();
  for (Seat seat = 0; seat < sessions_.size(); ++seat) {
    if (sessions_[seat] != 0) vacate(seat);
  }
}

bool Intake::is_valid(std::uint64_t pass) const {
  return passes_.empty() ? pass == channel_ : std::ranges::find(passes_, pass) != passes_.end();
}

std::optional<Packet> Intake::accept(const Packet& packet, Instant now) {
  counters_.packets.add();
  const auto& [header, body] = packet;
  if (const auto* piece = std::get_if<Open>(&body)) {
    if (const std::optional<Body> refusal = open(header, *piece, now)) {
      return Packet{header, *refusal};
    }
    if (piece->end() != piece->size || !seat_of(header.session)) return std::nullopt;
  }
  const auto* events = std::get_if<Events>(&body);
  const auto* fragment = std::get_if<Fragment>(&body);
  const std::optional<Seat> seat = seat_of(header.session);
  if (std::holds_alternative<End>(body)) {
    if (!seat) return std::nullopt;
    if (const std::uint64_t next = publishers_[*seat].next.number; header.number > next)
      sink_.note_untaken(std::min(header.number - next, kMaxGapOfPublisher));
    vacate(*seat);
    return std::nullopt;
  }
  // Never answering a reply keeps two appliances from answering each other for ever.
  if (events == nullptr && fragment == nullptr && !std::holds_alternative<Open>(body) &&
      !std::holds_alternative<Probe>(body)) {
    counters_.malformed_packets.add();
    return std::nullopt;
  }
  if (!seat) return Packet{header, Unknown{}};

  Publisher& publisher = publishers_[*seat];
  publisher.last_heard = now;
  sink_.attribute(header.session, publisher.next.number, publisher.is_durable);
  const bool is_early = has_room_for(publisher, body) &&
                        ((events != nullptr && !take(publisher, header.number, *events)) ||
                         (fragment != nullptr && !take(*seat, header.number, *fragment)));
  counters_.early_packets.add(is_early ? 1 : 0);
  return Packet{{.session = header.session, .number = publisher.next.number},
                Ack{.offset = publisher.next.offset,
                    .window = window_of(publisher, now),
                    .max_datagram = static_cast<std::uint16_t>(max_datagram_),
                    .malformed = publisher.malformed,
                    .wants_resend = is_early || (std::holds_alternative<Probe>(body) &&
                                                 header.number > publisher.next.number),
                    .stored = stored_of(publisher)}};
}

/// A durable publisher is held back, since its events must never fall in a hole. So is any while
/// other appliances are far behind.
bool Intake::has_room_for(const Publisher& publisher, const Body& body) const {
  if (const std::optional<Storage> copies = sink_.copies(); copies && copies->room == 0)
    return false;
  if (!publisher.is_durable) return true;
  const auto* fragment = std::get_if<Fragment>(&body);
  return sink_.storage().value_or(Storage{}).room >=
         (fragment != nullptr ? fragment->size : kMaxDatagram);
}

/// 0 if an event is safe as soon as it has been taken.
std::uint64_t Intake::stored_of(Publisher& publisher) {
  const std::optional<Storage> elsewhere = sink_.copies();
  if (!publisher.is_durable && !elsewhere) return 0;
  const Storage copies = elsewhere.value_or(Storage{});
  const Storage journal = publisher.is_durable ? sink_.storage().value_or(Storage{}) : Storage{};
  if (publisher.latest.number != publisher.next.number) {
    publisher.latest = {publisher.next.number, journal.position, copies.position};
    if (publisher.is_durable) sink_.hurry_storage();
  }
  for (const Promise promise : {publisher.older, publisher.latest}) {
    if (promise.in_journal > journal.synced || promise.in_copies > copies.synced) continue;
    publisher.stored = std::max(publisher.stored, promise.number);
  }
  if (publisher.older.number <= publisher.stored) publisher.older = publisher.latest;
  return publisher.stored;
}

/// Seats the publisher once its format is accepted, or returns the refusal.
std::optional<Body> Intake::open(const Header& header, const Open& piece, Instant now) {
  if (seat_of(header.session)) return std::nullopt;
  // The address may have been another channel's, or the pass may have changed. Silence makes the
  // publisher look both up again.
  if (!is_valid(piece.channel)) {
    counters_.refusals.add(passes_.empty() ? 0 : 1);
    return std::nullopt;
  }
  if (piece.is_durable && !sink_.storage()) {
    counters_.refusals.add();
    return Refusal{kNoJournal};
  }
  const Verdict verdict = sink_.verdict_on(piece.format);
  if (!verdict.is_accepted && verdict.refusal.empty()) {
    assemble(piece);
    return std::nullopt;
  }
  if (piece.end() != piece.size) return std::nullopt;
  const std::optional<Seat> seat = verdict.is_accepted ? find_free_seat(now) : std::nullopt;
  if (!seat) {
    counters_.refusals.add();
    const std::string_view reason = verdict.is_accepted ? kNoSeat : verdict.refusal;
    return Refusal{reason.substr(0, kMinDatagram - kHeaderSize)};
  }
  sessions_[*seat] = header.session;
  publishers_[*seat] = resume(header, piece);
  publishers_[*seat].pass = piece.channel;
  counters_.publishers.add();
  return std::nullopt;
}

/// A publisher opens from its first event that is not safe, and later ones may have been taken.
Intake::Publisher Intake::resume(const Header& header, const Open& piece) {
  const auto known = std::ranges::find(locked_out_, header.session, &LockedOut::session);
  if (known != locked_out_.end()) {
    const Publisher publisher = known->publisher;
    locked_out_.erase(known);
    if (publisher.format == piece.format && publisher.next.number >= header.number)
      return publisher;
  }
  const auto earlier = earlier_.find(header.session);
  const std::uint64_t next =
      std::max(header.number, earlier != earlier_.end() ? earlier->second : 0);
  return {.format = piece.format,
          .next = {next},
          .is_durable = piece.is_durable,
          .stored = next,
          .latest = {next}};
}

/// One description at a time. Publishers that get in each other's way try again.
void Intake::assemble(const Open& piece) {
  if (piece.offset == 0 && piece.format != described_) {
    described_ = piece.format;
    described_size_ = 0;
  }
  if (piece.format != described_ || piece.offset > described_size_) return;
  std::memcpy(&description_[piece.offset], piece.bytes.data(), piece.bytes.size());
  described_size_ = std::max<std::size_t>(described_size_, piece.end());
  if (described_size_ < piece.size) return;
  sink_.submit(std::exchange(described_, {}), {description_.begin(), piece.size});
}

std::optional<Intake::Seat> Intake::find_free_seat(Instant now) {
  if (const std::optional<Seat> free = seat_of(0)) return free;
  if (sessions_.size() < kMaxPublishers) {
    sessions_.emplace_back();
    publishers_.emplace_back();
    return sessions_.size() - 1;
  }
  const auto quietest = std::ranges::min_element(publishers_, {}, &Publisher::last_heard);
  if (now - quietest->last_heard < kPatience) return std::nullopt;
  const auto seat = static_cast<Seat>(quietest - publishers_.begin());
  vacate(seat);
  return seat;
}

std::optional<Intake::Seat> Intake::seat_of(std::uint64_t session) {
  if (latest_ >= sessions_.size() || sessions_[latest_] != session) {
    latest_ = static_cast<Seat>(std::ranges::find(sessions_, session) - sessions_.begin());
  }
  return latest_ < sessions_.size() ? std::optional{latest_} : std::nullopt;
}

void Intake::vacate(Seat seat) {
  abandon(seat);
  sessions_[seat] = 0;
  counters_.publishers.set(counters_.publishers.value() - 1);
}

/// Returns false if the packet came early, as does the next function.
bool Intake::take(Publisher& publisher, std::uint64_t first, const Events& events) {
  if (first + events.count <= publisher.next.number) {
    counters_.duplicates.add(events.count);
    return true;
  }
  if (first > publisher.next.number || !publisher.room.empty()) return false;
  std::size_t count = 0;
  const auto pass_on = [&] {
    if (count == 0) return;
    publisher.malformed += static_cast<std::uint32_t>(
        sink_.events(publisher.format, {events_.begin(), std::exchange(count, 0)}));
  };
  std::uint64_t number = first;
  for_each_record(
      events, [&, wanted = publisher.next.number, own = publisher.format](const Record& record) {
        if (number++ < wanted) return;
        if (record.format == own) [[likely]] {
          events_[count++] = record.event;
          return;
        }
        pass_on();
        publisher.malformed += sink_.other_record(record) ? 0 : 1;
      });
  pass_on();
  publisher.next = {number};
  return true;
}

bool Intake::take(Seat seat, std::uint64_t number, const Fragment& fragment) {
  Publisher& publisher = publishers_[seat];
  if (Position{number, fragment.end()} <= publisher.next) {
    counters_.duplicates.add(fragment.end() == fragment.size ? 1 : 0);
    return true;
  }
  if (Position{number, fragment.offset} > publisher.next) return false;
  if ((fragment.format != publisher.format && !is_lane(fragment.format)) ||
      (!publisher.room.empty() && fragment.size != publisher.room.size())) {
    abandon(seat);
    sink_.other_record({});
    ++publisher.malformed;
    publisher.next = {number + 1};
    return true;
  }
  if (publisher.room.empty()) {
    publisher.room = log_.reserve(fragment.size).value_or(MutableBytes{});
    if (publisher.room.empty()) return true;  // it waits for its timer, and tries again
  }
  const Bytes fresh = fragment.bytes.subspan(publisher.next.offset - fragment.offset);
  std::memcpy(&publisher.room[publisher.next.offset], fresh.data(), fresh.size());
  sink_.fragment(seat, fresh);
  publisher.next.offset = fragment.end();
  if (fragment.end() == fragment.size) {
    const EventLog::Entry entry = log_.commit(std::exchange(publisher.room, {}), fragment.format);
    publisher.malformed += sink_.large_event(seat, entry) ? 0 : 1;
    publisher.next = {number + 1};
  }
  return true;
}

void Intake::abandon(Seat seat) {
  Publisher& publisher = publishers_[seat];
  if (publisher.room.empty()) return;
  log_.cancel(std::exchange(publisher.room, {}));
  publisher.next.offset = 0;
  sink_.abandon_large_event(seat);
  counters_.abandoned.add();
}

void Intake::sweep(Instant now) {
  for (Seat seat = 0; seat < publishers_.size(); ++seat) {
    if (now - publishers_[seat].last_heard >= kPatience) abandon(seat);
  }
}

std::uint16_t Intake::window_of(Publisher& publisher, Instant now) {
  if (now >= round_ends_) {
    ++round_;
    round_ends_ = now + kRound;
    busy_before_ = std::exchange(busy_now_, 0);
  }
  busy_now_ += std::exchange(publisher.round, round_) != round_ ? 1 : 0;
  const std::size_t share = window_ / std::max(busy_now_, busy_before_);
  return static_cast<std::uint16_t>(std::max(share, kLeastWindow));
}

}  // namespace penstock::wire::native

#include "wire/cluster/message.h"

#include <sodium.h>

#include <utility>

#include "wire/cluster/fields.h"

namespace penstock::wire::cluster {
namespace {

constexpr std::uint16_t kMagic = 'P' | 'L' << 8;
/// Its tag, position, seats, publisher, number, format, looked-up text and size.
constexpr std::size_t kMaxEntryHead = 1 + 10 + 17 + 8 + 10 + 10 + 8 + 2;

/// The bits of an entry's first byte, above its kind.
enum Tag : std::uint8_t {
  kKindBits = 7,
  kHasSeats = 8,
  kHasPublisher = 16,
  kHasNumber = 32,
  kHasFormat = 64,
  kIsResolved = 128,
};

template <typename T, typename Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

void fields_of(Is<Place> auto& place, auto& field) {
  field(place.term);
  field(place.position);
}

void fields_of(Is<State> auto& state, auto& field) {
  field.fixed(state.origin);
  field(state.phase);
  field.flags(state.is_live);
  field.raw(state.name);
  field(state.next_number);
  field(state.iex_header.protocol);
  field(state.iex_header.channel);
  field(state.iex_header.send_time);
}

void fields_of(Is<Pull> auto& pull, auto& field) {
  field.flags(pull.is_standby, pull.is_attached, pull.is_courting, pull.wants_status);
  field.fixed(pull.round);
  field.fixed(pull.serial);
  fields_of(pull.next, field);
  field(pull.wanted);
  field(pull.granted);
  field(pull.revision);
  field(pull.safe);
  field(pull.held);
  field(pull.window);
  field(pull.via);
}

void fields_of(Is<Status> auto& status, auto& field) {
  field.fixed(status.serial);
  fields_of(status.end, field);
  field(status.granted);
  field(status.upstream);
  fields_of(status.offer.place, field);
  field(status.offer.granted);
  fields_of(status.offer.state, field);
}

/// The span comes first and has a fixed size, since it is known last.
template <Is<Data> T>
void fields_of(T& data, auto& field) {
  auto span = static_cast<std::uint32_t>(data.end - data.first.position);
  field.fixed(span);
  field.flags(data.wants_pull);
  field.fixed(data.round);
  fields_of(data.first, field);
  field(data.follows);
  field(data.granted);
  field(data.revision);
  field.rest(data.entries);
  if constexpr (!std::is_const_v<T>) data.end = data.first.position + span;
}

void fields_of(Is<FormatRequest> auto& request, auto& field) {
  field(request.format);
  field(request.offset);
}

void fields_of(Is<FormatPiece> auto& piece, auto& field) {
  field(piece.format);
  field(piece.size);
  field(piece.offset);
  field.rest(piece.bytes);
}

void fields_of(Is<Carried> auto& carried, auto& field) {
  std::array<std::byte, 5> padding{};
  field.flags(carried.is_reply);
  field(carried.edge);
  field.fixed(carried.hops);
  field.raw(padding);
  field.rest(carried.datagram);
}

template <std::size_t kKind = 0>
std::optional<Message> read_message(std::size_t kind, FieldReader& reader) {
  if constexpr (kKind == std::variant_size_v<Message>) {
    return std::nullopt;
  } else {
    if (kind != kKind) return read_message<kKind + 1>(kind, reader);
    std::variant_alternative_t<kKind, Message> message;
    fields_of(message, reader);
    return reader.is_good() ? std::optional<Message>{message} : std::nullopt;
  }
}

/// What a publisher's number is unless an entry says otherwise.
std::uint64_t expected_number(const Entry& entry, Position before, std::uint64_t its_number) {
  return entry.publisher != 0 ? its_number + (entry.position - before) : 0;
}

unsigned char* as_letters(std::byte* bytes) { return reinterpret_cast<unsigned char*>(bytes); }

}  // namespace

Signer::Signer(std::string_view secret) {
  static_assert(sizeof key_ == crypto_shorthash_KEYBYTES &&
                kSignatureSize == crypto_shorthash_BYTES);
  crypto_generichash(key_.data(), key_.size(),
                     reinterpret_cast<const unsigned char*>(secret.data()), secret.size(), nullptr,
                     0);
}

std::size_t Signer::sign(std::byte* packet, std::size_t size) const {
  crypto_shorthash(as_letters(packet + size), as_letters(packet), size, key_.data());
  return size + kSignatureSize;
}

std::optional<Bytes> Signer::verify(Bytes datagram) const {
  if (datagram.size() < kSignatureSize) return std::nullopt;
  const Bytes packet = datagram.first(datagram.size() - kSignatureSize);
  std::array<std::byte, kSignatureSize> expected{};
  crypto_shorthash(as_letters(expected.data()),
                   reinterpret_cast<const unsigned char*>(packet.data()), packet.size(),
                   key_.data());
  const bool is_right =
      sodium_memcmp(expected.data(), &datagram[packet.size()], kSignatureSize) == 0;
  return is_right ? std::optional{packet} : std::nullopt;
}

std::optional<Packet> parse(Bytes packet) {
  FieldReader reader{packet};
  std::uint16_t magic = 0;
  std::array<std::uint8_t, 6> head{};
  reader.fixed(magic);
  reader.raw(head);
  const auto [version, kind, from, to, via, strand] = head;
  if (magic != kMagic || version != kVersion || from == 0 || to == 0 ||
      std::max({from, to, via}) > plant::kMaxAppliances) {
    return std::nullopt;
  }
  const std::optional<Message> message = read_message(kind - std::size_t{1}, reader);
  return message ? std::optional{Packet{{from, to, via, strand}, *message}} : std::nullopt;
}

std::size_t write(std::byte* to, const Envelope& envelope, const Message& message) {
  FieldWriter writer{to};
  writer.fixed(kMagic);
  for (const std::size_t each :
       std::initializer_list<std::size_t>{kVersion, message.index() + 1, envelope.from, envelope.to,
                                          envelope.via, envelope.strand}) {
    writer.fixed(static_cast<std::uint8_t>(each));
  }
  std::visit([&](const auto& each) { fields_of(each, writer); }, message);
  return writer.end() - to;
}

std::size_t write(std::byte* to, const State& state) {
  FieldWriter writer{to};
  fields_of(state, writer);
  return writer.end() - to;
}

State read_state(Bytes bytes) {
  FieldReader reader{bytes};
  State state;
  fields_of(state, reader);
  return state;
}

EntryWriter::EntryWriter(MutableBytes room, const Envelope& envelope, const Data& data)
    : room_{room},
      size_{write(room.data(), envelope, data)},
      first_{data.first.position},
      latest_{.position = first_ - 1} {}

bool EntryWriter::add(const Entry& entry, Bytes bytes) {
  if (size_ + kMaxEntryHead + bytes.size() > room_.size()) return false;
  const bool has_number = entry.number != expected_number(entry, latest_.position, latest_.number);
  const auto tag = static_cast<std::uint8_t>(
      static_cast<unsigned>(entry.kind) | (entry.wanted_by != latest_.wanted_by ? kHasSeats : 0) |
      (entry.publisher != latest_.publisher ? kHasPublisher : 0) | (has_number ? kHasNumber : 0) |
      (entry.format != latest_.format ? kHasFormat : 0) | (entry.is_resolved ? kIsResolved : 0));
  FieldWriter field{&room_[size_]};
  field.fixed(tag);
  field(entry.position - latest_.position - 1);
  if ((tag & kHasSeats) != 0) field(entry.wanted_by);
  if ((tag & kHasPublisher) != 0) field.fixed(entry.publisher);
  if ((tag & kHasNumber) != 0) field(entry.number);
  if ((tag & kHasFormat) != 0) field(entry.format);
  if (entry.is_resolved) field.raw(entry.resolved_text);
  field(bytes.size());
  field.rest(bytes);
  size_ = field.end() - room_.data();
  latest_ = entry;
  return true;
}

std::size_t EntryWriter::finish(Position end) {
  FieldWriter{&room_[kEnvelopeSize]}.fixed(static_cast<std::uint32_t>(end - first_));
  return size_;
}

bool EntryReader::next() {
  if (rest_.empty()) return false;
  FieldReader field{rest_};
  const Position before = entry_.position;
  std::uint8_t tag = 0;
  std::uint32_t skipped = 0;
  std::uint16_t size = 0;
  field.fixed(tag);
  field(skipped);
  entry_.kind = static_cast<Entry::Kind>(tag & kKindBits);
  entry_.position += std::uint64_t{skipped} + 1;
  if ((tag & kHasSeats) != 0) field(entry_.wanted_by);
  if ((tag & kHasPublisher) != 0) field.fixed(entry_.publisher);
  entry_.number = expected_number(entry_, before, entry_.number);
  if ((tag & kHasNumber) != 0) field(entry_.number);
  if ((tag & kHasFormat) != 0) field(entry_.format);
  entry_.is_resolved = (tag & kIsResolved) != 0;
  entry_.resolved_text = {};
  if (entry_.is_resolved) field.raw(entry_.resolved_text);
  field(size);
  bytes_ = field.take(size);
  if (!field.is_good() || size > kMaxEntrySize || entry_.kind > Entry::Kind::kState ||
      entry_.position >= end_) {
    return false;
  }
  field.rest(rest_);
  return true;
}

}  // namespace penstock::wire::cluster

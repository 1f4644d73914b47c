#include "wire/native/packet.h"

#include <string>

#include <xxhash.h>

#include <algorithm>

namespace penstock::wire::native {
namespace {

constexpr std::uint16_t kMagic = 'P' | 'S' << 8;
constexpr std::uint64_t kMaxNumber = std::uint64_t{1} << 62;
constexpr std::uint64_t kDurable = std::uint64_t{1} << 63;  ///< beside the format of an Open
constexpr std::uint32_t kWantsResend = 1;
constexpr std::uint32_t kSaysStored = 2;
constexpr std::uint64_t kMaxFormat = (std::uint64_t{1} << 48) - 1;

/// A packet's kind is its body's place in the variant, counted from 1.
template <typename T>
constexpr std::size_t kKindOf = Body{T{}}.index() + 1;

/// Reads little-endian fields in turn. Past the end it gives zeros, and remembers that.
class Reader {
 public:
  explicit Reader(Bytes bytes) : rest_{bytes} {}

  template <std::unsigned_integral T>
  T take() {
    is_short_ = is_short_ || rest_.size() < sizeof(T);
    if (is_short_) return 0;
    const T value = load<T>(rest_.data(), std::endian::little);
    rest_ = rest_.subspan(sizeof(T));
    return value;
  }

  [[nodiscard]] Bytes rest() const { return rest_; }
  [[nodiscard]] bool is_short() const { return is_short_; }

 private:
  Bytes rest_;
  bool is_short_ = false;
};

class Writer {
 public:
  explicit Writer(std::byte* to) : next_{to} {}

  template <std::unsigned_integral... T>
  void put(T... values) {
    ((store(next_, values, std::endian::little), next_ += sizeof values), ...);
  }
  void put(Bytes bytes) { next_ = std::copy(bytes.begin(), bytes.end(), next_); }

  void operator()(const Events& events) { put(events.records); }
  void operator()(const Piece& piece) {
    put(static_cast<std::uint64_t>(piece.format), piece.size, piece.offset);
    put(piece.bytes);
  }
  void operator()(const Open& open) {
    put(static_cast<std::uint64_t>(open.format) | (open.is_durable ? kDurable : 0), open.size,
        open.offset, open.channel);
    put(open.bytes);
  }
  void operator()(const Ack& ack) {
    put(ack.offset, ack.window, ack.max_datagram, ack.malformed,
        (ack.wants_resend ? kWantsResend : 0) | (ack.stored != 0 ? kSaysStored : 0));
    if (ack.stored != 0) put(ack.stored);
  }
  void operator()(const Progress& progress) { put(progress.window); }
  void operator()(const Refusal& refusal) { put(bytes_of(refusal.reason)); }
  void operator()(const Request& request) {
    put(request.offset, request.until.offset, request.until.number, request.packets);
  }
  void operator()(const DescriptionRequest& request) {
    put(static_cast<std::uint64_t>(request.format));
  }
  template <typename Empty>
  requires std::is_empty_v<Empty>
  void operator()(Empty /*body*/) {}

  [[nodiscard]] std::byte* next() const { return next_; }

 private:
  std::byte* next_;
};

/// Quicker than walking the records, where each step waits for the size before it. 0 if they
/// differ.
std::uint32_t count_alike(Bytes records) {
  if (records.size() < kRecordHeaderSize) return 0;
  const std::size_t size = Record::at(records.data()).event.size();
  const std::size_t stride = Record::size_for(size);
  std::uint32_t count = 0;
  std::size_t at = 0;
  for (; at + stride <= records.size(); at += stride, ++count) {
    if (std::memcmp(&records[at], records.data(), kRecordHeaderSize) != 0) return 0;
  }
  return size != 0 && at == records.size() ? count : 0;
}

std::optional<Body> read_events(Bytes records) {
  if (const std::uint32_t count = count_alike(records)) return Events{records, count, true};
  Events events{.records = records};
  for (Bytes rest = records; !rest.empty(); ++events.count) {
    if (rest.size() < kRecordHeaderSize) return std::nullopt;
    const std::size_t size = Record::at(rest.data()).event.size();
    if (size == 0 || Record::size_for(size) > rest.size()) return std::nullopt;
    rest = rest.subspan(Record::size_for(size));
  }
  return events.count != 0 ? std::optional<Body>{events} : std::nullopt;
}

template <std::derived_from<Piece> T>
std::optional<Body> read_piece(Reader& reader, std::size_t max_size) {
  T piece;
  auto format = reader.take<std::uint64_t>();
  if constexpr (std::same_as<T, Open>) {
    piece.is_durable = (format & kDurable) != 0;
    format &= ~kDurable;
  }
  piece.format = FormatId{format};
  piece.size = reader.take<std::uint32_t>();
  piece.offset = reader.take<std::uint32_t>();
  if constexpr (std::same_as<T, Open>) piece.channel = reader.take<std::uint64_t>();
  piece.bytes = reader.rest();
  const bool is_sound = format != 0 && format <= kMaxFormat && piece.size <= max_size &&
                        !piece.bytes.empty() && piece.offset + piece.bytes.size() <= piece.size;
  return is_sound ? std::optional<Body>{piece} : std::nullopt;
}

std::optional<Body> read_ack(Reader& reader) {
  Ack ack{.offset = reader.take<std::uint32_t>(),
          .window = reader.take<std::uint16_t>(),
          .max_datagram = reader.take<std::uint16_t>(),
          .malformed = reader.take<std::uint32_t>()};
  const auto flags = reader.take<std::uint32_t>();
  ack.wants_resend = (flags & kWantsResend) != 0;
  if ((flags & kSaysStored) != 0) ack.stored = reader.take<std::uint64_t>();
  const bool is_sound = ack.window != 0 && ack.max_datagram >= kMinDatagram;
  return is_sound ? std::optional<Body>{ack} : std::nullopt;
}

Request read_request(Reader& reader) {
  Request request;
  request.offset = reader.take<std::uint32_t>();
  request.until.offset = reader.take<std::uint32_t>();
  request.until.number = reader.take<std::uint64_t>();
  request.packets = reader.take<std::uint16_t>();
  return request;
}

std::optional<Body> read_body(std::size_t kind, Reader& reader) {
  switch (kind) {
    case kKindOf<Events>: return read_events(reader.rest());
    case kKindOf<Fragment>: return read_piece<Fragment>(reader, kMaxEventSize);
    case kKindOf<End>: return End{};
    case kKindOf<Open>: return read_piece<Open>(reader, kMaxDescriptionSize);
    case kKindOf<Ack>: return read_ack(reader);
    case kKindOf<Refusal>: return Refusal{text_of(reader.rest())};
    case kKindOf<Unknown>: return Unknown{};
    case kKindOf<Heartbeat>: return Heartbeat{};
    case kKindOf<Description>: return read_piece<Description>(reader, kMaxDescriptionSize);
    case kKindOf<Expired>: return Expired{};
    case kKindOf<Request>: return read_request(reader);
    case kKindOf<DescriptionRequest>:
      return DescriptionRequest{FormatId{reader.take<std::uint64_t>()}};
    case kKindOf<Stale>: return Stale{};
    case kKindOf<Probe>: return Probe{};
    case kKindOf<Progress>: return Progress{reader.take<std::uint32_t>()};
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Packet> parse(Bytes datagram) {
  Reader reader{datagram};
  if (reader.take<std::uint16_t>() != kMagic || reader.take<std::uint8_t>() != kVersion) {
    return std::nullopt;
  }
  const auto kind = reader.take<std::uint8_t>();
  const Header header{.port = static_cast<std::uint16_t>(reader.take<std::uint32_t>()),
                      .session = reader.take<std::uint64_t>(),
                      .number = reader.take<std::uint64_t>()};
  const std::optional<Body> body = read_body(kind, reader);
  if (!body || reader.is_short() || datagram.size() > kMaxDatagram || header.session == 0 ||
      header.number == 0 || header.number > kMaxNumber) {
    return std::nullopt;
  }
  return Packet{header, *body};
}

std::size_t write(std::byte* to, const Header& header, const Body& body) {
  Writer writer{to};
  writer.put(kMagic, kVersion, static_cast<std::uint8_t>(body.index() + 1));
  writer.put(std::uint32_t{header.port}, header.session, header.number);
  std::visit(writer, body);
  return static_cast<std::size_t>(writer.next() - to);
}

std::uint64_t channel_hash(std::string_view name) { return XXH3_64bits(name.data(), name.size()); }

FormatId lane_of(std::string_view channel, std::string_view schema) {
  const std::uint64_t hash = channel_hash(std::string{channel}.append(" ").append(schema));
  return FormatId{std::uint64_t{0xFFFF} << 32 | (hash & UINT32_MAX)};
}

}  // namespace penstock::wire::native

#include "client/files/net/multicast.h"

#include <sodium.h>

#include "client/peers/fields.h"

namespace penstock::client::files {
namespace {

/// It passes any Ethernet, and a tunnel over that.
constexpr std::size_t kCastDatagram = 1400;
constexpr int kCastHops = 16;
constexpr std::size_t kMaxSealedSize =
    crypto_secretbox_MACBYTES + sizeof(Holds) + kPieceSize / kBlocks;

struct CastHeader {
  std::uint64_t format = 0x6361'7374'7301;  ///< its low byte is the version
  PeerId sender = 0;
  std::uint64_t serial = 0;
  std::uint32_t size = 0;  ///< of the sealed block
  std::uint32_t offset = 0;
};

/// A key serves one sender, and a serial number one block.
auto nonce_of(std::uint64_t serial) {
  return std::bit_cast<std::array<unsigned char, crypto_secretbox_NONCEBYTES>>(
      std::array<std::uint64_t, 3>{serial});
}

Bytes at_most(Bytes bytes, std::size_t size) { return bytes.first(std::min(bytes.size(), size)); }

}  // namespace

Result<std::unique_ptr<CastSender>> CastSender::open(const Offer& offer, UploadCap& cap) {
  TRY_ASSIGN(DatagramSocket socket, DatagramSocket::open({offer.sender.endpoint().address}));
  socket.set(IPPROTO_IP, IP_MULTICAST_IF, static_cast<int>(htonl(offer.sender.address)));
  socket.set(IPPROTO_IP, IP_MULTICAST_TTL, kCastHops);
  mark_as_bulk(socket);
  return std::unique_ptr<CastSender>{new CastSender{std::move(socket), offer, cap}};
}

CastKey CastSender::random_key() {
  CastKey key;
  crypto_secretbox_keygen(key.data());
  return key;
}

void CastSender::send(const Cast& cast) {
  sealed_.assign(crypto_secretbox_MACBYTES, {});
  FieldWriter plain{sealed_};
  plain(cast.block);
  plain.rest(cast.body);
  auto* const start = reinterpret_cast<unsigned char*>(sealed_.data());
  crypto_secretbox_easy(start, start + crypto_secretbox_MACBYTES,
                        sealed_.size() - crypto_secretbox_MACBYTES, nonce_of(cast.serial).data(),
                        offer_.key.data());

  datagrams_.clear();
  FieldWriter field{datagrams_};
  CastHeader header{.sender = offer_.sender.id,
                    .serial = cast.serial,
                    .size = static_cast<std::uint32_t>(sealed_.size())};
  for (; header.offset < header.size; header.offset += kCastDatagram - sizeof header) {
    field(header);
    field.rest(at_most(Bytes{sealed_}.subspan(header.offset), kCastDatagram - sizeof header));
  }
  std::vector<Bytes> each;
  for (Bytes left = datagrams_; !left.empty(); left = left.subspan(each.back().size()))
    each.push_back(at_most(left, kCastDatagram));
  socket_.send(each, offer_.group);
  cap_.spend(datagrams_.size());
  bytes_sent_ += datagrams_.size();
}

void CastListener::receive(const std::function<void(PeerId, const Cast&)>& take) {
  // A busy group must not keep the process from its peers.
  constexpr int kMostBursts = 64;
  for (int bursts = 0; bursts < kMostBursts; ++bursts) {
    const std::size_t count = burst_.receive(socket_);
    for (std::size_t i = 0; i < count; ++i) {
      if (const std::optional<Cast> cast = add(burst_.datagram(i))) take(sender_, *cast);
    }
    if (!burst_.is_full()) break;
  }
}

std::optional<Cast> CastListener::add(Bytes datagram) {
  FieldReader field{datagram};
  CastHeader header;
  field(header);
  if (!field.is_good || header.format != CastHeader{}.format || header.sender != sender_ ||
      header.size > kMaxSealedSize) {
    return std::nullopt;
  }
  if (header.offset == 0) {
    serial_ = header.serial;
    sealed_.clear();
  }
  if (header.serial != serial_ || header.offset != sealed_.size() || header.offset >= header.size)
    return std::nullopt;
  sealed_.insert(sealed_.end(), field.left.begin(), field.left.end());
  auto* const start = reinterpret_cast<unsigned char*>(sealed_.data());
  if (sealed_.size() != header.size ||
      crypto_secretbox_open_easy(start, start, sealed_.size(), nonce_of(serial_).data(),
                                 key_.data()) != 0) {
    return std::nullopt;
  }
  FieldReader plain{Bytes{sealed_}.first(sealed_.size() - crypto_secretbox_MACBYTES)};
  Cast cast{serial_};
  plain(cast.block);
  plain.rest(cast.body);
  return cast;
}

}  // namespace penstock::client::files

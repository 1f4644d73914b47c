#include "wire/capture/pcapng_writer.h"

#include <netinet/ip.h>

#include <array>

namespace penstock::wire::capture::pcapng {
namespace {

constexpr std::uint16_t kRawIp = 101;
constexpr std::uint16_t kNameOption = 2;
constexpr std::uint16_t kApplicationOption = 4;
constexpr std::uint16_t kDropsOption = 5;
constexpr std::size_t kDropsAt = 24;  // in its block
constexpr std::size_t kIpHeader = 20;
constexpr std::size_t kUdpHeader = 8;

/// Adds a block to a file, in this machine's byte order.
class BlockWriter {
 public:
  BlockWriter(std::string& file, BlockType type) : file_{file}, start_{file.size()} {
    put(type);
    put(std::uint32_t{0});
  }

  template <typename... Numbers>
  void put(Numbers... numbers) {
    (put_bytes(bytes_in(numbers)), ...);
  }
  void put_bytes(Bytes bytes) { file_.append(text_of(bytes)); }
  void put_time(Duration time) {
    const std::uint64_t ticks = time.count();
    put(static_cast<std::uint32_t>(ticks >> 32), static_cast<std::uint32_t>(ticks));
  }
  void put_option(std::uint16_t code, Bytes value) {
    put(code, static_cast<std::uint16_t>(value.size()));
    put_bytes(value);
    pad();
  }
  void end_options() { put_option(0, {}); }

  void finish() {
    pad();
    const auto size = static_cast<std::uint32_t>(file_.size() - start_ + sizeof(std::uint32_t));
    put(size);
    std::memcpy(&file_[start_ + sizeof(BlockType)], &size, sizeof size);
  }

 private:
  void pad() { file_.append((start_ - file_.size()) % 4, '\0'); }

  std::string& file_;
  std::size_t start_;
};

/// With no UDP checksum.
std::array<std::byte, kIpHeader + kUdpHeader> headers_for(const Envelope& envelope,
                                                          std::size_t payload) {
  std::array<std::byte, kIpHeader + kUdpHeader> headers{std::byte{0x45}};
  store_big(&headers[2], static_cast<std::uint16_t>(headers.size() + payload));
  headers[8] = std::byte{IPDEFTTL};
  headers[9] = std::byte{IPPROTO_UDP};
  store_big(&headers[12], envelope.source.address.value);
  store_big(&headers[16], envelope.destination.address.value);
  std::uint32_t sum = 0;
  for (std::size_t at = 0; at < kIpHeader; at += 2) sum += load_big<std::uint16_t>(&headers[at]);
  while (sum > UINT16_MAX) sum = (sum & UINT16_MAX) + (sum >> 16);
  store_big(&headers[10], static_cast<std::uint16_t>(~sum));
  store_big(&headers[kIpHeader], envelope.source.port);
  store_big(&headers[kIpHeader + 2], envelope.destination.port);
  store_big(&headers[kIpHeader + 4], static_cast<std::uint16_t>(kUdpHeader + payload));
  return headers;
}

}  // namespace

void append_start(std::string& file, std::string_view interface) {
  constexpr std::uint16_t kMajorVersion = 1;
  constexpr std::int64_t kUnknownLength = -1;
  BlockWriter section{file, BlockType::kSection};
  section.put(kByteOrderMagic, kMajorVersion, std::uint16_t{0}, kUnknownLength);
  section.put_option(kApplicationOption, bytes_of("Penstock " PENSTOCK_VERSION));
  section.end_options();
  section.finish();

  constexpr std::uint32_t kNoSnapLength = 0;
  constexpr std::array kNanoseconds{std::byte{9}};
  BlockWriter description{file, BlockType::kInterface};
  description.put(kRawIp, std::uint16_t{0}, kNoSnapLength);
  description.put_option(kNameOption, bytes_of(interface));
  description.put_option(kResolutionOption, kNanoseconds);
  description.end_options();
  description.finish();
}

void append_datagram(std::string& file, const Envelope& envelope, Bytes payload) {
  const auto headers = headers_for(envelope, payload.size());
  const auto size = static_cast<std::uint32_t>(headers.size() + payload.size());
  BlockWriter packet{file, BlockType::kEnhancedPacket};
  packet.put(std::uint32_t{0});
  packet.put_time(envelope.time);
  packet.put(size, size);
  packet.put_bytes(headers);
  packet.put_bytes(payload);
  packet.finish();
}

void append_missed(std::string& file, Duration time, std::uint64_t total) {
  BlockWriter statistics{file, BlockType::kStatistics};
  statistics.put(std::uint32_t{0});
  statistics.put_time(time);
  statistics.put_option(kDropsOption, bytes_in(total));
  statistics.end_options();
  statistics.finish();
}

std::size_t Progress::advance(Bytes blocks, std::uint64_t most) {
  std::size_t at = 0;
  while (packets < most && blocks.size() - at >= kBlockOverhead) {
    const BlockType type{load<std::uint32_t>(&blocks[at], std::endian::native)};
    const std::size_t size = load<std::uint32_t>(&blocks[at + 4], std::endian::native);
    if (size < kBlockOverhead || size > blocks.size() - at) break;
    if (type == BlockType::kEnhancedPacket) ++packets;
    if (type == BlockType::kStatistics && size >= kDropsAt + sizeof missed) {
      missed = load<std::uint64_t>(&blocks[at + kDropsAt], std::endian::native);
    }
    at += size;
  }
  return at;
}

}  // namespace penstock::wire::capture::pcapng

#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "wire/capture/feed_file.h"

/// Builds files byte by byte, and reads them back through `FeedFile`.
namespace penstock::wire::capture {

using Blob = std::string;
using Blobs = std::vector<Blob>;

inline constexpr std::endian kBig = std::endian::big;
inline constexpr std::endian kLittle = std::endian::little;
inline constexpr Endpoint kLineA{Ipv4{0xE9360C6F}, 26477};
inline constexpr Endpoint kLineB{Ipv4{0xE931C46F}, 26477};
inline constexpr std::size_t kEventSize = 12;

Blob number(std::uint64_t value, std::size_t size, std::endian order = kBig);

/// Distinct events of the one type that `read` knows.
Blobs events(std::uint64_t first, std::uint64_t last);
Blob length_prefixed(const Blobs& events);

/// A MoldUDP64 packet that carries `events(first, last)`.
Blob mold(std::uint64_t first, std::uint64_t last, const Blob& session = "SESSION001");
Blob ip(const Blob& payload, Endpoint to = kLineA);
Blob ethernet(const Blob& ip_packet, const Blob& tags = {});

/// Ethernet frames that carry events 1 to `10 * count`.
Blobs frames(std::size_t count);

/// Frame i is stamped one second and i ticks after the epoch.
Blob pcap(const Blobs& frames, std::endian order = kLittle, std::uint32_t magic = 0xA1B2C3D4);

/// Writes pcapng blocks in one byte order.
struct Pcapng {
  std::endian order = kLittle;

  [[nodiscard]] Blob block(std::uint32_t type, Blob body) const;
  [[nodiscard]] Blob section() const;
  [[nodiscard]] Blob option(std::uint16_t code, const Blob& value) const;
  [[nodiscard]] Blob interface(std::uint16_t link, std::uint32_t snap_length = 0,
                               const Blob& options = {}) const;
  [[nodiscard]] Blob enhanced(std::uint32_t interface, std::uint64_t ticks,
                              const Blob& frame) const;
  [[nodiscard]] Blob file(const Blobs& frames) const;
};

Blob gzip(const Blob& content);
Blob xz(const Blob& content);
Blob zstd(const Blob& content);

/// All that a file gave.
struct Outcome {
  Blobs events;
  std::vector<Sequence> firsts;
  std::vector<unsigned> lines;
  std::vector<Duration> times;
  std::string warnings;
  std::string error;
};

Outcome read_path(const std::string& path, std::vector<Endpoint> destinations = {});
Outcome read(const Blob& content, std::vector<Endpoint> destinations = {});

}  // namespace penstock::wire::capture

#include "tests/wire/capture/recordings.h"

#define ZLIB_CONST
#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <stdexcept>

namespace penstock::wire::capture {
namespace {

Blob padded(Blob blob) {
  blob.resize((blob.size() + 3) / 4 * 4);
  return blob;
}

Blob room_to_compress(const Blob& content) { return Blob(2 * content.size() + 1024, '\0'); }

const std::uint8_t* octets(const Blob& blob) {
  return reinterpret_cast<const std::uint8_t*>(blob.data());
}
std::uint8_t* octets(Blob& blob) { return reinterpret_cast<std::uint8_t*>(blob.data()); }

std::size_t size_of(Bytes start) { return start.front() == std::byte{'A'} ? kEventSize : 0; }

}  // namespace

Blob number(std::uint64_t value, std::size_t size, std::endian order) {
  Blob blob;
  for (; blob.size() < size; value >>= 8) blob += static_cast<char>(value);
  if (order == kBig) std::ranges::reverse(blob);
  return blob;
}

Blobs events(std::uint64_t first, std::uint64_t last) {
  Blobs blobs;
  for (auto each = first; each <= last; ++each) blobs.push_back("A" + number(each, kEventSize - 1));
  return blobs;
}

Blob length_prefixed(const Blobs& events) {
  Blob blob;
  for (const Blob& event : events) blob += number(event.size(), 2) + event;
  return blob;
}

Blob mold(std::uint64_t first, std::uint64_t last, const Blob& session) {
  return session + number(first, 8) + number(last + 1 - first, 2) +
         length_prefixed(events(first, last));
}

Blob ip(const Blob& payload, Endpoint to) {
  return number(0x4500, 2) + number(28 + payload.size(), 2) + number(0x4000, 4) +
         number(0x08110000, 4) + number(0xC0000201, 4) + number(to.address.value, 4) +
         number(1234, 2) + number(to.port, 2) + number(8 + payload.size(), 2) + number(0, 2) +
         payload;
}

Blob ethernet(const Blob& ip_packet, const Blob& tags) {
  return Blob(12, '\2') + tags + number(0x0800, 2) + ip_packet;
}

Blobs frames(std::size_t count) {
  Blobs blobs;
  for (std::size_t i = 0; i < count; ++i) {
    blobs.push_back(ethernet(ip(mold(10 * i + 1, 10 * i + 10))));
  }
  return blobs;
}

Blob pcap(const Blobs& frames, std::endian order, std::uint32_t magic) {
  Blob blob = number(magic, 4, order) + number(2, 2, order) + number(4, 2, order) + number(0, 8) +
              number(65535, 4, order) + number(1, 4, order);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    for (const std::size_t word : {std::size_t{1}, i, frames[i].size(), frames[i].size()}) {
      blob += number(word, 4, order);
    }
    blob += frames[i];
  }
  return blob;
}

Blob Pcapng::block(std::uint32_t type, Blob body) const {
  body = padded(std::move(body));
  const Blob length = number(body.size() + 12, 4, order);
  return number(type, 4, order) + length + body + length;
}

Blob Pcapng::section() const {
  return block(0x0A0D0D0A,
               number(0x1A2B3C4D, 4, order) + number(1, 2, order) + number(0, 2) + Blob(8, '\xFF'));
}

Blob Pcapng::option(std::uint16_t code, const Blob& value) const {
  return number(code, 2, order) + number(value.size(), 2, order) + padded(value);
}

Blob Pcapng::interface(std::uint16_t link, std::uint32_t snap_length, const Blob& options) const {
  return block(1, number(link, 2, order) + number(0, 2) + number(snap_length, 4, order) + options);
}

Blob Pcapng::enhanced(std::uint32_t interface, std::uint64_t ticks, const Blob& frame) const {
  const Blob size = number(frame.size(), 4, order);
  return block(6, number(interface, 4, order) + number(ticks >> 32, 4, order) +
                      number(ticks, 4, order) + size + size + frame);
}

Blob Pcapng::file(const Blobs& frames) const {
  Blob blob = section() + interface(1, 0, option(9, "\6"));
  for (const Blob& frame : frames) blob += enhanced(0, blob.size(), frame);
  return blob;
}

Blob gzip(const Blob& content) {
  Blob packed = room_to_compress(content);
  z_stream stream{.next_in = octets(content),
                  .avail_in = static_cast<uInt>(content.size()),
                  .next_out = octets(packed),
                  .avail_out = static_cast<uInt>(packed.size())};
  deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

Blob xz(const Blob& content) {
  Blob packed = room_to_compress(content);
  std::size_t size = 0;
  if (lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, nullptr, octets(content), content.size(),
                              octets(packed), &size, packed.size()) != LZMA_OK) {
    throw std::runtime_error{"cannot compress with xz"};
  }
  return packed.substr(0, size);
}

Blob zstd(const Blob& content) {
  Blob packed = room_to_compress(content);
  packed.resize(ZSTD_compress(packed.data(), packed.size(), content.data(), content.size(), 1));
  return packed;
}

Outcome read_path(const std::string& path, std::vector<Endpoint> destinations) {
  auto file = FeedFile::open(path, {.size_of = size_of, .destinations = std::move(destinations)});
  if (!file) return {.error = file.error().message};
  Outcome outcome;
  while (const std::optional<Arrival> arrival = file->next()) {
    for (const Bytes event : arrival->packet.events) outcome.events.emplace_back(text_of(event));
    outcome.firsts.push_back(arrival->packet.first);
    outcome.lines.push_back(arrival->line);
    outcome.times.push_back(arrival->time);
  }
  for (const std::string& warning : file->warnings()) outcome.warnings += warning + "\n";
  if (const Result<> verdict = file->verdict(); !verdict) outcome.error = verdict.error().message;
  return outcome;
}

Outcome read(const Blob& content, std::vector<Endpoint> destinations) {
  const FileDescriptor file{memfd_create("recording", MFD_CLOEXEC)};
  if (write(file.get(), content.data(), content.size()) != std::ssize(content)) {
    throw std::runtime_error{errno_text()};
  }
  return read_path(fmt::format("/proc/self/fd/{}", file.get()), std::move(destinations));
}

}  // namespace penstock::wire::capture

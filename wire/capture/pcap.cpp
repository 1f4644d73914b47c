#include "wire/capture/frame.h"

namespace penstock::wire::capture {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t kMicrosecondMagic = 0xA1B2C3D4;
constexpr std::uint32_t kNanosecondMagic = 0xA1B23C4D;
constexpr std::size_t kFileHeaderSize = 24;
constexpr std::size_t kRecordHeaderSize = 16;

class PcapReader final : public FrameReader {
 public:
  PcapReader(Input& input, std::endian order, Duration tick)
      : input_{input}, order_{order}, tick_{tick} {}

  std::optional<Frame> next() override {
    if (!link_type_ && !read_file_header()) return std::nullopt;
    Bytes record = input_.peek(kRecordHeaderSize);
    if (record.size() < kRecordHeaderSize) return std::nullopt;
    const std::size_t size = word(record, 8);
    if (size > kMaxFrame) {
      input_.reject(fmt::format("a packet of {} bytes is over the limit of {}", size, kMaxFrame));
      return std::nullopt;
    }
    record = input_.peek(kRecordHeaderSize + size);
    if (record.size() < kRecordHeaderSize + size) return std::nullopt;
    input_.skip(kRecordHeaderSize + size);
    return Frame{.bytes = record.subspan(kRecordHeaderSize, size),
                 .wire_size = word(record, 12),
                 .link_type = *link_type_,
                 .time = word(record, 0) * 1s + word(record, 4) * tick_};
  }

 private:
  bool read_file_header() {
    const Bytes header = input_.peek(kFileHeaderSize);
    if (header.size() < kFileHeaderSize) return false;
    // The upper half says whether frames end in a checksum, which the UDP length makes moot.
    link_type_ = static_cast<std::uint16_t>(word(header, 20));
    input_.skip(kFileHeaderSize);
    return true;
  }

  [[nodiscard]] std::uint32_t word(Bytes bytes, std::size_t at) const {
    return load<std::uint32_t>(&bytes[at], order_);
  }

  Input& input_;
  std::endian order_;
  Duration tick_;
  std::optional<std::uint16_t> link_type_;
};

}  // namespace

std::unique_ptr<FrameReader> open_pcap(Input& input) {
  const Bytes start = input.peek(sizeof(std::uint32_t));
  if (start.size() < sizeof(std::uint32_t)) return nullptr;
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    const auto magic = load<std::uint32_t>(start.data(), order);
    if (magic == kMicrosecondMagic) return std::make_unique<PcapReader>(input, order, 1us);
    if (magic == kNanosecondMagic) return std::make_unique<PcapReader>(input, order, 1ns);
  }
  return nullptr;
}

}  // namespace penstock::wire::capture

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/bytes.h"
#include "base/clock.h"
#include "wire/capture/input.h"

namespace penstock::wire::capture {

inline constexpr std::size_t kMaxFrame = std::size_t{1} << 20;

/// A packet as it was captured.
struct Frame {
  Bytes bytes;
  std::size_t wire_size = 0;  ///< more than `bytes` holds if the snap length cut it
  std::uint16_t link_type = 0;
  Duration time{};  ///< since the Unix epoch
};

/// Reads the frames of one capture format from an `Input`, which must outlive it.
class FrameReader {
 public:
  virtual ~FrameReader() = default;

  /// The next frame, valid until the next call. After the last, the input tells how it ended.
  virtual std::optional<Frame> next() = 0;
};

/// Each returns no reader, and consumes nothing, if the input is not in its format.
std::unique_ptr<FrameReader> open_pcap(Input& input);
std::unique_ptr<FrameReader> open_pcapng(Input& input);

}  // namespace penstock::wire::capture

#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "base/bytes.h"
#include "wire/capture/input.h"

namespace penstock::wire::capture {

/// The size that the schema gives to an event that begins with `start`, or 0 if its type is
/// unknown. `start` is never empty, but may end before the event does, or after it.
using EventSize = std::function<std::size_t(Bytes start)>;

/// Reads a file of events that each follow a two-byte big-endian length. Where a tool wrote 0 for
/// the length, the event's type supplies it. The `Input` must outlive the reader.
class EventReader {
 public:
  EventReader(Input& input, EventSize size_of) : input_{input}, size_of_{std::move(size_of)} {}

  /// Such a file has no magic number, so this judges by its first records. Consumes nothing.
  [[nodiscard]] bool recognises_input();

  /// Lists the next events in `room`; they are valid until the next call. Waits for a pipe only
  /// if it has none. After the last, the input tells how it ended.
  std::span<const Bytes> next(std::span<Bytes> room);

 private:
  /// The size of the event in the record that `bytes` starts with.
  [[nodiscard]] std::size_t event_size(Bytes bytes) const;
  std::size_t take_buffered(std::span<Bytes> room);

  Input& input_;
  EventSize size_of_;
  bool lengths_are_zero_ = false;
};

}  // namespace penstock::wire::capture

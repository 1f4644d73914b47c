#pragma once

#include <atomic>
#include <vector>

#include "base/clock.h"
#include "journal/disk/block.h"
#include "wire/native/packet.h"

namespace penstock::journal {
class Formats;
}

namespace penstock::dataplane {

/// A worker's request for some of a stream's events that have left its memory.
struct Errand {
  /// Says whose the rest is: the journal's reader's while it is `kAsked`, and else the worker's.
  enum class State : std::uint8_t { kFree, kAsked, kDone };
  /// Several replies' worth, so that most requests find their events fetched already.
  static constexpr std::size_t kMaxEvents = 8192;
  static constexpr std::size_t kMaxBytes = 1 << 20;

  std::atomic<State> state{State::kFree};
  std::uint64_t session = 0;
  journal::Position began = journal::kNoPosition;
  std::uint64_t first = 0;

  /// The first that the journal has, if that is later.
  std::uint64_t found = 0;
  /// With a gap notice for each that it cannot give.
  std::vector<wire::native::Record> records;
  std::vector<std::byte> bytes;
  Instant patience_ends = kNever;

  /// For the reader. Returns false if it had nothing to do.
  bool run(journal::Formats& formats, Instant now);
};

/// One shard's.
using Errands = std::array<Errand, 8>;

}  // namespace penstock::dataplane

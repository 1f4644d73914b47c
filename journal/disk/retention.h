#pragma once

#include "journal/disk/block.h"
#include "journal/disk/files.h"
#include "plant/journaling.h"

namespace penstock::journal {

/// Small enough that removing one takes little of the journal.
std::uint64_t segment_size_for(const plant::Journaling& settings);

struct Holdings {
  std::uint64_t bytes = 0;
  std::uint64_t segments = 0;  ///< of events
  Position first = kNoPosition;
  bool awaits_checkpoint = false;  ///< the oldest events are past the age, and in none
};

/// Removes the oldest files until the rest are within the age, and leave an eighth of the size
/// to grow into. Says what is left. The newest of each kind stays, and age takes no event beyond
/// `checkpointed`, as its last value would not outlast a restart.
Holdings trim(const Path& folder, const plant::Journaling& settings, WallTime now,
              Position checkpointed = kNoEnd);

}  // namespace penstock::journal

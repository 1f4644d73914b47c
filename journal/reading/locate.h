#pragma once

#include "journal/reading/cursor.h"
#include "plant/journaling.h"

namespace penstock::journal {

/// Where a replay from `start` begins. Refuses what has left the journal, and a number that the
/// channel has not reached. `kNoPosition` stands for all of an empty journal.
Result<Position> locate(Formats& formats, const plant::Start& start, WallTime now);

/// Of the event itself, or of the gap that it fell in.
Result<Position> position_of(Formats& formats, const plant::start::Number& event);

}  // namespace penstock::journal

#pragma once

#include "ctl/daemon/past/journals.h"
#include "plant/coding/json.h"

namespace penstock::ctl {

/// How far a journal reaches. If it `verifies`, it also reads all of it, and lists its gaps.
plant::Json survey_journal(const Journals::Journal& found, bool verifies);

}  // namespace penstock::ctl

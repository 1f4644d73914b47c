#pragma once

#include <filesystem>

#include "base/result.h"
#include "ctl/daemon/inventory/site.h"
#include "plant/state_folder.h"

namespace penstock::ctl {

/// Makes a backup the folder's registry, if it loads whole. The registry that was there is kept
/// beside it. Takes the folder's lock. A process of root's becomes its owner's for good.
Result<> restore_backup(const std::filesystem::path& backup, const plant::StateFolder& folder,
                        const Site& site);

}  // namespace penstock::ctl

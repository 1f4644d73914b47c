#pragma once

#include <span>
#include <vector>

#include "client/files/disk/folder.h"
#include "client/peers/card.h"

/// The senders whose files have had a name or been passed over for it, ending with that of the file
/// which has it now. An extended attribute keeps them, so that a receiver which restarts does not
/// go back to an earlier one. Where there is no such attribute, the list is empty.
namespace penstock::client::files {

/// Keeps the latest 64.
void save_lineage(const Folder& folder, const std::string& name, std::span<const PeerId> senders);
std::vector<PeerId> load_lineage(const Folder& folder, const std::string& name);

}  // namespace penstock::client::files

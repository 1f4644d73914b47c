#pragma once

#include "client/files/disk/folder.h"
#include "client/files/offer.h"

namespace penstock::client::files {

/// What a receiver that restarts needs to go on with a file whose sender has left.
struct Memo {
  /// The channel and filter that brought the offer. A receiver with others leaves the file alone.
  std::string subscription;
  Offer offer;
  std::vector<Card> peers;
  std::vector<PeerId> lineage;  ///< as it will be once the file has come
};

/// Without it only the sender can resume the file, so a failure is no error.
void save_memo(const Folder& folder, Memo memo);
void remove_memo(const Folder& folder, std::string_view name);
/// Those that are whole, and of this version.
std::vector<Memo> load_memos(const Folder& folder);

}  // namespace penstock::client::files

#include "client/files/disk/lineage.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include <algorithm>

namespace penstock::client::files {
namespace {

/// It ends in the version.
constexpr const char* kLineageAttribute = "user.penstock.senders.1";
constexpr std::size_t kLongestLineage = 64;

}  // namespace

void save_lineage(const Folder& folder, const std::string& name, std::span<const PeerId> senders) {
  senders = senders.last(std::min(senders.size(), kLongestLineage));
  if (const FileDescriptor file = folder.open_file(name, O_RDONLY))
    fsetxattr(file.get(), kLineageAttribute, senders.data(), senders.size_bytes(), 0);
}

std::vector<PeerId> load_lineage(const Folder& folder, const std::string& name) {
  const FileDescriptor file = folder.open_file(name, O_RDONLY);
  if (!file) return {};
  std::vector<PeerId> senders(kLongestLineage);
  const ssize_t size =
      fgetxattr(file.get(), kLineageAttribute, senders.data(), std::span{senders}.size_bytes());
  senders.resize(std::max<ssize_t>(size, 0) / sizeof(PeerId));
  return senders;
}

}  // namespace penstock::client::files

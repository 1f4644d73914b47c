#include "client/files/disk/memo.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tuple>

#include "client/peers/fields.h"

namespace penstock::client::files {
namespace {

constexpr std::uint32_t kMemoVersion = 1;
constexpr std::string_view kMemoSuffix = ".peers";
constexpr std::size_t kMaxMemoSize = 1 << 20;

void memo_fields(Memo& memo, auto& field) {
  field(memo.subscription);
  field(memo.offer.name);
  field(memo.offer.attributes);
  field(memo.offer.content.size);
  field(memo.offer.content.piece_size);
  field(memo.offer.content.digest);
  field(memo.offer.sender);
  field.count(memo.peers, kMaxMemoSize / sizeof(Card));
  for (Card& card : memo.peers) field(card);
  field.count(memo.lineage, kMaxMemoSize / sizeof(PeerId));
  for (PeerId& sender : memo.lineage) field(sender);
}

}  // namespace

void save_memo(const Folder& folder, Memo memo) {
  std::vector<std::byte> bytes;
  FieldWriter field{bytes};
  field(kMemoVersion);
  memo_fields(memo, field);
  // The passes in it are for its owner alone.
  const std::string name = Folder::hidden_name(memo.offer.name, kMemoSuffix);
  folder.remove(name);
  if (const FileDescriptor file = folder.open_file(name, O_WRONLY | O_CREAT | O_EXCL, 0600))
    std::ignore = ::write(file.get(), bytes.data(), bytes.size());
}

void remove_memo(const Folder& folder, std::string_view name) {
  folder.remove(Folder::hidden_name(name, kMemoSuffix));
}

std::vector<Memo> load_memos(const Folder& folder) {
  std::vector<Memo> memos;
  std::vector<std::byte> bytes(kMaxMemoSize);
  for (const std::string& name : folder.hidden_names(kMemoSuffix)) {
    const FileDescriptor file = folder.open_file(name, O_RDONLY);
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0 || status.st_uid != geteuid()) continue;
    const ssize_t size = read(file.get(), bytes.data(), bytes.size());
    FieldReader field{Bytes{bytes}.first(std::max<ssize_t>(size, 0))};
    std::uint32_t version = 0;
    Memo memo;
    field(version);
    memo_fields(memo, field);
    if (version == kMemoVersion && field.is_good && check(memo.offer))
      memos.push_back(std::move(memo));
  }
  return memos;
}

}  // namespace penstock::client::files

#include "journal/disk/sync_mark.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "journal/disk/sealed.h"

namespace penstock::journal {

std::optional<SyncMark::Note> SyncMark::read() const {
  const std::string file = read_start_of(path_, Sealer::kSealSize + sizeof(Note)).value_or("");
  Bytes rest = bytes_of(file);
  std::optional<Unsealer> record = Unsealer::open(rest);
  Note note;
  if (!record || !record->get(note.synced)) return std::nullopt;
  std::ignore = record->get(note.is_exposed);
  return note;
}

void SyncMark::write(Note note) {
  if (!file_)
    file_ = FileDescriptor{open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  Sealer record;
  record.put(note.synced, note.is_exposed);
  record.seal();
  std::ignore = pwrite(file_.get(), record.bytes().data(), record.bytes().size(), 0);
}

}  // namespace penstock::journal

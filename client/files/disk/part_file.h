#pragma once

#include <optional>

#include "client/files/disk/folder.h"
#include "client/files/disk/shelf.h"
#include "client/files/manifest.h"
#include "client/setback.h"

namespace penstock::client::files {

/// A file that is on its way, under a hidden name. Nothing records which pieces it has: they are
/// known by their digests, so a crash at any point leaves nothing to mistrust.
class PartFile {
 public:
  /// Reserves its room on the disk. The folder and the manifest must outlast it. Gives nothing
  /// while another receiver is fetching that name into the folder.
  static Outcome<std::optional<PartFile>> open(const Folder& folder, std::string name,
                                               const Manifest& manifest);

  /// Whether `recover` has anywhere to look.
  [[nodiscard]] bool has_past() const { return was_there_ || older_; }
  /// True if an earlier try left the piece, or an older file of the name has it in the same place.
  Result<bool> recover(PieceIndex index);
  Result<> write(PieceIndex index, Bytes bytes);
  /// Gives it its name, in place of any file that has that, once it is on the disk.
  Outcome<> commit();

  [[nodiscard]] const FileDescriptor& descriptor() const { return file_; }

 private:
  PartFile(const Folder& folder, std::string name, const Manifest& manifest)
      : folder_{&folder}, name_{std::move(name)}, manifest_{&manifest} {}

  Outcome<bool> claim();
  Result<> reserve();
  [[nodiscard]] bool has_piece(const FileDescriptor& file, PieceIndex index,
                               std::vector<std::byte>& bytes) const;
  [[nodiscard]] bool is_sound() const;
  [[nodiscard]] bool is_at(int folder, const std::string& name) const;
  [[nodiscard]] std::string hidden_name() const { return Folder::hidden_name(name_, ".part"); }
  [[nodiscard]] Failure cannot(std::string_view verb) const;

  const Folder* folder_;
  std::string name_;
  const Manifest* manifest_;
  FileDescriptor file_;
  FileDescriptor older_;
  bool was_there_ = false;
  FileStamp stamp_;  ///< as this object left it
  bool has_been_changed_by_another_ = false;
};

}  // namespace penstock::client::files

#pragma once

#include <map>

#include "journal/disk/files.h"
#include "schemas/schema.h"

namespace penstock::journal {

/// The layouts that a journal's events were published in, each read from its file when it is first
/// needed. Used by one thread.
class Formats {
 public:
  /// The schema must outlive it.
  Formats(Path folder, const schemas::Schema& schema)
      : folder_{std::move(folder)}, schema_{schema} {}

  /// Before the first event of the format is written.
  static Result<> store(const Path& folder, const ndr::Format& format);
  /// The latest to be stored, the oldest of them first.
  static std::vector<ndr::FormatPtr> latest(const Path& folder, std::size_t most);

  [[nodiscard]] const Path& folder() const { return folder_; }
  [[nodiscard]] const schemas::Schema& schema() const { return schema_; }

  /// Null if its file is missing or damaged, or if it has read as many as a channel may have.
  const schemas::Binding* binding_of(FormatId format);
  /// Those that it has read so far, in that order, without the schema's own.
  [[nodiscard]] const std::vector<schemas::BindingPtr>& senders() const { return senders_; }

 private:
  Path folder_;
  const schemas::Schema& schema_;
  std::vector<schemas::BindingPtr> senders_;
  std::map<FormatId, const schemas::Binding*> known_;
};

}  // namespace penstock::journal

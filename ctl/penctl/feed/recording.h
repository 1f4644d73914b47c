#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ctl/penctl/feed/consumer.h"
#include "ctl/penctl/feed/json_file.h"
#include "ctl/usage.h"
#include "schemas/schema.h"
#include "wire/capture/feed_file.h"

namespace penstock::penctl {

/// The file that `scan` or `replay` reads, as the command line describes it.
class Recording {
 public:
  void add_flags(std::vector<ctl::Flag>& flags);

  /// Comes before all that follows. The schema must outlive the recording. With no framing here or
  /// among the flags, a capture shows its own.
  Result<> open(const schemas::Schema& schema, std::optional<plant::Framing> framing);

  /// Null for JSON Lines.
  [[nodiscard]] const wire::capture::FeedFile* feed() const { return feed_ ? &*feed_ : nullptr; }
  [[nodiscard]] wire::Sequencer::Settings sequencing() const;

  /// Whether writing to `other` would overwrite the recording, under whatever name.
  [[nodiscard]] bool is_same_file(const std::string& other) const;

  /// Feeds the file to the consumer until either is done, and flushes then and whenever a pipe
  /// falls quiet. Fails if the consumer did.
  Result<> play(Consumer& consumer, bool show_progress);

  /// Prints the warnings about what was read, and returns the file's verdict.
  [[nodiscard]] Result<> conclude() const;

 private:
  std::string path_;
  std::vector<Endpoint> destinations_;
  std::optional<plant::Framing> framing_;
  Duration gap_timeout_ = wire::Sequencer::Settings{}.gap_timeout;

  wire::capture::Input* input_ = nullptr;
  // One of these two owns it, once it is open.
  std::optional<wire::capture::FeedFile> feed_;
  std::optional<JsonFile> json_;
};

}  // namespace penstock::penctl

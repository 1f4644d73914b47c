#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ctl/penctl/feed/consumer.h"
#include "ctl/usage.h"
#include "schemas/schema.h"
#include "wire/capture/feed_file.h"

namespace penstock::penctl {

/// The file that `scan` or `replay` reads, as the command line describes it.
class Recording {
 public:
  void add_flags(std::vector<ctl::Flag>& flags);

  /// The schema must outlive the file. With no framing here or among the flags, a capture shows
  /// its own.
  [[nodiscard]] Result<wire::capture::FeedFile> open(const schemas::Schema& schema,
                                                     std::optional<plant::Framing> framing) const;
  [[nodiscard]] Consumer::Settings consumer_settings(const wire::capture::FeedFile& file) const;

  /// Whether writing to `other` would overwrite the recording, under whatever name.
  [[nodiscard]] bool is_same_file(const std::string& other) const;

 private:
  std::string path_;
  std::vector<Endpoint> destinations_;
  std::optional<plant::Framing> framing_;
  Duration gap_timeout_ = wire::Sequencer::Settings{}.gap_timeout;
};

/// Feeds the file to the consumer until either is done, and flushes. Fails if the consumer did.
Result<> consume(wire::capture::FeedFile& file, Consumer& consumer, bool show_progress);

/// Prints the warnings about what was read of a file, and returns its verdict.
Result<> conclude(const wire::capture::FeedFile& file);

}  // namespace penstock::penctl

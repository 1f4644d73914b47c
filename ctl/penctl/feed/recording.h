#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ctl/usage.h"
#include "schemas/schema.h"
#include "wire/capture/feed_file.h"

namespace penstock::penctl {

/// The file that `scan` or `replay` reads, as the command line names it.
struct Recording {
  std::string path;
  std::vector<std::string> destinations;

  ctl::Flag file_flag();
  ctl::Flag destination_flag();

  /// The schema must outlive the file.
  [[nodiscard]] Result<wire::capture::FeedFile> open(const schemas::Schema& schema) const;

  /// Whether writing to `other` would overwrite the recording, under whatever name.
  [[nodiscard]] bool is_same_file(const std::string& other) const;
};

/// Hands each packet to `take` until it returns false.
void read_packets(wire::capture::FeedFile& file, bool show_progress,
                  const std::function<bool(const wire::capture::Arrival&)>& take);

/// Prints the warnings about what was read of a file, and returns its verdict.
Result<> conclude(const wire::capture::FeedFile& file);

}  // namespace penstock::penctl

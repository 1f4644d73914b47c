#pragma once

#include <cstdint>
#include <string>

namespace penstock::client::files {

/// A file that is whole, and on the disk under its name.
struct Arrival {
  std::string name;
  std::string path;
  std::uint64_t size = 0;
  std::string attributes;
  std::uint64_t repaired_pieces = 0;  ///< they failed their digests, and were fetched again
};

/// Of the files that are on their way, in bytes.
struct Backlog {
  std::uint64_t files = 0;
  std::uint64_t done = 0;
  std::uint64_t size = 0;
};

}  // namespace penstock::client::files

#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/file_descriptor.h"
#include "base/result.h"

namespace penstock::wire::capture {

/// Writes a file of events that each follow a two-byte big-endian length.
class EventWriter {
 public:
  /// Replaces the file if there is one. `-` is standard output.
  static Result<EventWriter> create(const std::string& path);

  /// `event` is 1 to 65,535 bytes long.
  Result<> write(Bytes event);

  /// Must follow the last event: a destructor could not report a full disk.
  Result<> flush();

 private:
  EventWriter(FileDescriptor file, std::string name)
      : file_{std::move(file)}, name_{std::move(name)} {}

  FileDescriptor file_;
  std::string name_;
  std::vector<std::byte> pending_;
};

}  // namespace penstock::wire::capture

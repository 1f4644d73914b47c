#pragma once

#include <memory>
#include <string>

#include "base/result.h"
#include "schemas/event.h"

namespace penstock::penctl {

/// Where `scan` and `tail` put the events that they select. Buffers until `flush`.
class EventOutput {
 public:
  virtual ~EventOutput() = default;

  virtual Result<> write(const schemas::Event& event) = 0;
  virtual Result<> flush() = 0;
};

/// A line on standard output for each event. The schema must outlive the output.
std::unique_ptr<EventOutput> output_as_lines(const schemas::Schema& schema, bool json);

/// A length-prefixed file.
Result<std::unique_ptr<EventOutput>> output_to_file(const std::string& path);

}  // namespace penstock::penctl

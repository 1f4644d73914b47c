#pragma once

#include "schemas/ndr/json.h"

namespace penstock::ctl {

/// An event as the text of a JSON value, with its exact numbers. Only the size of a large one.
inline std::string event_json(const ndr::FormatPtr& format, Bytes event,
                              ndr::Printer::Addition addition = {}) {
  constexpr std::size_t kLargestShown = 16 << 10;
  if (event.size() > kLargestShown) return fmt::format(R"("an event of {} bytes")", event.size());
  std::string text;
  ndr::Printer{format, ndr::Printer::Style::kJson}.append(text, event, addition);
  return text;
}

}  // namespace penstock::ctl

#pragma once

#include <map>
#include <string>

#include "base/result.h"
#include "schemas/event.h"
#include "schemas/ndr/json.h"
#include "wire/capture/output.h"

namespace penstock::penctl {

/// Where `scan` and `tail` put the events that they select. Buffers until `flush`.
class EventOutput {
 public:
  enum class Form { kWords, kJson, kLengthPrefixed };

  /// Replaces the file if there is one. `-` is standard output. The schema must outlive this.
  static Result<EventOutput> open(const std::string& path, Form form,
                                  const schemas::Schema& schema);

  /// Takes an event in the schema's own format.
  Result<> write(const schemas::Event& event);
  /// Prints an event in any format, with all its fields.
  Result<> write(const ndr::Format& format, Bytes event);

  /// The next event is printed with this channel's name, which needs no escaping.
  void label_next(std::string_view channel) { label_ = channel; }
  [[nodiscard]] bool is_flushed() { return output_.pending().empty(); }
  Result<> flush() { return output_.flush(); }

 private:
  EventOutput(wire::capture::Output output, Form form, const schemas::Schema& schema);

  Result<> print(const ndr::Printer& printer, Bytes event, ndr::Printer::Addition addition = {});

  wire::capture::Output output_;
  std::string_view label_;
  bool is_binary_;
  ndr::Printer::Style style_;
  const schemas::Schema* schema_;
  ndr::Printer printer_;
  std::map<FormatId, ndr::Printer> other_printers_;
};

}  // namespace penstock::penctl

#include "ctl/penctl/feed/event_output.h"

#include <cstdio>

#include "schemas/ndr/json.h"
#include "wire/capture/event_writer.h"

namespace penstock::penctl {
namespace {

using wire::capture::EventWriter;

class LineOutput final : public EventOutput {
 public:
  LineOutput(const schemas::Schema& schema, bool json)
      : schema_{schema},
        printer_{schema.format, json ? ndr::Printer::Style::kJson : ndr::Printer::Style::kWords} {}

  Result<> write(const schemas::Event& event) override {
    ndr::Printer::Addition addition;
    if (const auto text = event.looked_up())
      addition = {schema_.fields[event.resolved].name, *text};
    printer_.append(pending_, event.bytes, addition);
    pending_ += '\n';
    return pending_.size() > kFlushAbove ? flush() : Result<>{};
  }

  Result<> flush() override {
    const bool written =
        std::fwrite(pending_.data(), 1, pending_.size(), stdout) == pending_.size();
    pending_.clear();
    if (written && std::fflush(stdout) == 0) return {};
    return fail("cannot write the output: {}", errno_text());
  }

 private:
  static constexpr std::size_t kFlushAbove = std::size_t{64} << 10;

  const schemas::Schema& schema_;
  ndr::Printer printer_;
  std::string pending_;
};

class FileOutput final : public EventOutput {
 public:
  explicit FileOutput(EventWriter writer) : writer_{std::move(writer)} {}

  Result<> write(const schemas::Event& event) override { return writer_.write(event.bytes); }
  Result<> flush() override { return writer_.flush(); }

 private:
  EventWriter writer_;
};

}  // namespace

std::unique_ptr<EventOutput> output_as_lines(const schemas::Schema& schema, bool json) {
  return std::make_unique<LineOutput>(schema, json);
}

Result<std::unique_ptr<EventOutput>> output_to_file(const std::string& path) {
  TRY_ASSIGN(EventWriter writer, EventWriter::create(path));
  return std::make_unique<FileOutput>(std::move(writer));
}

}  // namespace penstock::penctl

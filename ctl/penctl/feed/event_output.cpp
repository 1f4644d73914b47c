#include "ctl/penctl/feed/event_output.h"

namespace penstock::penctl {
namespace {

using wire::capture::Output;

// Publishers may come and go for ever, each with a format of its own.
constexpr std::size_t kMaxPrinters = 256;

}  // namespace

Result<EventOutput> EventOutput::open(const std::string& path, Form form,
                                      const schemas::Schema& schema) {
  const auto content =
      form == Form::kLengthPrefixed ? Output::Content::kBinary : Output::Content::kText;
  TRY_ASSIGN(Output output, Output::create(path, content));
  return EventOutput{std::move(output), form, schema};
}

EventOutput::EventOutput(Output output, Form form, const schemas::Schema& schema)
    : output_{std::move(output)},
      is_binary_{form == Form::kLengthPrefixed},
      style_{form == Form::kJson ? ndr::Printer::Style::kJson : ndr::Printer::Style::kWords},
      schema_{&schema},
      printer_{schema.format, style_} {}

Result<> EventOutput::write(const schemas::Event& event) {
  if (is_binary_) return output_.write_record(event.bytes);
  const std::optional<std::string_view> text = event.looked_up();
  if (!text) return print(printer_, event.bytes);
  return print(printer_, event.bytes, {schema_->fields[event.resolved].name, *text});
}

Result<> EventOutput::write(const ndr::Format& format, Bytes event) {
  auto found = other_printers_.find(format.id());
  if (found == other_printers_.end()) {
    if (other_printers_.size() == kMaxPrinters) other_printers_.clear();
    TRY_ASSIGN(ndr::FormatPtr copy, ndr::Format::parse(format.bytes()));
    found = other_printers_.try_emplace(format.id(), std::move(copy), style_).first;
  }
  return print(found->second, event);
}

Result<> EventOutput::print(const ndr::Printer& printer, Bytes event,
                            ndr::Printer::Addition addition) {
  const bool is_json = style_ == ndr::Printer::Style::kJson;
  if (!label_.empty())
    output_.pending() +=
        is_json ? fmt::format(R"({{"channel":"{}","event":)", label_) : fmt::format("{}: ", label_);
  printer.append(output_.pending(), event, addition);
  if (!std::exchange(label_, {}).empty() && is_json) output_.pending() += '}';
  output_.pending() += '\n';
  return output_.flush_if_full();
}

}  // namespace penstock::penctl

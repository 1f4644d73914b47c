#include "schemas/ndr/json_lines.h"

#include "schemas/ndr/json/parser.h"

namespace penstock::ndr {
namespace {

constexpr std::string_view kBlanks = " \t";

}  // namespace

bool JsonLines::recognises(Bytes start) {
  LineSplitter lines;
  lines.feed(text_of(start));
  lines.finish();
  while (true) {
    const Result<std::optional<std::string_view>> line = lines.next();
    if (!line || !*line) return line.has_value();
    const std::size_t first = (*line)->find_first_not_of(kBlanks);
    if (first == std::string_view::npos) continue;
    const std::string_view text = (*line)->substr(first);
    // The two-byte length of a binary record can look like a bracket in UTF-16.
    if (start.front() == std::byte{0}) return text.starts_with("{\"") || text.starts_with("{ ");
    return text.starts_with('{') || text.starts_with('[');
  }
}

Result<std::optional<Bytes>> JsonLines::next() {
  Result<std::optional<Bytes>> event = read();
  if (!event) return fail("line {}: {}", lines_.number(), event.error().message);
  return event;
}

Result<std::optional<Bytes>> JsonLines::read() {
  std::optional<std::string_view> line;
  do {
    TRY_ASSIGN(line, lines_.next());
    if (!line) return std::nullopt;
  } while (line->find_first_not_of(kBlanks) == std::string_view::npos);

  if (line->at(line->find_first_not_of(kBlanks)) == '[') {
    return fail("expected an object, not an array; `jq -c '.[]'` puts each element on a line");
  }
  if (const std::optional<JsonError> error = parse_json(*line, draft_)) {
    if (error->is_incomplete && lines_.lacks_its_end()) cut_at_ = lines_.offset();
    return fail("{}", error->message);
  }
  TRY(build(*format_, draft_, event_, conventions_));
  return Bytes{event_};
}

}  // namespace penstock::ndr

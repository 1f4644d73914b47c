// Any text as JSON Lines. What is accepted must be a good event, and must survive being printed.

#include "schemas/ndr/json_lines.h"

#include <algorithm>
#include <cstdlib>

#include "schemas/ndr/check.h"
#include "schemas/ndr/json.h"
#include "tests/support/formats.h"

namespace penstock::ndr {
namespace {

using namespace shapes;

void require(bool condition) {
  if (!condition) std::abort();
}

Part optional(std::string name, Shape shape, std::uint8_t bits = 0) {
  return {std::move(name), std::move(shape), bits, true};
}

FormatPtr every_kind() {
  const Shape message =
      record({{"k", text(1)},
              {.name = "a", .shape = string(4), .on = "k", .labels = {'a'}},
              {.name = "a", .shape = real(4), .on = "k", .labels = {'a'}, .is_default = true}});
  const Shape counted = record(
      {{"n", signed_int(1)}, {.name = "a", .shape = sequence(boolean()), .counted_by = "n"}});
  return format_of(record({optional("b", signed_int(2), 5), optional("c", counted),
                           optional("d", signed_int(8, 4)), optional("e", enumeration({{"A", 1}})),
                           optional("f", real(8)), optional("m", sequence(message)),
                           optional("s", sequence(sequence(string()))), optional("t", text(3)),
                           optional("u", array(unsigned_int(8), 2))}),
                   {std::endian::big, 4});
}

/// Each event, printed on a line.
std::string echo(Bytes text) {
  static const FormatPtr format = every_kind();
  static const Printer printer{format, Printer::Style::kJson};
  JsonLines lines{format, {}};
  lines.feed(text);
  lines.finish();
  std::string printed;
  while (const std::optional<Bytes> event = lines.next().value_or(std::nullopt)) {
    require(check(*format, *event));
    printer.append(printed, *event);
    printed += '\n';
  }
  return printed;
}

void run(Bytes input) {
  const std::string once = echo(input);
  const std::string twice = echo(bytes_of(once));
  // Latin-1 that has lost its padding may come back as UTF-8.
  require(std::ranges::count(once, '\n') == std::ranges::count(twice, '\n'));
  require(echo(bytes_of(twice)) == twice);
}

}  // namespace
}  // namespace penstock::ndr

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  penstock::ndr::run(std::as_bytes(std::span{data, size}));
  return 0;
}

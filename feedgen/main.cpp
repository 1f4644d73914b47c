#include "ctl/usage.h"
#include "feedgen/day.h"
#include "wire/capture/output.h"

namespace penstock::feedgen {
namespace {

Result<> write_day(const Day& day, const std::string& path) {
  using wire::capture::Output;
  TRY(check(day));  // before the file is replaced
  TRY_ASSIGN(Output output, Output::create(path, Output::Content::kBinary));
  TRY(generate(day, [&](Bytes event) { return output.write_record(event); }));
  return output.flush();
}

ctl::ExitCode run(std::span<const char* const> arguments) {
  Day day;
  std::optional<std::uint64_t> seed;
  std::optional<std::uint64_t> events;
  std::string path;
  const ctl::Usage usage{
      .words = "penstock-feedgen",
      .summary = "Write a made-up ITCH 5.0 trading day as a length-prefixed file",
      .flags = {{"FILE", "", &path, "The file to write, or - for standard output", true},
                {"--seed", "N", &seed,
                 fmt::format("The same seed gives the same bytes (default {})", day.seed)},
                {"--events", "N", &events,
                 fmt::format("How many events to write (default {})", day.events)},
                {"--symbols", "N", &day.symbols,
                 "How many symbols to list (default: one for 500 events, up to 8000)"}},
      .examples = {"penstock-feedgen day.itch --events 5000000"}};
  if (const auto exit = ctl::parse_command_line({.program = usage}, arguments).exit) return *exit;

  day.seed = seed.value_or(day.seed);
  day.events = events.value_or(day.events);
  const Result<> written = write_day(day, path);
  if (!written) ctl::print_error(written.error().message);
  return written ? ctl::kSuccess : ctl::kFailure;
}

}  // namespace
}  // namespace penstock::feedgen

int main(int argc, char** argv) { return penstock::feedgen::run({argv, argv + argc}); }

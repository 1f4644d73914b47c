#include <cstdio>
#include <exception>

#include "base/file_descriptor.h"
#include "ctl/penctl/commands.h"

namespace penstock::penctl {
namespace {

ctl::Grammar grammar_of(const Commands& commands, Context& context) {
  ctl::Grammar grammar;
  grammar.program = {
      .words = "penctl",
      .summary = "Controls a Penstock appliance, and reads and plays feed captures.",
      .flags = {{"--socket", "ADDRESS", &context.socket,
                 "penstockd's socket or [https://]HOST:PORT, or several of a cluster with commas "
                 "(default: $PENSTOCK_SOCKET, this "
                 "user's, or the service's)"},
                {"--timeout", "DURATION", parsed(&context.timeout, parse_duration),
                 "How long to wait for penstockd (default: 10s)"},
                {"--json", "", &context.json, "Print JSON instead of text"}},
      .examples = {"penctl channel add nasdaq --schema itch50 --listen 233.54.12.111:26477",
                   "penctl sub add desk1 --channel nasdaq --to 239.1.1.7:30001 "
                   "--filter 'stock == \"AAPL\"'",
                   "penctl stats --json"}};
  grammar.groups = {{"schema", "Add, remove and list the types of events"},
                    {"channel", "Add, change, remove and list the flows of events"},
                    {"sub", "Add, change, remove, list, import and export subscriptions"},
                    {"stream", "List the feeds that go out"},
                    {"queue", "Share events among clients, or keep them for one that is away"},
                    {"user", "Say who may use the API on TCP, and for what"},
                    {"token", "Make and revoke users' tokens"},
                    {"cluster", "Show and shape a cluster of appliances"}};
  for (const auto& command : commands) grammar.commands.push_back(command->usage());
  return grammar;
}

Result<> run(Command& command, const Context& context) {
  if (context.timeout == Duration::zero()) return fail("--timeout must be more than 0");
  TRY(command.run(context));
  if (std::fflush(stdout) != 0) return fail("cannot write the output: {}", errno_text());
  return {};
}

ctl::ExitCode run(std::span<const char* const> arguments) {
  const Commands commands = all_commands();
  Context context;
  const auto line = ctl::parse_command_line(grammar_of(commands, context), arguments);
  if (line.exit) return *line.exit;
  return ctl::conclude(run(*commands[line.command], context));
}

}  // namespace
}  // namespace penstock::penctl

int main(int argc, char** argv) {
  try {
    return penstock::penctl::run({argv, argv + argc});
  } catch (const std::exception& error) {
    // Libraries throw on a full disk, and on an answer of an unexpected shape.
    penstock::ctl::print_error(error.what());
    return penstock::ctl::kFailure;
  }
}

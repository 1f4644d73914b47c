#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <span>

#include "config/config.h"
#include "dataplane/appliance.h"
#include "plant/link/server.h"
#include "plant/process.h"
#include "plant/state_folder.h"

namespace penstock::dataplane {
namespace {

constexpr std::string_view kProgram = "penstock-dataplane";
constexpr std::string_view kHelp = R"(Usage: penstock-dataplane STATE_DIR

Penstock's data plane. penstockd starts it; run that instead.
It reads STATE_DIR/dataplane.toml, and takes orders on STATE_DIR/dataplane.sock.
)";

Result<> run(const plant::StateFolder& folder) {
  TRY_ASSIGN(const FileDescriptor stop, plant::catch_stop_signals());
  TRY_ASSIGN(const FileDescriptor lock, plant::take_lock(folder.dataplane_lock(), kProgram));
  TRY_ASSIGN(const std::string text, plant::read_config_file(folder.dataplane_config()));
  TRY_ASSIGN(config::Config config, config::parse(text, folder.dataplane_config().string()));
  config.dataplane.journals = folder.journals(config.dataplane.journals);
  TRY_ASSIGN(const auto service, start(config));
  TRY_ASSIGN(plant::Server server, plant::Server::open(folder.dataplane_socket()));

  spdlog::info("{} {} is running: pid {}, workers {}, ports {}", kProgram, PENSTOCK_VERSION,
               getpid(), config.dataplane.workers, config.ports.size());
  server.serve(*service, stop.get());
  spdlog::info("flushing and stopping");
  return {};
}

int run(std::span<const char* const> arguments) {
  const std::string_view argument = arguments.size() == 2 ? arguments[1] : "";
  if (argument == "--version") {
    fmt::print("{} {}\n", kProgram, PENSTOCK_VERSION);
    return 0;
  }
  if (argument.empty() || argument.starts_with('-')) {
    const bool asked = argument == "--help" || argument == "-h";
    fmt::print(asked ? stdout : stderr, "{}", kHelp);
    return asked ? 0 : 2;
  }

  spdlog::set_default_logger(spdlog::stderr_logger_mt("dataplane"));
  const Result<> outcome = run(plant::StateFolder{argument});
  // penstockd passes the end of this output on as the reason.
  if (!outcome) fmt::print(stderr, "{}\n", outcome.error().message);
  return outcome ? 0 : 1;
}

}  // namespace
}  // namespace penstock::dataplane

int main(int argc, char** argv) { return penstock::dataplane::run({argv, argv + argc}); }

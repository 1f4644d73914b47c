#include "ctl/daemon/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "ctl/printable.h"

namespace penstock::ctl::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance{"penstockd", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  return instance;
}

}  // namespace

void info(std::string_view message) { logger().info(printable(message)); }

void warning(std::string_view message) { logger().warn(printable(message)); }

}  // namespace penstock::ctl::log

#include "ctl/daemon/log.h"

#include <fmt/chrono.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <nlohmann/json.hpp>

#include "ctl/printable.h"
#include "plant/coding/json.h"

namespace penstock::ctl::log {
namespace {

bool is_json = false;

spdlog::logger& logger() {
  static spdlog::logger instance{"penstockd", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  return instance;
}

void write_line(spdlog::level::level_enum level, std::string_view message) {
  if (!is_json) return logger().log(level, printable(message));
  logger().log(level,
               plant::json_text({{"time", timestamp()},
                                 {"level", level == spdlog::level::info ? "info" : "warning"},
                                 {"program", "penstockd"},
                                 {"message", message}}));
}

}  // namespace

void write_json() {
  is_json = true;
  logger().set_pattern("%v");
}

void info(std::string_view message) { write_line(spdlog::level::info, message); }

void warning(std::string_view message) { write_line(spdlog::level::warn, message); }

std::string timestamp() {
  const auto now = std::chrono::system_clock::now();
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::chrono::system_clock::to_time_t(now)),
                     now.time_since_epoch() / std::chrono::milliseconds{1} % 1000);
}

}  // namespace penstock::ctl::log

#pragma once

#include <string_view>

/// penstockd's log, on standard error. A message may hold any bytes, and takes one line.
namespace penstock::ctl::log {

void info(std::string_view message);
void warning(std::string_view message);

}  // namespace penstock::ctl::log

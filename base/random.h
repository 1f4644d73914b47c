#pragma once

#include <cstdint>
#include <string>

namespace penstock {

/// From the system's own randomness. Never 0.
std::uint64_t random_id();

/// For a lease or the like. It begins with the process id, so that a log says whose it is.
std::string random_name();

}  // namespace penstock

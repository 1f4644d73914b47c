#include "base/random.h"

#include <fmt/format.h>
#include <unistd.h>

#include <random>

namespace penstock {

std::uint64_t random_id() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>{1}(device);
}

std::string random_name() {
  return fmt::format("{}-{:08x}", getpid(), static_cast<std::uint32_t>(random_id()));
}

}  // namespace penstock

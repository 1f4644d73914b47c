#include "base/cores.h"

#include <fmt/format.h>
#include <sched.h>

namespace penstock {

std::vector<unsigned> allowed_cores() {
  cpu_set_t set{};
  sched_getaffinity(0, sizeof set, &set);
  std::vector<unsigned> cores;
  for (unsigned core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  return cores;
}

Result<> run_on(const std::vector<unsigned>& cores, pthread_t thread) {
  cpu_set_t set{};
  for (const unsigned core : cores) CPU_SET(core, &set);
  if (cores.empty() || pthread_setaffinity_np(thread, sizeof set, &set) == 0) return {};
  return fail("cannot run on core {}: this process may not use it", fmt::join(cores, ", "));
}

}  // namespace penstock

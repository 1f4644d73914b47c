// penstock-regex: compiles regular expressions for Hyperscan. A compile can be neither cancelled
// nor bounded from inside, so it has a process of its own, which the kernel holds to its limits.

#include <hs/hs.h>
#include <sys/resource.h>
#include <sys/time.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

#include "matcher/text/compiler.h"

namespace {

using namespace penstock::matcher::regex_compiler;

constexpr const char* kHelp = R"(Usage: penstock-regex MILLISECONDS

Compiles regular expressions for Penstock's other programs, which run it by themselves.
)";

bool limit_self(long milliseconds) {
  const rlimit memory{kMaxMemory, kMaxMemory};
  const rlimit no_core_file{0, 0};
  const itimerval time{.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000}};
  return setrlimit(RLIMIT_AS, &memory) == 0 && setrlimit(RLIMIT_CORE, &no_core_file) == 0 &&
         setitimer(ITIMER_PROF, &time, nullptr) == 0;
}

int compile(const std::vector<std::string>& patterns) {
  std::vector<const char*> texts;
  texts.reserve(patterns.size());
  for (const std::string& pattern : patterns) texts.push_back(pattern.c_str());
  std::vector<unsigned> ids(texts.size());
  std::iota(ids.begin(), ids.end(), 0);
  const std::vector<unsigned> flags(texts.size(), HS_FLAG_ALLOWEMPTY | HS_FLAG_SINGLEMATCH);

  hs_database_t* database = nullptr;
  hs_compile_error_t* error = nullptr;
  if (hs_compile_multi(texts.data(), flags.data(), ids.data(), static_cast<unsigned>(texts.size()),
                       HS_MODE_BLOCK, nullptr, &database, &error) != HS_SUCCESS) {
    std::printf("%d %s", error->expression, error->message);
    return kRefused;
  }
  char* bytes = nullptr;
  std::size_t size = 0;
  const bool is_written = hs_serialize_database(database, &bytes, &size) == HS_SUCCESS &&
                          std::fwrite(bytes, 1, size, stdout) == size && std::fflush(stdout) == 0;
  return is_written ? kCompiled : kFailed;
}

}  // namespace

int main(int argc, char** argv) {
  const long milliseconds = argc == 2 ? std::atol(argv[1]) : 0;
  if (milliseconds <= 0) {
    std::fputs(kHelp, stderr);
    return kFailed;
  }
  if (!limit_self(milliseconds)) return kFailed;
  std::vector<std::string> patterns;
  for (std::string pattern; std::getline(std::cin, pattern, '\0');) patterns.push_back(pattern);
  return compile(patterns);
}

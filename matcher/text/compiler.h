#pragma once

#include <chrono>
#include <cstddef>

/// What `penstock-regex` and its callers agree on. Its argument is its limit of processor time, and
/// its standard input is patterns that each end in a NUL.
namespace penstock::matcher::regex_compiler {

inline constexpr const char* kProgram = "penstock-regex";

inline constexpr std::size_t kMaxMemory = std::size_t{1} << 30;
inline constexpr std::chrono::milliseconds kTimeForOne{2000};
inline constexpr std::chrono::milliseconds kTimeForEachMore{10};

enum ExitCode {
  kCompiled = 0,  ///< standard output is the serialised database
  kRefused = 1,   ///< it is the position of the pattern at fault or else -1, a space, and why
  kFailed = 2,
};

}  // namespace penstock::matcher::regex_compiler

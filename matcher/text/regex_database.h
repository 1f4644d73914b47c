#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/result.h"

struct hs_database;
struct hs_scratch;

namespace penstock::matcher {

/// Regular expressions compiled together by Hyperscan, with the scratch space of one thread.
class RegexDatabase {
 public:
  struct Refusal {
    /// Nothing if they may only have been too much together.
    std::optional<std::size_t> culprit;
    Error error;
  };

  /// Waits for a child process, which is held to `compiler.h`'s limits.
  static tl::expected<RegexDatabase, Refusal> compile(std::span<const std::string> patterns,
                                                      const std::stop_token& stop = {});

  /// Visits the position of each pattern that matches, once. `visit` must not scan.
  void scan(std::string_view text, absl::FunctionRef<void(unsigned)> visit) const;

 private:
  struct Free {
    void operator()(hs_database* database) const;
    void operator()(hs_scratch* scratch) const;
  };

  static Result<RegexDatabase> load(std::string_view serialised);

  std::unique_ptr<hs_database, Free> database_;
  std::unique_ptr<hs_scratch, Free> scratch_;
};

}  // namespace penstock::matcher

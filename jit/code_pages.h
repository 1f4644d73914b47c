#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "base/bytes.h"
#include "jit/ir.h"

namespace penstock::jit {

/// Owns the memory of one routine. It is never writable and executable at once.
class CodePages {
 public:
  /// The code must run at any address. Gives nothing if the system refuses executable memory.
  static std::optional<CodePages> make(Bytes code);

  [[nodiscard]] Routine entry() const { return reinterpret_cast<Routine>(pages_.get()); }

 private:
  struct Unmap {
    std::size_t size;
    void operator()(void* pages) const;
  };

  CodePages(void* pages, std::size_t size) : pages_{pages, Unmap{size}} {}

  std::unique_ptr<void, Unmap> pages_;
};

}  // namespace penstock::jit

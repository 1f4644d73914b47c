#include "jit/code_pages.h"

#include <sys/mman.h>

#include <cstring>

namespace penstock::jit {

std::optional<CodePages> CodePages::make(Bytes code) {
  void* pages =
      mmap(nullptr, code.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return std::nullopt;
  CodePages owner{pages, code.size()};
  std::memcpy(pages, code.data(), code.size());
  if (mprotect(pages, code.size(), PROT_READ | PROT_EXEC) != 0) return std::nullopt;
  return owner;
}

void CodePages::Unmap::operator()(void* pages) const { munmap(pages, size); }

}  // namespace penstock::jit

#pragma once

#include <cstddef>
#include <memory>
#include <new>

#include "base/bytes.h"

namespace penstock::nic {

struct FreeAligned {
  void operator()(void* block) const { operator delete (block, std::align_val_t{kCacheLine}); }
};

/// Owns one of DPDK's structures whose size is known only at run time.
template <typename T>
using AlignedBlock = std::unique_ptr<T, FreeAligned>;

template <typename T>
AlignedBlock<T> allocate_aligned(std::size_t size) {
  return AlignedBlock<T>{static_cast<T*>(operator new (size, std::align_val_t{kCacheLine}))};
}

}  // namespace penstock::nic

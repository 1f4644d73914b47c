#pragma once

#include <cstddef>
#include <type_traits>

namespace penstock {

/// Anonymous pages, which take memory only once they are written.
class ZeroedPages {
 public:
  explicit ZeroedPages(std::size_t size);
  ZeroedPages(const ZeroedPages&) = delete;
  ZeroedPages& operator=(const ZeroedPages&) = delete;
  ~ZeroedPages();

  [[nodiscard]] void* data() const { return data_; }

 private:
  void* data_;
  std::size_t size_;
};

/// A table sized for the worst case, so that a worker never has to grow it. Starts as zeros.
template <typename T>
requires std::is_trivially_copyable_v<T>
class ZeroedArray {
 public:
  explicit ZeroedArray(std::size_t size) : pages_{size * sizeof(T)}, size_{size} {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] T* begin() const { return static_cast<T*>(pages_.data()); }
  [[nodiscard]] T* end() const { return begin() + size_; }
  T& operator[](std::size_t index) const { return begin()[index]; }

 private:
  ZeroedPages pages_;
  std::size_t size_;
};

}  // namespace penstock

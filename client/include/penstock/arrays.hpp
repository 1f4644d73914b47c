// Distributed arrays with types, owners and exceptions. C++17 or later. arrays.h has the contracts.
#pragma once

#include <penstock/arrays.h>

#include <penstock.hpp>
#include <vector>

namespace penstock {

using Range = penstock_range;
using Part = std::vector<Range>;

inline Range range(std::uint64_t start, std::uint64_t end, std::uint64_t stride = 1,
                   std::uint64_t length = 1) {
  return {start, end, stride, length};
}
inline Range block(std::uint64_t extent, std::size_t rank, std::size_t count) {
  return penstock_block(extent, rank, count);
}
inline Range cyclic(std::uint64_t extent, std::size_t rank, std::size_t count,
                    std::uint64_t length = 1) {
  return penstock_cyclic(extent, rank, count, length);
}
inline Range sized(const std::vector<std::uint64_t>& sizes, std::size_t rank) {
  return penstock_sized(sizes.data(), rank, sizes.size());
}

inline std::size_t size_of(const Part& part) {
  std::size_t size = 1;
  for (const Range& each : part) size *= penstock_range_size(each);
  return size;
}

namespace detail {

inline penstock_part to_c(const Part& part) { return {part.data(), part.size()}; }

struct CloseArray {
  void operator()(penstock_producer* producer) const { penstock_producer_close(producer); }
  void operator()(penstock_consumer* consumer) const { penstock_consumer_close(consumer); }
};

}  // namespace detail

/// `T` is a number, or a described struct with no pointer.
template <typename T>
class Producer {
 public:
  Producer(const std::string& channel, const Part& part, std::uint64_t first_step = 0,
           const Appliance& appliance = {}) {
    const penstock_appliance where = detail::to_c(appliance);
    penstock_producer* opened = nullptr;
    detail::checked(penstock_producer_open(&where, channel.c_str(), &type_of<T>(),
                                           detail::to_c(part), first_step, &opened));
    handle_.reset(opened);
  }

  [[nodiscard]] bool await_consumers(std::chrono::milliseconds wait) {
    return detail::checked(penstock_await_consumers(handle_.get(), wait.count())) == PENSTOCK_OK;
  }

  /// False, with nothing sent, if it has been held back for `wait`.
  [[nodiscard]] bool try_put(const T* elements, std::size_t count, std::chrono::milliseconds wait) {
    return detail::checked(penstock_put(handle_.get(), elements, count * sizeof(T),
                                        wait.count())) == PENSTOCK_OK;
  }

  /// Elements of a derived type lie further apart.
  template <typename Other>
  bool try_put(const Other*, std::size_t, std::chrono::milliseconds) = delete;

  /// Takes any container whose elements lie side by side.
  template <typename Elements>
  void put(const Elements& elements) {
    while (!try_put(std::data(elements), std::size(elements), kForever)) continue;
  }

  void set_part(const Part& part) {
    detail::checked(penstock_producer_set_part(handle_.get(), detail::to_c(part)));
  }

 private:
  std::unique_ptr<penstock_producer, detail::CloseArray> handle_;
};

/// What it points to lasts until the next is taken.
template <typename T>
struct Step {
  std::uint64_t number = 0;
  penstock_part part{};
  const T* elements = nullptr;
  std::size_t count = 0;
  const std::uint8_t* present = nullptr;
};

struct Pace {
  std::uint32_t ahead = 1;
  bool skips = false;
};

template <typename T>
class Consumer {
 public:
  Consumer(const std::string& channel, const Part& part, Pace pace = {},
           const Appliance& appliance = {}) {
    const penstock_appliance where = detail::to_c(appliance);
    penstock_consumer* opened = nullptr;
    detail::checked(penstock_consumer_open(&where, channel.c_str(), &type_of<T>(),
                                           detail::to_c(part), pace.ahead,
                                           pace.skips ? PENSTOCK_SKIP_STEPS : 0, &opened));
    handle_.reset(opened);
  }

  std::optional<Step<T>> get(std::chrono::milliseconds wait = kForever) {
    const penstock_step* step = nullptr;
    if (detail::checked(penstock_get(handle_.get(), wait.count(), &step)) != PENSTOCK_OK)
      return std::nullopt;
    return Step<T>{step->number, step->part, static_cast<const T*>(step->elements), step->count,
                   step->present};
  }

  void set_part(const Part& part) {
    detail::checked(penstock_consumer_set_part(handle_.get(), detail::to_c(part)));
  }

  void set_code(const std::string& filter, const std::string& code = {},
                penstock_place at = PENSTOCK_AT_PRODUCER) {
    detail::checked(penstock_consumer_set_code(handle_.get(), filter.c_str(), code.c_str(), at));
  }

 private:
  std::unique_ptr<penstock_consumer, detail::CloseArray> handle_;
};

}  // namespace penstock

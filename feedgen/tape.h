#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "base/clock.h"
#include "feedgen/day.h"

namespace penstock::feedgen {

/// In units of $0.0001.
using Price = std::uint32_t;

inline constexpr Price kCent = 100;
inline constexpr Price kDollar = 100 * kCent;

/// An ITCH message, written field by field.
class Message {
 public:
  Message& letter(char value) { return text({&value, 1}, 1); }
  Message& stock(std::string_view symbol) { return text(symbol, 8); }
  Message& u32(std::uint64_t value) { return integer(value, 4); }
  Message& u64(std::uint64_t value) { return integer(value, 8); }

  Message& text(std::string_view value, std::size_t width) {
    std::ranges::fill_n(&bytes_[size_], static_cast<std::ptrdiff_t>(width), std::byte{' '});
    std::ranges::copy(bytes_of(value.substr(0, width)), &bytes_[size_]);
    size_ += width;
    return *this;
  }

  Message& integer(std::uint64_t value, std::size_t width) {
    store_big(&bytes_[size_], value << 8 * (sizeof value - width));
    size_ += width;
    return *this;
  }

  [[nodiscard]] Bytes bytes() const { return {bytes_.data(), size_}; }

 private:
  // The longest message, and room for `integer` to write a whole word at its end.
  std::array<std::byte, 50 + sizeof(std::uint64_t)> bytes_{};
  std::size_t size_ = 0;
};

/// Stamps messages with the time of day, and hands them to the sink until it first fails.
class Tape {
 public:
  explicit Tape(const Sink& sink) : sink_{sink} {}

  [[nodiscard]] Message begin(char type, std::uint16_t locate = 0) const {
    return Message{}.letter(type).integer(locate, 2).integer(0, 2).integer(now_.count(), 6);
  }

  void print(const Message& message) {
    if (result_) result_ = sink_(message.bytes());
  }

  void advance_to(Duration time_of_day) { now_ = std::max(now_, time_of_day); }
  [[nodiscard]] Duration now() const { return now_; }
  [[nodiscard]] const Result<>& result() const { return result_; }

 private:
  const Sink& sink_;
  Duration now_{};
  Result<> result_;
};

}  // namespace penstock::feedgen

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/encoding.h"
#include "base/result.h"

namespace penstock::ndr {

/// Cuts a text that arrives in pieces into lines of UTF-8, whichever editor saved it.
class LineSplitter {
 public:
  /// Room for the largest event as a sequence of octets, five characters to each.
  static constexpr std::size_t kMaxLineSize = std::size_t{128} << 20;

  void feed(std::string_view piece);
  /// No more will come, so what is left is a line too.
  void finish() { is_finished_ = true; }

  /// The next line without its end, valid until the next call of any kind. Nothing if no whole one
  /// is at hand.
  Result<std::optional<std::string_view>> next();

  /// These three are about the latest line, or the one that was refused.
  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  [[nodiscard]] bool lacks_its_end() const { return lacks_its_end_; }

 private:
  [[nodiscard]] std::size_t unit_size() const { return encoding_ == Encoding::kUtf8 ? 1 : 2; }
  /// The unit at an offset in the buffer if it is ASCII, and otherwise some other character.
  [[nodiscard]] char unit_at(std::size_t at) const;
  bool find_end();
  Result<std::string_view> decode(std::string_view line);

  std::optional<Encoding> encoding_;
  std::string buffer_;
  std::uint64_t dropped_ = 0;  ///< bytes that came before the buffer
  std::size_t start_ = 0;      ///< of the next line in the buffer
  std::size_t end_ = 0;        ///< as far as its end has been looked for
  bool follows_return_ = false;
  bool is_finished_ = false;
  std::string decoded_;
  std::uint64_t number_ = 0;
  std::uint64_t offset_ = 0;
  bool lacks_its_end_ = false;
};

}  // namespace penstock::ndr

#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <string_view>

#include "base/result.h"

namespace penstock::ctl {

/// The secret that clients on TCP must show. Only its hash is kept, and no error quotes it.
class Token {
 public:
  static constexpr std::size_t kMinSize = 32;
  static constexpr std::size_t kMaxSize = 256;

  /// The file holds the token alone, with any white space around it. A weak one is refused.
  static Result<Token> read(const std::filesystem::path& file);

  /// Judges the value of an `Authorization` header, in a time that tells nothing of the token.
  [[nodiscard]] bool admits(std::string_view authorization) const;

 private:
  using Hash = std::array<unsigned char, 32>;

  explicit Token(std::string_view secret) : hash_{hash_of(secret)} {}

  static Hash hash_of(std::string_view text);

  Hash hash_;
};

}  // namespace penstock::ctl

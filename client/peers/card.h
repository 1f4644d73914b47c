#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/endpoint.h"

namespace penstock::client {

using PeerId = std::uint64_t;

/// All that it takes to reach a process. It is also an event of the built-in schema `array`.
struct Card {
  PeerId id = 0;
  std::uint64_t pass = 0;
  std::uint32_t address = 0;
  std::uint16_t port = 0;
  std::uint8_t gives = 0;
  std::array<char, 81> name{};

  [[nodiscard]] Endpoint endpoint() const { return {{address}, port}; }
  [[nodiscard]] bool is_usable() const {
    return id != 0 && port != 0 && !endpoint().address.is_multicast();
  }
  [[nodiscard]] std::string label() const {
    return fmt::format("{} at {}", std::string_view{name.data(), strnlen(name.data(), name.size())},
                       to_string(endpoint()));
  }
  [[nodiscard]] Bytes bytes() const { return std::as_bytes(std::span{this, 1}); }

  static std::optional<Card> read(Bytes bytes) {
    Card card;
    if (bytes.size() < sizeof card) return std::nullopt;
    std::memcpy(&card, bytes.data(), sizeof card);
    return card;
  }
};

}  // namespace penstock::client

#pragma once

#include <cstddef>
#include <cstdint>

/// What `schemas/`, which makes typed events, and `wire/`, which carries them, must agree on.
namespace penstock {

/// Names a layout: 48 bits of the hash of its description. Never 0.
enum class FormatId : std::uint64_t {};

inline constexpr std::size_t kMaxEventSize = std::size_t{16} << 20;
inline constexpr std::size_t kMaxDescriptionSize = std::size_t{64} << 10;

}  // namespace penstock

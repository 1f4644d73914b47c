#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "base/bytes.h"
#include "client/arrays/part.h"

/// What producers and consumers say to each other, as docs/arrays.md lays it out.
namespace penstock::client::arrays {

inline constexpr std::uint64_t kMaxStep = std::uint64_t{1} << 62;
inline constexpr std::uint64_t kMaxAhead = 256;

/// What is done to each element, in the consumer's layout.
struct Recipe {
  std::string filter;
  std::string code;

  [[nodiscard]] bool is_empty() const { return filter.empty() && code.empty(); }
};

// From a consumer.

/// Holds for the steps that it asks for from now on.
struct Want {
  bool holds_back = true;
  Part part;
  std::string layout;  ///< the description of its element
  Recipe recipe;       ///< for the producer to run
};

/// For the steps from `first` to before `end`. It wants none that it has passed over.
struct Ask {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
};

// From a producer.

/// It sends no step before `next`, and has this part from there on.
struct Have {
  std::uint64_t next = 0;
  Part part;
};

/// The next elements of the overlap. With a mask, only those whose bit is set are there.
struct Chunk {
  static constexpr std::size_t kHeaderSize = 16;
  static constexpr std::size_t mask_size(std::size_t count) { return (count + 63) / 64 * 8; }

  std::uint64_t step = 0;
  std::uint32_t count = 0;
  bool has_mask = false;
  Bytes body;
};

/// In place of the rest of a step.
struct Fault {
  std::uint64_t step = 0;
  std::string text;
};

using Message = std::variant<Want, Ask, Have, Chunk, Fault>;

/// Replaces what `to` holds.
void write(Message message, std::vector<std::byte>& to);
/// The result points into the bytes.
Result<Message> read_message(Bytes bytes);

}  // namespace penstock::client::arrays

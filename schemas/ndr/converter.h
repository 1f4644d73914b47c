#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/bytes.h"
#include "base/result.h"
#include "jit/engine.h"
#include "schemas/ndr/fit.h"
#include "schemas/ndr/format.h"

namespace penstock::ndr {

/// What a struct and its pointers' targets may take: the largest event, with each byte widened.
inline constexpr std::size_t kMaxStructOutput = 8 * kMaxEventSize;

/// Turns one sender's events into a receiver's layout, by code generated for the pair.
/// Used by one thread.
class Converter {
 public:
  enum class Output : std::uint8_t {
    kStruct,  ///< with pointers, aligned, for a program in this process to use
    kEvent,   ///< with offsets, for `Value` to read
  };
  using Engine = jit::Engine;

  /// Refuses what `fit` refuses. The converter keeps what it needs of both formats.
  static Result<Converter> make(Party from, Party to, Output output,
                                Engine engine = Engine::kMachineCode);
  Converter(Converter&&) noexcept;
  Converter& operator=(Converter&&) noexcept;
  ~Converter();

  /// Checks the event, and gives nothing if it is bad. The result may lie in the event or point
  /// into it, and is valid while the event is, until the next call. Where layouts agree, a flat
  /// event is its own result, and strings and flat sequences are not copied, unless they are
  /// misaligned. A struct's bytes are its own alone, and its strings are never null. An event is
  /// bad too if it grows past `kMaxEventSize`, or as a struct past `kMaxStructOutput`.
  [[nodiscard]] std::optional<Bytes> convert(Bytes event);

 private:
  struct State;
  explicit Converter(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace penstock::ndr

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/bytes.h"
#include "base/result.h"
#include "jit/function.h"
#include "schemas/ndr/conversion/outcome.h"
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
  [[nodiscard]] std::optional<Bytes> convert(Bytes event) {
    if (shortcut_.code == nullptr || event.size() != shortcut_.event_size)
      return convert_any(event);
    const Outcome outcome{
        (*shortcut_.code)(jit::word_of(event.data()), jit::word_of(shortcut_.result.data()))};
    if (outcome != Outcome::kDone) return std::nullopt;
    return shortcut_.result;
  }

 private:
  struct State;

  /// From one whole flat struct to another there is nothing to check or allocate, and the general
  /// way's bookkeeping would take longer than the conversion.
  struct Shortcut {
    const jit::Function* code = nullptr;
    std::size_t event_size = 0;
    Bytes result;
  };

  Converter(std::unique_ptr<State> state, Shortcut shortcut);

  std::optional<Bytes> convert_any(Bytes event);

  std::unique_ptr<State> state_;
  Shortcut shortcut_;
};

}  // namespace penstock::ndr

#include "schemas/ndr/converter.h"

#include <algorithm>
#include <cstring>

#include "schemas/ndr/check.h"
#include "schemas/ndr/conversion/agreement.h"
#include "schemas/ndr/conversion/arena.h"
#include "schemas/ndr/conversion/generator.h"
#include "schemas/ndr/description/traits.h"

namespace penstock::ndr {

using jit::word_of;

struct Converter::State {
  State(const Format& sender, const Format& receiver, Output wanted)
      : from{sender},
        output{wanted},
        is_verbatim{wanted == Output::kEvent &&
                    std::ranges::equal(sender.bytes(), receiver.bytes())},
        least_sound_size{sender.is_flat() ? sender.root().size : kMaxEventSize + 1},
        alignment{wanted == Output::kStruct ? receiver.alignment(receiver.root_id()) : 1},
        arena{receiver.root().size, wanted == Output::kStruct ? kMaxStructOutput : kMaxEventSize} {}

  [[nodiscard]] bool is_sound(Bytes event) const {
    return (event.size() >= least_sound_size && event.size() <= kMaxEventSize) ||
           check(from, event);
  }

  /// For an event that begins with the receiver's struct, or with all of it that is there.
  Bytes reuse(Bytes event) {
    const std::size_t size = arena.struct_bytes().size();
    const bool is_aligned = (word_of(event.data()) & (alignment - 1)) == 0;
    if (event.size() >= size && is_aligned) return event.first(size);
    const std::size_t sent = std::min(event.size(), size);
    std::memcpy(arena.data(), event.data(), sent);
    if (sent < size) std::memset(arena.data() + sent, 0, size - sent);
    return arena.struct_bytes();
  }

  std::optional<Bytes> rewrite(Bytes event) {
    Outcome outcome{};
    do {
      arena.rewind();
      outcome = Outcome{(*code)(word_of(event.data()), word_of(arena.data()), word_of(&arena))};
    } while (outcome == Outcome::kArenaFull && arena.grow());
    if (outcome != Outcome::kDone) return std::nullopt;
    return output == Output::kStruct ? arena.struct_bytes() : arena.used_bytes();
  }

  Format from;
  Output output;
  bool is_verbatim;
  std::size_t least_sound_size;  ///< from which an event's size is all that there is to check
  std::size_t alignment;
  Arena arena;
  std::optional<jit::Function> code;  ///< none where layouts agree
};

Converter::Converter(std::unique_ptr<State> state, Shortcut shortcut)
    : state_{std::move(state)}, shortcut_{shortcut} {}
Converter::Converter(Converter&&) noexcept = default;
Converter& Converter::operator=(Converter&&) noexcept = default;
Converter::~Converter() = default;

Result<Converter> Converter::make(Party from, Party to, Output output, Engine engine) {
  TRY(fit(from, to));
  if (output == Output::kStruct) TRY(check_host_pointers(to.format));
  auto state = std::make_unique<State>(from.format, to.format, output);
  if (!state->is_verbatim &&
      !Agreement{from.format, to.format}.holds(from.format.root(), to.format.root())) {
    Result<jit::Program> program = generate_conversion(from.format, to.format, output);
    if (!program) {
      return fail("cannot convert from {}'s layout to {}'s: {}", from.name, to.name,
                  program.error().message);
    }
    state->code.emplace(std::move(*program), engine);
  }
  Shortcut shortcut;
  if (state->code && from.format.is_flat() && to.format.is_flat()) {
    shortcut = {&*state->code, from.format.root().size, state->arena.struct_bytes()};
  }
  return Converter{std::move(state), shortcut};
}

std::optional<Bytes> Converter::convert_any(Bytes event) {
  if (!state_->is_sound(event)) return std::nullopt;
  if (state_->code) return state_->rewrite(event);
  return state_->is_verbatim ? event : state_->reuse(event);
}

}  // namespace penstock::ndr

#include "matcher/transform/code/frame.h"

#include <algorithm>
#include <cstring>

#include "schemas/ndr/pointers.h"

namespace penstock::transform {
namespace {

constexpr std::size_t kWordSize = sizeof(std::uint64_t);

const std::byte* in_arena(const Frame& frame, std::uint64_t offset) {
  return reinterpret_cast<const std::byte*>(&frame) + offsetof(Frame, arena) + offset % kArenaSize;
}

/// The bytes that a sequence has in the arena, as far as its capacity can be believed.
Bytes storage_at(const Frame& frame, std::uint64_t offset, std::size_t element_size) {
  const std::byte* start = in_arena(frame, offset);
  const auto capacity = load<std::uint64_t>(start - kWordSize, std::endian::native);
  const std::size_t room = (kArenaSize - offset % kArenaSize) / element_size;
  return {start, std::min(capacity, room) * element_size};
}

/// Makes an event of the output: what its pointers lead to follows it in the order of a walk.
class Packer {
 public:
  Packer(const Frame& frame, MutableBytes room)
      : frame_{frame}, format_{*frame.output_schema->format}, room_{room} {}

  /// Empty if it is past a bound.
  Bytes pack(Bytes root) {
    if (!add(root, root.size())) return {};
    return format_.is_flat() || ndr::visit_pointers(format_, {format_, room_}, *this)
               ? room_.first(used_)
               : Bytes{};
  }

  bool string(const ndr::Value& value) {
    if (value.reference() == 0) return true;
    const Bytes text = bytes_of(reinterpret_cast<const char*>(in_arena(frame_, value.reference())));
    point(value, used_);
    return text.size() <= ndr::capacity_of(value.type()) && add(text, text.size() + 1);
  }

  bool sequence(const ndr::Value& value) {
    const std::size_t length = value.length();
    const std::size_t element_size = format_.type(value.type().element).size;
    const Bytes held = storage_at(frame_, value.reference(), element_size);
    if (length > ndr::capacity_of(value.type())) return false;
    if (length != 0 && !add({}, padded(used_) - used_)) return false;
    point(value, length == 0 ? 0 : used_);
    return add(held.first(std::min(held.size(), length * element_size)), length * element_size);
  }

 private:
  /// The bytes, and then zeros up to `size`.
  bool add(Bytes bytes, std::size_t size) {
    if (size > room_.size() - used_) return false;
    const MutableBytes to = room_.subspan(std::exchange(used_, used_ + size), size);
    std::fill(std::copy(bytes.begin(), bytes.end(), to.begin()), to.end(), std::byte{0});
    return true;
  }

  void point(const ndr::Value& pointer, std::uint64_t offset) {
    std::byte* place = &room_[pointer.offset()];
    if (format_.pointer_size() == kWordSize) return store(place, offset, format_.byte_order());
    store(place, static_cast<std::uint32_t>(offset), format_.byte_order());
  }

  const Frame& frame_;
  const ndr::Format& format_;
  MutableBytes room_;
  std::size_t used_ = 0;
};

/// As an exchange's do, a feed's event ends with the last member of its type.
Bytes output_struct(const Frame& frame) {
  const schemas::Schema& schema = *frame.output_schema;
  const Bytes whole = Bytes{frame.arena}.first(schema.format->root().size);
  if (schema.framing.empty() || !schema.format->is_flat()) return whole;
  return whole.first(schema.declared->layout_of(whole)->sure_size);
}

}  // namespace

namespace routine {

Word append(Word frame_word, Word address, Word size, Word /*unused*/) noexcept {
  Frame& frame = *jit::pointer_of<Frame>(frame_word);
  if (size >= kArenaSize - frame.arena_used) return 0;
  std::memmove(&frame.arena[frame.arena_used], jit::pointer_of(address), size);
  return std::exchange(frame.arena_used, frame.arena_used + size);
}

Word grow(Word frame_word, Word offset, Word index, Word element_size) noexcept {
  Frame& frame = *jit::pointer_of<Frame>(frame_word);
  const std::size_t capacity = std::bit_ceil(index + 1);
  const std::size_t size = capacity * element_size;
  const std::size_t start = padded(frame.arena_used) + kWordSize;
  if (start + size >= kArenaSize) return 0;
  const Bytes held = storage_at(frame, offset, element_size);
  const std::size_t kept = std::min(held.size(), size);
  std::memmove(&frame.arena[start], held.data(), kept);
  std::memset(&frame.arena[start + kept], 0, size - kept);
  store(&frame.arena[start - kWordSize], capacity, std::endian::native);
  frame.arena_used = start + size;
  return start;
}

Word publish(Word frame_word, Word is_last, Word /*unused*/, Word /*unused*/) noexcept {
  constexpr Word kFailed = ~Word{0};
  Frame& frame = *jit::pointer_of<Frame>(frame_word);
  Bytes event = output_struct(frame);
  if (frame.output_count == kMaxOutputs || event.size() > kMaxOutputBytes - frame.packed_used) {
    return kFailed;
  }
  const bool stays = is_last != 0 && frame.output_schema->format->is_flat();
  if (!stays) {
    event = Packer{frame, MutableBytes{frame.packed}.subspan(frame.packed_used)}.pack(event);
    if (event.empty()) return kFailed;
    frame.packed_used += padded(event.size());
  }
  frame.outputs[frame.output_count++] = event;
  return stays ? 0 : event.size();
}

}  // namespace routine
}  // namespace penstock::transform

#include "dataplane/graph/pipe.h"

#include <algorithm>
#include <new>

namespace penstock::dataplane {

Item Item::describing(const schemas::Event& event) {
  return {.is_resolved = event.resolved != schemas::kNoField,
          .layout = static_cast<std::uint16_t>(event.layout - event.binding().layouts.data()),
          .format = event.format().id(),
          .resolved_text = event.resolved_text};
}

schemas::Event Item::event(const schemas::Schema& schema, const schemas::Binding& binding) const {
  return {bytes(), &binding.layouts[layout], is_resolved ? schema.lookup->field : schemas::kNoField,
          resolved_text};
}

bool Pipe::push(Item item, Bytes bytes, std::size_t spare) {
  std::byte* const to = claim(item, bytes.size(), spare);
  if (to == nullptr) return false;
  std::copy_n(bytes.data(), bytes.size(), to);
  publish();
  return true;
}

std::byte* Pipe::claim(Item item, std::size_t size, std::size_t spare) {
  const std::size_t room = room_for(size);
  std::uint64_t head = claimed_;
  const bool is_at_end = head_offset_ + room > bytes_.size();
  const auto fits = [&] {
    const std::uint64_t start = head + (is_at_end ? bytes_.size() - head_offset_ : 0);
    return start + room + spare - known_tail_ <= bytes_.size();
  };
  if (head_offset_ >= kWarmBytes || is_at_end || !fits()) {
    const std::uint64_t tail = released();
    if (room + spare > bytes_.size()) return nullptr;
    if (tail == head && head_offset_ != 0) {
      // Relaxed: the reader looks here only after it has seen the head move.
      skipped_at_.store(head, std::memory_order_relaxed);
      known_tail_ = head = next_lap(head);
      head_offset_ = 0;
    } else {
      known_tail_ = past_skip(tail);
      if (!fits()) return nullptr;
      if (is_at_end) {
        new (&bytes_[head_offset_]) Item{.kind = Item::Kind::kNextLap};
        head = next_lap(head);
        head_offset_ = 0;
      }
    }
  }
  item.size = static_cast<std::uint32_t>(size);
  std::byte* const start = &bytes_[head_offset_];
  new (start) Item{item};
  head_offset_ = head_offset_ + room == bytes_.size() ? 0 : head_offset_ + room;
  pushed_.add(item.is_event() ? 1 : 0);
  claimed_ = head + room;
  return start + sizeof(Item);
}

const Item* Pipe::peek() {
  if (next_ == known_head_ && (known_head_ = written()) == next_) return nullptr;
  const auto* item = reinterpret_cast<const Item*>(&bytes_[next_offset_]);
  if (past_skip(next_) == next_ && item->kind != Item::Kind::kNextLap) return item;
  next_ = next_lap(next_);
  next_offset_ = 0;
  return reinterpret_cast<const Item*>(bytes_.begin());
}

void Pipe::take(const Item& item) {
  const std::size_t room = room_for(item.size);
  taken_.add(item.is_event() ? 1 : 0);
  next_ += room;
  next_offset_ = next_offset_ + room == bytes_.size() ? 0 : next_offset_ + room;
}

// Release: all that was read of the items comes before their room's reuse.
void Pipe::release() { tail_.store(next_, std::memory_order_release); }

std::uint64_t Pipe::queued_bytes() const {
  const std::uint64_t tail = released();
  const std::uint64_t head = written();
  return head - std::min(head, past_skip(tail));
}

std::uint64_t Pipe::queued_events() const {
  const std::uint64_t taken = taken_.value();
  return std::max(pushed_.value(), taken) - taken;
}

}  // namespace penstock::dataplane

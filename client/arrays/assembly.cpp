#include "client/arrays/assembly.h"

#include <algorithm>
#include <cstring>

namespace penstock::client::arrays {

void Assembly::begin(std::uint64_t step, std::shared_ptr<const Wish> wish) {
  step_ = step;
  wish_ = std::move(wish);
  size_ = size_of(wish_->want.part);
  const std::size_t bytes = std::max<std::size_t>(size_ * wish_->element_size, 1);
  if (!room_ || room_->size() < bytes) room_.emplace(bytes);
  presence_.resize(wish_->has_recipe() ? size_ : 0);
  shares_.clear();
  fault_.clear();
  blamed_.clear();
}

Result<> Assembly::take(const Chunk& chunk, Overlap::Cursor& cursor) {
  const std::size_t size = wish_->element_size;
  const std::size_t mask_size = chunk.has_mask ? Chunk::mask_size(chunk.count) : 0;
  const auto misfit = [] { return fail("it sent elements that were not asked for"); };
  if (chunk.count > cursor.left() || chunk.has_mask == wish_->want.recipe.is_empty() ||
      chunk.body.size() < (chunk.has_mask ? mask_size : chunk.count * size)) {
    return misfit();
  }
  Bytes left = chunk.body.subspan(mask_size);
  for (std::size_t i = 0; i < chunk.count && chunk.has_mask; ++i) {
    const std::size_t own = (chunk.body[i / 8] >> i % 8 & std::byte{1}) != std::byte{} ? size : 0;
    if (own > left.size()) return misfit();
    place(cursor.take(1).offset, std::exchange(left, left.subspan(own)).first(own));
  }
  for (std::size_t count = chunk.has_mask ? 0 : chunk.count; count != 0;) {
    const Overlap::Run run = cursor.take(count);
    std::memcpy(room_->begin() + run.offset * size, left.data(), run.count * size);
    left = left.subspan(run.count * size);
    count -= run.count;
  }
  return {};
}

void Assembly::place(std::uint64_t offset, Bytes element) {
  std::byte* to = room_->begin() + offset * wish_->element_size;
  presence_[offset] = element.empty() ? std::byte{} : std::byte{1};
  element.empty() ? std::memset(to, 0, wish_->element_size)
                  : std::memmove(to, element.data(), wish_->element_size);
}

void Assembly::add_fault(std::string text) {
  if (fault_.empty()) fault_ = std::move(text);
}

Result<> Assembly::check_apart() const {
  for (std::size_t i = 0; i < shares_.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const auto offset = shares_[i]->overlap.first_shared_with(shares_[j]->overlap);
      if (!offset) continue;
      return fail("the producers {} and {} both have element {}", shares_[j]->producer,
                  shares_[i]->producer, name_of_element(wish_->want.part, *offset));
    }
  }
  return {};
}

bool Assembly::is_covered() const {
  std::uint64_t count = 0;
  for (const auto& each : shares_) count += each->overlap.size();
  return count == size_ && !shares_.empty();
}

std::string Assembly::describe_hole() const {
  std::vector<const Overlap*> overlaps(shares_.size());
  std::ranges::transform(shares_, overlaps.begin(),
                         [](const auto& each) { return &each->overlap; });
  const Overlap::Run hole = left_out(size_, overlaps);
  return fmt::format("{} of its {} elements are missing, first {}", hole.count, size_,
                     name_of_element(wish_->want.part, hole.offset));
}

Result<> Assembly::finish() {
  const std::size_t size = wish_->element_size;
  for (std::uint64_t offset = 0; wish_->pipeline && offset < size_; ++offset) {
    const Result<Bytes> made = wish_->pipeline->prepare(elements().subspan(offset * size, size));
    if (!made) {
      return fail("element {}: {}", name_of_element(wish_->want.part, offset),
                  made.error().message);
    }
    place(offset, *made);
  }
  return {};
}

Bytes Assembly::elements() const { return {room_->begin(), size_ * wish_->element_size}; }

}  // namespace penstock::client::arrays

#include "client/arrays/packer.h"

#include <algorithm>

namespace penstock::client::arrays {

Order::Order(Want want, const ndr::Format& element)
    : holds_back{want.holds_back},
      part{std::move(want.part)},
      pipeline{ndr::Format::parse(bytes_of(want.layout)).and_then([&](ndr::FormatPtr layout) {
        return Pipeline::make(element, std::move(layout), want.recipe);
      })} {}

Packer::Packer(std::shared_ptr<Order> order, std::uint64_t step, Source source)
    : order_{std::move(order)},
      step_{step},
      source_{source},
      element_size_{source.elements.size() / size_of(source.part)},
      cursor_{order_->overlap.value()} {}

std::span<const Bytes> Packer::next(std::size_t size, Scratch& scratch) {
  scratch.pieces.resize(1);
  if (const Result<> gathered = gather(size, scratch); !gathered) {
    has_failed_ = true;
    scratch.pieces.resize(1);
    write(Fault{step_, gathered.error().message}, scratch.header);
  }
  scratch.pieces.front() = scratch.header;
  return scratch.pieces;
}

Result<> Packer::gather(std::size_t size, Scratch& scratch) {
  if (!order_->pipeline) return Failure{order_->pipeline.error()};
  Pipeline& pipeline = **order_->pipeline;
  const std::size_t mask_padding = pipeline.may_drop() ? Chunk::mask_size(1) : 0;
  const std::size_t bits = 8 * pipeline.output_size() + (pipeline.may_drop() ? 1 : 0);
  const auto count = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(
      8 * (size - Chunk::kHeaderSize - mask_padding) / bits, 1, cursor_.left()));
  write(Chunk{step_, count, pipeline.may_drop()}, scratch.header);
  if (!pipeline.is_idle()) return prepare(pipeline, count, scratch);
  for (std::size_t left = count; left != 0;) {
    const Overlap::Run run = cursor_.take(left);
    scratch.pieces.push_back(
        source_.elements.subspan(run.offset * element_size_, run.count * element_size_));
    left -= run.count;
  }
  return {};
}

Result<> Packer::prepare(Pipeline& pipeline, std::size_t count, Scratch& scratch) {
  scratch.mask.assign(Chunk::mask_size(count), {});
  scratch.elements.clear();
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t offset = cursor_.take(1).offset;
    const Result<Bytes> made =
        pipeline.prepare(source_.elements.subspan(offset * element_size_, element_size_));
    if (!made)
      return fail("element {}: {}", name_of_element(source_.part, offset), made.error().message);
    if (!made->empty()) scratch.mask[i / 8] |= std::byte{1} << i % 8;
    scratch.elements.insert(scratch.elements.end(), made->begin(), made->end());
  }
  if (pipeline.may_drop()) scratch.pieces.emplace_back(scratch.mask);
  if (!scratch.elements.empty()) scratch.pieces.emplace_back(scratch.elements);
  return {};
}

}  // namespace penstock::client::arrays

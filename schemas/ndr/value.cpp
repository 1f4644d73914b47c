#include "schemas/ndr/value.h"

#include <algorithm>
#include <bit>

#include "schemas/ndr/description/traits.h"

namespace penstock::ndr {

Int128 Value::integer() const {
  const unsigned width = bit_count_ != 0 ? bit_count_ : 8 * type_->size;
  const std::uint64_t on_top = bits_at(0, type_->size) >> bit_offset_ << (64 - width);
  if (type_->kind == Kind::kBoolean) return on_top != 0 ? 1 : 0;
  if (is_signed(*type_)) return static_cast<std::int64_t>(on_top) >> (64 - width);
  return on_top >> (64 - width);
}

double Value::real() const {
  const std::uint64_t bits = bits_at(0, type_->size);
  if (type_->size == sizeof(double)) return std::bit_cast<double>(bits);
  return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

std::string_view Value::text() const {
  if (type_->kind == Kind::kString) {
    const std::uint64_t start = reference();
    return start == 0 ? "" : reinterpret_cast<const char*>(event_ + start);
  }
  return without_padding(text_of({event_ + offset_, type_->size}));
}

std::size_t Value::length() const {
  if (type_->kind == Kind::kArray) return type_->count;
  return bits_at(type_->length_offset, type_->length_size);
}

Value Value::element(std::size_t index) const {
  const Type& element = format_->type(type_->element);
  const std::size_t first = type_->kind == Kind::kArray ? offset_ : reference();
  return {*format_, event_, element, first + index * element.size};
}

std::uint64_t Value::reference() const { return bits_at(0, format_->pointer_size()); }

bool Value::has(const Member& member) const {
  if (!is_chosen(member)) return false;
  return !member.presence || event_[offset_ + *member.presence] != std::byte{0};
}

bool Value::is_chosen(const Member& member) const {
  if (!member.branch) return true;
  const Value discriminator = this->member(type_->members[member.branch->discriminator]);
  return chooses(*member.branch, static_cast<std::int64_t>(discriminator.integer()));
}

Value Value::member(const Member& member) const {
  Value value{*format_, event_, format_->type(member.type), offset_ + member.offset};
  value.bit_offset_ = member.bit_offset;
  value.bit_count_ = member.bit_count;
  return value;
}

std::optional<Value> Value::find(std::string_view name) const {
  for (const Member& each : type_->members) {
    if (each.name == name && has(each)) return member(each);
  }
  return std::nullopt;
}

std::uint64_t Value::bits_at(std::ptrdiff_t distance, std::size_t size) const {
  const std::byte* place = event_ + offset_ + distance;
  if (size == 8) return load<std::uint64_t>(place, format_->byte_order());
  if (size == 4) return load<std::uint32_t>(place, format_->byte_order());
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const std::size_t at = format_->byte_order() == std::endian::big ? i : size - 1 - i;
    bits = bits << 8 | static_cast<std::uint64_t>(place[at]);
  }
  return bits;
}

bool chooses(const Branch& branch, std::int64_t discriminator) {
  return std::ranges::binary_search(branch.labels, discriminator) != branch.is_default;
}

}  // namespace penstock::ndr

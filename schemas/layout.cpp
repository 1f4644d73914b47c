#include "schemas/layout.h"

#include <algorithm>

#include "schemas/binding.h"
#include "schemas/ndr/description/traits.h"

namespace penstock::schemas {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);

/// How far a path can be followed with no event to look at.
struct Place {
  Presence presence = Presence::kAbsent;
  SourceId source = kNoSource;
  std::size_t offset = 0;
};

Place place_of(const Layout& layout, FieldId field, const Path& path) {
  const Binding& binding = *layout.binding;
  const Route& route = binding.routes[field];
  if (route.parent == kNoField) {
    const SourceId id = layout.sources[field];
    if (id == kNoSource) return {};
    if (id == kVaryingSource) return {Presence::kVaries};
    return {Presence::kPresent, id, binding.sources[id].member->offset};
  }
  const Place parent = place_of(layout, route.parent, path);
  if (parent.presence != Presence::kPresent) return parent;
  for (const SourceId id : route.sources) {
    const Source& source = binding.sources[id];
    if (source.parent != parent.source) continue;
    if (const ndr::Member* member = source.member) {
      const bool varies =
          source.branch != nullptr || member->branch || member->presence || source.is_length;
      return {varies ? Presence::kVaries : Presence::kPresent, id, parent.offset + member->offset};
    }
    const ndr::Type& whole = *binding.sources[parent.source].type;
    const std::size_t index = path.indices.at(route.dimension);
    if (whole.kind != ndr::Kind::kArray) return {Presence::kVaries};
    if (index >= whole.count) break;
    return {Presence::kPresent, id, parent.offset + index * source.type->size};
  }
  return {};
}

}  // namespace

Presence Layout::presence(FieldId field) const { return place_of(*this, field, {field}).presence; }

Slot Layout::slot(const Path& path) const {
  const Place place = place_of(*this, path.field, path);
  if (place.presence != Presence::kPresent) return {place.presence};
  return slot_at(place.offset, binding->sources[place.source], binding->format->byte_order());
}

Slot slot_at(std::size_t offset, const Source& source, std::endian byte_order) {
  const ndr::Type& type = *source.type;
  const bool is_number = ndr::is_integral(type) || type.kind == ndr::Kind::kFloat;
  if ((!is_number && type.kind != ndr::Kind::kText) || type.size > kWord) {
    return {Presence::kVaries};
  }

  const bool is_big_endian = is_number && byte_order == std::endian::big;
  const bool is_bit_field = source.member != nullptr && source.member->bit_count != 0;
  const std::size_t window = std::max(offset + type.size, kWord) - kWord;
  const std::size_t before = offset - window;
  const std::size_t below = 8 * (is_big_endian ? kWord - before - type.size : before);
  const std::size_t width = is_bit_field ? source.member->bit_count : 8 * type.size;
  return {
      .presence = Presence::kPresent,
      .is_big_endian = is_big_endian,
      .is_bit_field = is_bit_field,
      .shift = static_cast<std::uint8_t>(below + (is_bit_field ? source.member->bit_offset : 0)),
      .window = static_cast<std::uint32_t>(window),
      .mask = ~std::uint64_t{0} >> (64 - width),
      .type = &type};
}

}  // namespace penstock::schemas

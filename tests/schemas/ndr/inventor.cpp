#include "tests/schemas/ndr/inventor.h"

#include <algorithm>

#include "schemas/ndr/description/traits.h"
#include "schemas/ndr/value.h"

namespace penstock::ndr::shapes {
namespace {

constexpr unsigned kDepth = 3;
constexpr std::uint32_t kLongest = 5;

/// Whether no other member depends on this one, or this on another.
bool stands_alone(const Part& part) { return part.name.starts_with("m"); }

void put(const Format& format, std::string& event, std::size_t at, std::size_t size,
         std::uint64_t value) {
  for (std::size_t i = 0; i < size; ++i) {
    const std::size_t place = format.byte_order() == std::endian::big ? size - 1 - i : i;
    event[at + place] = static_cast<char>(value >> 8 * i);
  }
}

}  // namespace

std::uint32_t Inventor::between(std::uint32_t least, std::uint32_t most) {
  return least + static_cast<std::uint32_t>(random_() % (most - least + 1));
}

Abi Inventor::abi() {
  return {.byte_order = one_in(2) ? std::endian::big : std::endian::little,
          .pointer_size = static_cast<std::uint8_t>(one_in(3) ? 4 : 8),
          .max_alignment = 1U << between(0, 3)};
}

Shape Inventor::sender() { return any_record(between(0, kDepth)); }

Shape Inventor::integral() {
  switch (between(0, 5)) {
    case 0: return boolean();
    case 1: return enumeration({{"NONE", 0}}, between(1, 8));
    case 2:
    case 3: return signed_int(between(1, 8));
    default: return unsigned_int(between(1, 8));
  }
}

Shape Inventor::any_shape(unsigned depth) {
  const std::uint32_t count = between(1, kLongest);
  const std::uint32_t bound = one_in(2) ? count : 0;
  const auto length_size = static_cast<std::uint8_t>(between(1, 8));
  switch (between(0, depth == 0 ? 4 : 8)) {
    case 0: return real(one_in(2) ? 4 : 8);
    case 1: return text(one_in(8) ? 40 * count : count);
    case 5: return string(bound);
    case 6: return array(any_shape(depth - 1), count);
    case 7: return sequence(any_shape(depth - 1), bound, length_size);
    case 8: return any_record(depth - 1);
    default: return integral();
  }
}

Part Inventor::any_part(std::string name, unsigned depth) {
  Part part{std::move(name), any_shape(depth)};
  if (is_integral(part.shape.type) && one_in(3)) part.bits = between(1, 8 * part.shape.type.size);
  part.is_optional = one_in(6);
  return part;
}

Shape Inventor::any_record(unsigned depth) {
  std::vector<Part> parts;
  for (std::uint32_t left = between(1, 7); left > 0; --left) {
    const std::string number = std::to_string(left);
    if (one_in(8)) {
      add_union(parts, "u" + number, depth);
    } else if (depth > 0 && one_in(10)) {
      parts.push_back({"n" + number, unsigned_int(between(1, 8))});
      for (const std::string name : {"x", "y"}) {
        parts.push_back({.name = name + number,
                         .shape = sequence(any_shape(depth - 1)),
                         .counted_by = "n" + number});
      }
    } else {
      parts.push_back(any_part("m" + number, depth));
    }
  }
  return record(std::move(parts));
}

/// Its branches are for 0, for 1 and 2, and for all above 3. Only receivers have one for 3.
void Inventor::add_union(std::vector<Part>& parts, const std::string& name, unsigned depth) {
  parts.push_back({name, one_in(3) ? text(1) : integral()});
  const std::vector<std::vector<std::int64_t>> labels{{0}, {1, 2}, {0, 1, 2, 3}};
  for (std::uint32_t i = 0, branches = between(1, 3); i < branches; ++i) {
    for (Part part : {any_part(name + "_all", depth), any_part(name + std::to_string(i), depth)}) {
      part.on = name;
      part.labels = labels[i];
      part.is_default = i == 2;
      parts.push_back(std::move(part));
    }
  }
}

Shape Inventor::receiver(const Shape& sender) {
  std::vector<Part> parts;
  std::vector<Part> moved;
  const bool lacks_branch = one_in(3);
  for (const Part& part : sender.parts) {
    if (stands_alone(part) && one_in(8)) continue;
    if (part.is_default && lacks_branch) continue;
    (stands_alone(part) && one_in(4) ? moved : parts).push_back(widened(part));
    if (part.name.size() == 2 && part.name[0] == 'u' && one_in(4)) {
      moved.push_back(
          {.name = "rare" + part.name, .shape = real(8), .on = part.name, .labels = {3}});
    }
  }
  if (one_in(6)) moved.push_back({.name = "new", .shape = any_shape(1), .is_optional = true});
  parts.insert(parts.end(), moved.rbegin(), moved.rend());
  return record(std::move(parts));
}

Part Inventor::widened(const Part& part) {
  Part wide = part;
  const bool is_key = part.on.empty() && part.counted_by.empty() && !stands_alone(part);
  if (is_key && part.shape.type.kind == Kind::kText) return wide;
  wide.shape = widened(part.shape);
  if (part.bits != 0 && one_in(2))
    wide.bits = one_in(2) ? 0 : between(part.bits, 8 * wide.shape.type.size);
  if (is_key || !part.counted_by.empty()) return wide;
  wide.is_optional = part.is_optional || one_in(8);
  if (!part.on.empty() && !part.name.ends_with("_all") && one_in(8)) {
    return {.name = wide.name, .shape = wide.shape, .is_optional = true};
  }
  return wide;
}

Shape Inventor::widened(const Shape& shape) {
  if (one_in(3)) return shape;
  const Type& type = shape.type;
  const std::uint32_t more = between(0, 3);
  switch (type.kind) {
    case Kind::kBoolean: return {{.kind = Kind::kBoolean, .size = 1 + more}};
    case Kind::kSigned:
    case Kind::kEnum: return signed_int(between(type.size, 8));
    case Kind::kUnsigned:
      if (type.size < 8 && one_in(3)) return signed_int(between(type.size + 1, 8));
      return unsigned_int(between(type.size, 8));
    case Kind::kFloat: return real(8);
    case Kind::kText: return one_in(3) ? string() : text(type.size + more);
    case Kind::kString: return type.count == 0 ? string() : text(type.count + 1 + more);
    case Kind::kArray: return array(widened(shape.parts[0].shape), type.count);
    case Kind::kSequence:
      return sequence(widened(shape.parts[0].shape), 0, between(type.length_size, 8));
    case Kind::kStruct: break;
  }
  return receiver(shape);
}

std::string Inventor::noise(std::size_t size) {
  std::string bytes(size, ' ');
  for (char& byte : bytes) byte = static_cast<char>(one_in(6) ? ' ' * between(0, 1) : random_());
  return bytes;
}

std::string Inventor::event(const Format& format) {
  std::string event = noise(format.root().size);
  mend(format, format.root(), 0, event);
  return event;
}

std::string Inventor::damaged(std::string event) {
  const std::size_t at = random_() % event.size();
  if (one_in(2)) return event.substr(0, at);
  event[at] = static_cast<char>(one_in(2) ? event[at] + 1 : random_());
  return event;
}

/// Makes sense of noise, by giving its pointers something to lead to.
void Inventor::mend(const Format& format, const Type& type, std::size_t at, std::string& event) {
  if (type.kind == Kind::kStruct) return mend_members(format, type, at, event);
  if (type.kind == Kind::kString) {
    const bool is_null = one_in(5);
    put(format, event, at, format.pointer_size(), is_null ? 0 : event.size());
    if (!is_null) event += noise(between(0, type.count != 0 ? type.count : kLongest)) + '\0';
  }
  if (type.kind != Kind::kArray && type.kind != Kind::kSequence) return;
  const Type& element = format.type(type.element);
  const std::size_t length = Value{format, type, bytes_of(event).data() + at}.length();
  std::size_t first = at;
  if (type.kind == Kind::kSequence) {
    first = event.size();
    put(format, event, at, format.pointer_size(), first);
    event += noise(length * element.size);
  }
  for (std::size_t i = 0; i < length; ++i) {
    const std::size_t place = first + i * element.size;
    shorten(format, element, place, event);
    mend(format, element, place, event);
  }
}

void Inventor::mend_members(const Format& format, const Type& type, std::size_t at,
                            std::string& event) {
  const auto owner = [&] { return Value{format, type, bytes_of(event).data() + at}; };
  for (const Member& member : type.members) {
    const Type& part = format.type(member.type);
    const bool is_discriminator = member.name.size() == 2 && member.name[0] == 'u';
    if (is_discriminator) put(format, event, at + member.offset, part.size, between(0, 4));
    if (!owner().is_chosen(member)) continue;
    if (member.presence && one_in(3)) event[at + *member.presence] = 0;
    if (owner().has(member)) shorten(format, part, at + member.offset, event);
  }
  for (const Member& member : type.members) {
    if (owner().has(member)) mend(format, format.type(member.type), at + member.offset, event);
  }
}

void Inventor::shorten(const Format& format, const Type& type, std::size_t at, std::string& event) {
  if (type.kind != Kind::kSequence) return;
  put(format, event, at + static_cast<std::size_t>(type.length_offset), type.length_size,
      between(0, type.count != 0 ? type.count : kLongest));
}

}  // namespace penstock::ndr::shapes

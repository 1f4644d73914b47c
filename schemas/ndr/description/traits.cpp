#include "schemas/ndr/description/traits.h"

#include <algorithm>

namespace penstock::ndr {
namespace {

std::string spell_integer(const Type& type, const std::string& width) {
  std::string words = (type.kind == Kind::kSigned ? "int" : "uint") + width;
  if (type.decimals != 0) words += fmt::format(" with {} decimals", type.decimals);
  if (type.tick != Duration{0}) words += " in ticks of " + format_duration(type.tick);
  return words;
}

}  // namespace

Range range_of(const Type& type, unsigned bit_count) {
  const Int128 values = Int128{1} << (bit_count != 0 ? bit_count : 8 * type.size);
  return is_signed(type) ? Range{-values / 2, values / 2 - 1} : Range{0, values - 1};
}

std::size_t capacity_of(const Type& type) {
  if (type.kind == Kind::kText) return type.size;
  std::size_t most = kMaxEventSize - 1;
  if (type.count != 0) most = std::min<std::size_t>(most, type.count);
  if (type.kind == Kind::kSequence && type.length_size < 4) {
    most = std::min(most, (std::size_t{1} << 8 * type.length_size) - 1);
  }
  return most;
}

bool can_coincide(const Branch& a, const Branch& b) {
  if (a.is_default) return b.is_default || can_coincide(b, a);
  return std::ranges::any_of(a.labels, [&](std::int64_t label) { return chooses(b, label); });
}

Result<> check_host_pointers(const Format& format) {
  if (format.is_flat() || format.pointer_size() == sizeof(void*)) return {};
  return fail("the format's pointers have {} bytes, and this program's have {}",
              format.pointer_size(), sizeof(void*));
}

std::string spell(const Type& type, unsigned bit_count) {
  const std::string width = bit_count != 0 ? fmt::format("{}:{}", 8 * type.size, bit_count)
                                           : std::to_string(8 * type.size);
  switch (type.kind) {
    case Kind::kBoolean: return "boolean";
    case Kind::kSigned:
    case Kind::kUnsigned: return spell_integer(type, width);
    case Kind::kFloat: return type.size == 4 ? "float" : "double";
    case Kind::kEnum: return "enum of int" + width;
    case Kind::kText: return type.size == 1 ? "char" : fmt::format("char[{}]", type.size);
    case Kind::kString: return type.count == 0 ? "string" : fmt::format("string<{}>", type.count);
    case Kind::kArray: return fmt::format("array of {}", type.count);
    case Kind::kSequence:
      if (capacity_of(type) == kMaxEventSize - 1) return "sequence";
      return fmt::format("sequence of at most {}", capacity_of(type));
    case Kind::kStruct: break;
  }
  return "struct";
}

Result<> FieldPath::blame(Result<> result) const {
  if (result || names_.empty()) return result;
  std::string path;
  for (const std::string_view name : names_) path.append(path.empty() ? "" : ".").append(name);
  return fail("field '{}': {}", path, result.error().message);
}

}  // namespace penstock::ndr

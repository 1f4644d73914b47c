#include "matcher/language/digest.h"

#include <xxhash.h>

#include <algorithm>
#include <initializer_list>

namespace penstock::matcher {
namespace {

Digest mix(Digest earlier, std::initializer_list<Int128> numbers) {
  return digest_of(std::as_bytes(std::span{numbers}), earlier);
}

Digest mix(Digest earlier, const schemas::Path& path) {
  return mix(digest_of(std::as_bytes(std::span{path.indices}), earlier), {path.field});
}

}  // namespace

Digest digest_of(Bytes bytes, Digest earlier) {
  const XXH128_hash_t own = XXH3_128bits(bytes.data(), bytes.size());
  const std::array both{earlier[0], earlier[1], own.low64, own.high64};
  const XXH128_hash_t whole = XXH3_128bits(both.data(), sizeof both);
  return {whole.low64, whole.high64};
}

Digest digest_of(const Filter& filter, NodeId node) {
  const Node& own = filter.nodes[node];
  std::vector<Digest> parts;
  parts.reserve(own.operands.size() + 1);
  for (const NodeId operand : own.operands) parts.push_back(digest_of(filter, operand));
  if (own.op == Operator::kAll || own.op == Operator::kAny) std::ranges::sort(parts);
  if (own.recall != kNoRecall) parts.push_back(digest_of(filter, filter.recalls[own.recall]));

  const Digest inner = digest_of(bytes_of(own.text), digest_of(std::as_bytes(std::span{parts})));
  const auto [less, equal, greater] = own.comparison;
  return mix(
      mix(inner, own.path),
      {static_cast<Int128>(own.op), static_cast<Int128>(own.type), less, equal, greater,
       own.number.numerator, own.number.denominator, std::bit_cast<std::uint64_t>(own.real)});
}

Digest digest_of(const Filter& filter, const Recall& recall) {
  const bool is_count = recall.kind == Recall::Kind::kCount;
  return mix(mix(is_count ? digest_of(filter, recall.condition) : Digest{}, recall.path),
             {static_cast<Int128>(recall.kind), recall.steps, recall.window.count()});
}

}  // namespace penstock::matcher

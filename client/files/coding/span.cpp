#include "client/files/coding/span.h"

#include <isa-l/erasure_code.h>

#include <algorithm>
#include <bit>
#include <functional>

namespace penstock::client::files {
namespace {

void add_times(Mix& sum, const Mix& mix, std::uint8_t weight) {
  for (std::size_t i = 0; weight != 0 && i < kBlocks; ++i) sum[i] ^= gf_mul(mix[i], weight);
}

}  // namespace

std::size_t leading_column(const Mix& mix) {
  return std::ranges::find_if(mix, std::identity{}) - mix.begin();
}

const Span& Span::whole() {
  static const Span kWhole = [] {
    Span span;
    for (; span.rank_ < kBlocks; ++span.rank_) span.rows_[span.rank_][span.rank_] = 1;
    return span;
  }();
  return kWhole;
}

Mix Span::combine(const Mix& weights) const {
  if (is_whole()) return weights;
  Mix sum{};
  for (std::size_t column = 0; column < kBlocks; ++column) {
    if (has_row(column)) add_times(sum, rows_[column], weights[column]);
  }
  return sum;
}

Mix Span::residue(Mix mix) const {
  add_times(mix, combine(mix), 1);
  return mix;
}

bool Span::add(const Mix& mix) {
  const Mix left = residue(mix);
  const std::size_t column = leading_column(left);
  if (column == kBlocks) return false;
  Mix added{};
  add_times(added, left, gf_inv(left[column]));
  for (Mix& each : rows_) add_times(each, added, each[column]);
  rows_[column] = added;
  ++rank_;
  return true;
}

void Span::add(const Span& other) {
  for (const Mix& each : other.rows_) add(each);
}

Mix Span::pick(Random& random) const {
  return combine(std::bit_cast<Mix>(std::array{random(), random()}));
}

std::optional<Mix> Span::pick_beyond(const Span& other, Random& random) const {
  // If there is any, at least 255 in 256 are.
  if (const Mix mix = pick(random); !other.contains(mix)) return mix;
  const auto* found =
      std::ranges::find_if(rows_, [&](const Mix& each) { return !other.contains(each); });
  return found != rows_.end() ? std::optional{*found} : std::nullopt;
}

}  // namespace penstock::client::files

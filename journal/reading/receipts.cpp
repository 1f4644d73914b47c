#include "journal/reading/receipts.h"

namespace penstock::journal {
namespace {

/// How much further a search reads, for a drop or a late number.
constexpr std::uint64_t kLongestSequel = 256 << 20;

struct Run : Receipts {
  const std::byte* offsets = nullptr;

  [[nodiscard]] Position position(std::size_t index) const {
    const auto offset = plain_at<std::uint32_t>(offsets + index * sizeof kNoEvent);
    return offset == kNoEvent ? kNoPosition : base + offset;
  }
};

void for_each_run(const Block& block, absl::FunctionRef<void(const Run&)> visit) {
  for (Bytes rest = block.is_damaged ? Bytes{} : block.payload; rest.size() >= sizeof(Receipts);) {
    const Run run{plain_at<Receipts>(rest.data()), rest.data() + sizeof(Receipts)};
    if (run.size() > rest.size()) return;
    visit(run);
    rest = rest.subspan(run.size());
  }
}

}  // namespace

Fate fate_of(const Path& folder, Position position, const Recipient& stream) {
  const bool may_be_late = stream.may_be_late;
  const Position from = std::max(position, stream.opened - 1);
  LogReader log{Series::receipts(folder)};
  log.seek([&](const Block& block) { return block.head.number <= from; });

  Fate fate{.kind = Fate::Kind::kNotKnownYet};
  bool is_passed = false;  // by the stream
  bool is_settled = false;
  bool may_be_lost = false;
  const auto look_at = [&](const Run& run) {
    if (run.destination != stream.to.key() || run.began < stream.opened) return;
    if (run.session == fate.session && fate.number - run.first < run.dropped)
      fate.kind = Fate::Kind::kDropped;
    if (run.session == fate.session && run.is_of_queue() && fate.kind != Fate::Kind::kDropped) {
      fate.kind =
          run.first != 0 && run.first <= fate.number ? Fate::Kind::kQueued : Fate::Kind::kNumbered;
    }
    for (std::size_t i = 0; i < run.count; ++i) {
      if (run.position(i) == position) fate = {Fate::Kind::kNumbered, run.session, run.first + i};
      is_passed = is_passed || run.position(i) > position;
    }
  };
  std::uint64_t sequel = 0;
  Address expected = 0;
  for (const Block* block = nullptr; sequel < kLongestSequel && (block = log.next()) != nullptr;) {
    const bool has_expired =
        expected == 0 && block->head.number > from && log.address() >> kOffsetBits != 1;
    const bool follows_damage =
        expected != 0 && log.address() != expected && (log.address() & UINT32_MAX) != 0;
    expected = log.address() + sizeof(Frame) + padded(block->head.size);
    const bool is_sought = !is_passed && block->head.number > from && (!is_settled || may_be_late);
    may_be_lost |=
        is_sought && (has_expired || follows_damage || block->is_damaged || block->head.count != 0);
    for_each_run(*block, look_at);
    is_settled = is_settled || block->head.position > position;
    if (fate.number != 0 || is_settled) sequel += block->head.size;
    if (fate.number == 0 && (is_passed || (is_settled && !may_be_late))) break;
  }
  if (fate.number != 0 || !(is_passed || (is_settled && (may_be_lost || !may_be_late))))
    return fate;
  return {may_be_lost ? Fate::Kind::kNotKnown : Fate::Kind::kNotNumbered};
}

Numbering numbering_of(const Path& folder, std::uint64_t session, Position began,
                       std::uint64_t first, std::size_t most) {
  LogReader log{Series::receipts(folder)};
  log.seek([&](const Block& block) {
    std::optional<bool> is_before = block.head.number < began ? std::optional{true} : std::nullopt;
    bool has_later = false;
    for_each_run(block, [&](const Run& run) {
      if (run.session != session || run.count == 0) return;
      has_later = has_later || run.first + run.count > first;
      is_before = !has_later;
    });
    return is_before;
  });

  Numbering found;
  bool is_broken = false;
  for (const Block* block = nullptr;
       found.positions.size() < most && !is_broken && (block = log.next()) != nullptr;) {
    for_each_run(*block, [&](const Run& run) {
      for (std::size_t i = 0; run.session == session && i < run.count && !is_broken; ++i) {
        if (run.first + i < first) continue;
        if (found.positions.empty()) found.first = run.first + i;
        is_broken = run.first + i != found.first + found.positions.size();
        if (!is_broken) found.positions.push_back(run.position(i));
      }
    });
  }
  found.positions.resize(std::min(found.positions.size(), most));
  return found;
}

}  // namespace penstock::journal

#include "dataplane/stream/latest_values.h"

#include <algorithm>
#include <utility>

#include "matcher/language/key.h"

namespace penstock::dataplane {
namespace {

/// A block, an entry, and its name's place in the table.
constexpr std::size_t kBytesForEach = 128;

}  // namespace

LatestValues::LatestValues(const schemas::Schema& schema, std::size_t budget)
    : schema_{schema},
      keys_{schema},
      blocks_{budget / kBytesForEach + 1},
      entries_{blocks_.size()},
      names_{blocks_.size() - 1} {}

LatestValues::Outcome LatestValues::put(List& list, const schemas::Event& event,
                                        std::uint64_t position) {
  const Value value{{event.format().id(), event.bytes}, position};
  if (event.layout->role == schemas::Role::kStatus) return put(list, {++rounds_, 0}, value);
  if (list.round_ == 0) list.round_ = ++rounds_;
  std::array<std::uint64_t, 2> scope{list.round_};
  if (const schemas::FieldId type = schema_.discriminator; type != schemas::kNoField) {
    scope[1] = matcher::read_key(schema_.fields[type], {type}, event).value_or(0);
  }
  const matcher::Digest key = keys_.of(event);
  const std::array name{scope[0], scope[1], key[0], key[1]};
  return put(list, matcher::digest_of(std::as_bytes(std::span{name})), value);
}

LatestValues::Outcome LatestValues::put(List& list, matcher::Digest name, Value value) {
  const wire::native::Record record = value.record;
  constexpr std::size_t kInBlock = sizeof(Block::bytes);
  const Slot earlier = names_.find(name);
  const std::size_t needed =
      std::max<std::size_t>((record.event.size() + kInBlock - 1) / kInBlock, 1);
  if (record.event.size() > kLargestEvent || blocks_in_use_ + needed >= blocks_.size()) {
    return Outcome::kNoRoom;
  }
  if (earlier != matcher::kNoSlot) remove(list, earlier);

  const Slot slot = names_.add(name);
  Entry& entry = entries_[slot] = {.name = name,
                                   .format = record.format,
                                   .position = value.position,
                                   .previous = list.last_,
                                   .size = static_cast<std::uint32_t>(record.event.size())};
  (list.last_ != matcher::kNoSlot ? entries_[list.last_].next : list.first_) = slot;
  list.last_ = slot;
  ++list.size_;

  std::uint32_t* link = &entry.first_block;
  Bytes rest = record.event;
  for (std::size_t i = 0; i < needed; ++i) {
    *link = free_block_ != 0 ? std::exchange(free_block_, blocks_[free_block_].next)
                             : ++blocks_ever_used_;
    Block& block = blocks_[*link];
    const Bytes part = rest.first(std::min(rest.size(), kInBlock));
    std::copy_n(part.data(), part.size(), block.bytes.begin());
    rest = rest.subspan(part.size());
    link = &block.next;
  }
  *link = 0;
  blocks_in_use_ += needed;
  return earlier != matcher::kNoSlot ? Outcome::kReplaced : Outcome::kAdded;
}

LatestValues::Value LatestValues::take(List& list) {
  const Entry entry = entries_[list.first_];
  std::byte* to = taken_.begin();
  for (std::uint32_t block = entry.first_block; block != 0; block = blocks_[block].next) {
    to = std::copy_n(blocks_[block].bytes.data(), sizeof(Block::bytes), to);
  }
  remove(list, list.first_);
  list.frozen_ -= list.frozen_ != 0 ? 1 : 0;
  return {{entry.format, {taken_.begin(), entry.size}}, entry.position};
}

void LatestValues::remove(List& list, Slot slot) {
  const Entry& entry = entries_[slot];
  (entry.previous != matcher::kNoSlot ? entries_[entry.previous].next : list.first_) = entry.next;
  (entry.next != matcher::kNoSlot ? entries_[entry.next].previous : list.last_) = entry.previous;
  --list.size_;
  for (std::uint32_t block = entry.first_block; block != 0; --blocks_in_use_) {
    const std::uint32_t next = std::exchange(blocks_[block].next, free_block_);
    free_block_ = std::exchange(block, next);
  }
  names_.remove(entry.name);
}

}  // namespace penstock::dataplane

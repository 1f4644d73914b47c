#include "wire/capture/event_reader.h"

#include "wire/packet.h"

namespace penstock::wire::capture {
namespace {

constexpr std::size_t kSampledRecords = 32;
// Any two letters read as a length far above this, so text never passes for events.
constexpr std::size_t kMaxGrowth = 255;

std::size_t stated_length(Bytes record) { return load_big<std::uint16_t>(record.data()); }

}  // namespace

bool EventReader::recognises_input() {
  std::size_t at = 0;
  std::size_t records = 0;
  std::size_t known = 0;
  bool all_plausible = true;
  for (; records < kSampledRecords; ++records) {
    const Bytes ahead = input_.peek(at + kLengthSize + 1);
    if (ahead.size() <= at + kLengthSize) {
      // A few events of unknown types are believed if they end exactly where the file does.
      if (all_plausible && records > 0 && ahead.size() == at) return true;
      break;
    }
    const std::size_t size = event_size(ahead.subspan(at));
    const std::size_t expected = size_of_(ahead.subspan(at + kLengthSize));
    if (size == 0 && known > 0) break;  // padding
    if (expected != 0 && size >= expected && size <= expected + kMaxGrowth) ++known;
    all_plausible = all_plausible && size != 0 && size <= expected + kMaxGrowth;
    at += kLengthSize + size;
  }
  return known > 0 && 2 * known >= records;
}

std::span<const Bytes> EventReader::next(std::span<Bytes> room) {
  while (true) {
    if (const std::size_t count = take_buffered(room); count > 0) return room.first(count);
    const Bytes ahead = input_.peek(kLengthSize + 1);
    if (ahead.size() <= kLengthSize) {
      const bool end_mark = ahead.size() == kLengthSize && stated_length(ahead) == 0;
      if (end_mark && !lengths_are_zero_) input_.skip(kLengthSize);
      return {};
    }
    const std::size_t size = event_size(ahead);
    if (size != 0) {
      if (input_.peek(kLengthSize + size).size() < kLengthSize + size) return {};
    } else if (lengths_are_zero_ && ahead[kLengthSize] != std::byte{0}) {
      input_.reject("an event has neither a length nor a known type");
    } else {
      input_.skip(kLengthSize);  // an empty record is an end mark or padding
    }
  }
}

std::size_t EventReader::event_size(Bytes bytes) const {
  const std::size_t length = stated_length(bytes);
  return length != 0 ? length : size_of_(bytes.subspan(kLengthSize));
}

std::size_t EventReader::take_buffered(std::span<Bytes> room) {
  const Bytes buffered = input_.peek(0);
  Bytes rest = buffered;
  std::size_t count = 0;
  while (count < room.size() && rest.size() > kLengthSize) {
    const std::size_t size = event_size(rest);
    if (size == 0 || kLengthSize + size > rest.size()) break;
    lengths_are_zero_ = stated_length(rest) == 0;
    room[count++] = rest.subspan(kLengthSize, size);
    rest = rest.subspan(kLengthSize + size);
  }
  input_.skip(buffered.size() - rest.size());
  return count;
}

}  // namespace penstock::wire::capture

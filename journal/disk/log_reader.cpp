#include "journal/disk/log_reader.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace penstock::journal {
namespace {

// A reader takes little after a leap, and more as it reads on.
constexpr std::size_t kLeastRead = 64 << 10;
constexpr std::size_t kMostRead = 256 << 10;
constexpr Address kCloseEnough = 16 << 10;
constexpr Address kNoLimit = UINT64_MAX;

}  // namespace

const Block* LogReader::next() { return next_before(kNoLimit); }

const Block* LogReader::next_before(Address limit) {
  while (here() < limit && (file_ || open_segment())) {
    if (read_block(limit)) return &block_;
    if (here() >= limit || !has_later_segment()) break;
    // The writer may have finished this one just before it began that.
    if (read_block(limit)) return &block_;
    go_to((segment_ + 1) << kOffsetBits);
  }
  return nullptr;
}

void LogReader::go_to(Address address) {
  if (std::exchange(segment_, address >> kOffsetBits) != address >> kOffsetBits) {
    file_ = {};
    buffered_ = 0;
  }
  offset_ = address & UINT32_MAX & ~Address{7};
  read_ahead_ = 0;
}

/// Or else the next one that there is.
bool LogReader::open_segment() {
  const auto open_own = [&] {
    file_ = FileDescriptor{open(series_.path_of(segment_).c_str(), O_RDONLY | O_CLOEXEC)};
    return bool{file_};
  };
  if (open_own()) return true;
  const std::vector<std::uint64_t> segments = series_.list();
  for (auto later = std::ranges::upper_bound(segments, segment_); later != segments.end();
       ++later) {
    newest_segment_ = segments.back();
    go_to(*later << kOffsetBits);
    if (open_own()) return true;
  }
  return false;
}

/// Without a listing, since a reader at the end asks all the time.
bool LogReader::has_later_segment() {
  if (segment_ < newest_segment_ || access(series_.path_of(segment_ + 1).c_str(), F_OK) == 0) {
    return true;
  }
  struct stat status {};
  return fstat(file_.get(), &status) == 0 && status.st_nlink == 0;
}

bool LogReader::read_block(Address limit) {
  for (const std::byte* start = nullptr;
       here() < limit && (start = fetch(sizeof(Frame))) != nullptr;
       offset_ += sizeof(std::uint64_t)) {
    if (plain_at<std::uint32_t>(start) != Frame::kMagic) continue;
    const auto frame = plain_at<Frame>(start);
    if (frame.sum != frame.sum_at(here())) continue;
    newest_version_ = std::max(newest_version_, frame.version);
    if (frame.version != kVersion) return false;  // so is the rest of its segment

    const std::size_t size = sizeof frame + padded(frame.head.size);
    if ((start = fetch(size)) == nullptr) return false;
    const Bytes payload{start + sizeof frame, frame.head.size};
    block_ = {frame, payload, checksum(payload) != frame.payload_sum};
    block_address_ = here();
    offset_ += size;
    return true;
  }
  return false;
}

const std::byte* LogReader::fetch(std::size_t size) {
  if (offset_ < buffer_offset_ || offset_ + size > buffer_offset_ + buffered_) {
    read_ahead_ = std::clamp(2 * read_ahead_, kLeastRead, kMostRead);
    const std::size_t wanted = std::max(size, read_ahead_);
    if (buffer_.size() < wanted) buffer_.resize(wanted);
    buffer_offset_ = offset_;
    buffered_ = std::max<ssize_t>(pread(file_.get(), buffer_.data(), wanted, offset_), 0);
    if (buffered_ < size) return nullptr;
  }
  return &buffer_[offset_ - buffer_offset_];
}

void LogReader::seek(IsBefore is_before) {
  const std::vector<std::uint64_t> segments = series_.list();
  if (segments.empty()) return;
  newest_segment_ = segments.back();
  Address low = segments.front() << kOffsetBits;
  for (Address high = (segments.back() + 1) << kOffsetBits; low + kCloseEnough < high;) {
    const Address middle = low + (high - low) / 2;
    go_to(middle);
    std::optional<bool> verdict;
    for (const Block* block = nullptr; !verdict && (block = next_before(high)) != nullptr;) {
      verdict = is_before(*block);
    }
    verdict == true ? low = block_address_ : high = middle;
  }
  go_to(low);
}

bool LogReader::has_leftovers() const {
  const std::uint64_t own = block_address_ >> kOffsetBits;
  const std::uint64_t used =
      own == 0 ? 0 : (block_address_ & UINT32_MAX) + sizeof(Frame) + padded(block_.head.size);
  return std::ranges::any_of(series_.list(), [&](std::uint64_t segment) {
    std::error_code error;
    return segment >= own &&
           std::filesystem::file_size(series_.path_of(segment), error) >
               (segment == own ? used : 0) &&
           !error;
  });
}

Result<Ends> Ends::checked(const Path& folder) {
  Ends ends = of(folder);
  if (ends.version <= kVersion) return ends;
  return fail(
      "the journal in {} was written by a newer release of Penstock (its version is {}, and this "
      "release reads {}); run that release, or move the folder away",
      folder.string(), ends.version, kVersion);
}

Ends Ends::of(const Path& folder) {
  Ends ends;
  LogReader log{Series::events(folder)};
  if (const Block* first = log.next()) {
    ends.first = *first;
    ends.is_trimmed = log.address() >> kOffsetBits != 1;
  }
  log.seek([](const Block& /*block*/) { return true; });
  while (const Block* block = log.next()) ends.last = *block;
  ends.is_torn = log.has_leftovers();
  ends.version = log.newest_version();
  return ends;
}

}  // namespace penstock::journal

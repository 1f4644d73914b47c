#include "journal/disk/log_writer.h"

#include <fcntl.h>

#include <algorithm>

namespace penstock::journal {
namespace {

/// The disk is set to work this often, so that a sync finds little left to do.
constexpr std::uint64_t kWriteBackEvery = 4 << 20;

bool goes_on(const Head& last, const Head& next) {
  if (last.kind != next.kind || last.size + next.size > LogWriter::kUsualBlock) return false;
  if (next.kind == Kind::kReceipts) return true;
  return next.has_events() && last.end() == next.position && last.next_number() == next.number &&
         last.publisher == next.publisher && last.is_exposed == next.is_exposed;
}

}  // namespace

LogWriter::LogWriter(Series series, FormatId schema) : series_{std::move(series)}, schema_{schema} {
  const std::vector<std::uint64_t> segments = series_.list();
  segment_ = segments.empty() ? 0 : segments.back();
  turn_over();
}

void LogWriter::add(const Head& head, Bytes payload, WallTime time) {
  if (lengthen(head, payload)) return;
  append(Bytes{bytes_in(std::uint64_t{0})}.first(padded(batch_size_) - batch_size_));
  last_block_ = batch_size_;
  append(bytes_in(Frame{.schema = schema_, .time = time, .head = head}));
  append(payload);
}

bool LogWriter::lengthen(const Head& head, Bytes payload) {
  if (batch_size_ == 0 || !goes_on(frame_at(last_block_).head, head)) return false;
  Head& last = frame_at(last_block_).head;
  if (head.kind == Kind::kReceipts) {
    last.position = head.position;
    last.number = head.number;
  }
  last.count += head.count;
  last.size += head.size;
  last.reached = head.reached;
  append(payload);
  return true;
}

void LogWriter::append(Bytes bytes) {
  if (batch_.size() < batch_size_ + bytes.size()) batch_.resize(2 * batch_size_ + bytes.size());
  std::copy_n(bytes.data(), bytes.size(),
              batch_.begin() + std::exchange(batch_size_, batch_size_ + bytes.size()));
}

void LogWriter::seal() {
  append(Bytes{bytes_in(std::uint64_t{0})}.first(padded(batch_size_) - batch_size_));
  for (std::size_t offset = 0; offset < batch_size_;) {
    Frame& frame = frame_at(offset);
    frame.payload_sum = checksum({batch_.data() + offset + sizeof frame, frame.head.size});
    frame.sum = frame.sum_at(segment_ << kOffsetBits | (segment_size_ + offset));
    offset += sizeof frame + padded(frame.head.size);
  }
  unwritten_ = {batch_.data(), batch_size_};
}

Result<> LogWriter::write() {
  if (batch_size_ == 0) return {};
  if (unwritten_.empty()) seal();
  if (!file_) {
    TRY(make_folder(series_.folder));
    TRY_ASSIGN(file_, open_to_append(path_));
  }
  TRY(write_all(file_, path_, unwritten_));
  segment_size_ += std::exchange(batch_size_, 0);
  if (segment_size_ - sent_to_disk_ >= kWriteBackEvery) {
    const std::uint64_t start =
        std::exchange(sent_to_disk_, segment_size_ & ~(kWriteBackEvery / 4 - 1));
    sync_file_range(file_.get(), start, sent_to_disk_ - start, SYNC_FILE_RANGE_WRITE);
  }
  return {};
}

Result<> LogWriter::sync() {
  if (!file_) return {};
  if (Result<> synced = sync_file(file_, path_); !synced) {
    // Or else the next run would read from memory what never reached the disk.
    posix_fadvise(file_.get(), 0, 0, POSIX_FADV_DONTNEED);
    return synced;
  }
  return std::exchange(is_listed_, true) ? Result<>{} : sync_folder(series_.folder);
}

void LogWriter::turn_over() {
  path_ = series_.path_of(++segment_);
  file_ = {};
  segment_size_ = sent_to_disk_ = 0;
  is_listed_ = false;
}

}  // namespace penstock::journal

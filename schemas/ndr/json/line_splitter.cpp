#include "schemas/ndr/json/line_splitter.h"

#include <algorithm>

namespace penstock::ndr {

void LineSplitter::feed(std::string_view piece) {
  buffer_.erase(0, start_);
  dropped_ += start_;
  end_ -= start_;
  start_ = 0;
  buffer_ += piece;
}

Result<std::optional<std::string_view>> LineSplitter::next() {
  if (!encoding_ && buffer_.size() < 2 && !is_finished_) return std::nullopt;
  if (!encoding_) encoding_ = encoding_of(buffer_);
  if (follows_return_ && start_ + unit_size() <= buffer_.size()) {
    follows_return_ = false;
    if (unit_at(start_) == '\n') end_ = start_ += unit_size();
  }
  const bool is_whole = find_end();
  const bool is_too_long = end_ - start_ > kMaxLineSize;
  const bool is_last = is_finished_ && start_ < buffer_.size();
  if (!is_whole && !is_too_long && !is_last) return std::nullopt;

  ++number_;
  offset_ = dropped_ + start_;
  if (is_too_long) return fail("the line is longer than {} MiB", kMaxLineSize >> 20);
  lacks_its_end_ = !is_whole;
  follows_return_ = is_whole && unit_at(end_) == '\r';
  const std::string_view line{&buffer_[start_], end_ - start_};
  end_ = start_ = is_whole ? end_ + unit_size() : buffer_.size();
  return decode(line);
}

char LineSplitter::unit_at(std::size_t at) const {
  if (encoding_ == Encoding::kUtf8) return buffer_[at];
  const std::size_t low = encoding_ == Encoding::kUtf16Little ? 0 : 1;
  return buffer_[at + 1 - low] == '\0' ? buffer_[at + low] : '?';
}

bool LineSplitter::find_end() {
  if (encoding_ == Encoding::kUtf8) {
    const std::string_view unseen = std::string_view{buffer_}.substr(end_);
    const std::string_view before_feed = unseen.substr(0, unseen.find('\n'));
    end_ += std::min(before_feed.find('\r'), before_feed.size());
    return end_ < buffer_.size();
  }
  for (; end_ + 2 <= buffer_.size(); end_ += 2) {
    if (unit_at(end_) == '\n' || unit_at(end_) == '\r') return true;
  }
  return false;
}

Result<std::string_view> LineSplitter::decode(std::string_view line) {
  if (encoding_ != Encoding::kUtf8) {
    const char* const mark = encoding_ == Encoding::kUtf16Little ? "\xFF\xFE" : "\xFE\xFF";
    Result<std::string> text = to_plain_utf8(std::string{mark}.append(line), "");
    if (!text) return fail("this is not UTF-16 text; save the file as UTF-8");
    line = decoded_ = std::move(*text);
  }
  // Files that were joined have a mark in the middle too.
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return line.substr(line.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

}  // namespace penstock::ndr

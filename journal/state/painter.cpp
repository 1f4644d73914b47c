#include "journal/state/painter.h"

#include <algorithm>

namespace penstock::journal {
namespace {

constexpr std::uint64_t kLeastBytesBetween = 4 << 20;
/// So checkpoints take a small part of the disk, and a restart reads a few times its picture.
constexpr std::uint64_t kTimesItsSize = 4;
/// A segment may go to make room, and its events should be in a checkpoint by then.
constexpr Duration kLongestInNewSegment = std::chrono::seconds{10};
constexpr Duration kWaitAfterFailure = std::chrono::seconds{10};

}  // namespace

Painter::Painter(Formats& formats, Picture::Limits limits, Position end)
    : formats_{formats}, cursor_{formats} {
  Checkpoint latest = Checkpoint::before(end, formats, limits, Checkpoint::Parts::kAll);
  cursor_.go_to(latest.bookmark);
  picture_ = std::move(latest.picture);
  for (Position age = 0; const auto [session, next] : latest.publishers)
    publishers_[session] = {next, ++age};
  saved_position_ = latest.bookmark.position;
}

bool Painter::advance(Position until) {
  const std::optional<Entry> entry = cursor_.next(until);
  if (!entry) return false;
  picture_->take(*entry);
  if (entry->kind == Entry::Kind::kGap && entry->loss == Loss::kDamage) damaged_ += entry->missing;
  const Head& head = cursor_.block().head;
  if (cursor_.position() != head.end()) return true;
  bytes_since_ += sizeof(Frame) + head.size;
  bytes_read_ += sizeof(Frame) + head.size;
  if (head.publisher != 0) note_publisher(head);
  return true;
}

void Painter::note_publisher(const Head& head) {
  publishers_[head.publisher] = {head.reached, head.position};
  if (publishers_.size() < 2 * kMaxPublishers) return;
  const Position oldest = publishers_.at(publishers().front().session).position;
  absl::erase_if(publishers_, [&](const auto& each) { return each.second.position < oldest; });
}

std::vector<PublisherMark> Painter::publishers() const {
  std::vector<PublisherMark> marks;
  marks.reserve(publishers_.size());
  for (const auto& [session, reached] : publishers_) marks.push_back({session, reached.next});
  std::ranges::sort(marks, {},
                    [&](PublisherMark mark) { return publishers_.at(mark.session).position; });
  marks.erase(marks.begin(), marks.end() - std::min(marks.size(), kMaxPublishers));
  return marks;
}

void Painter::save(Instant now, bool must) {
  landmarks_.pass(cursor_, bytes_read_);
  const bool is_paid_for = bytes_since_ >= kTimesItsSize * saved_size_;
  const bool is_in_new_segment = cursor_.address() >> kOffsetBits != saved_address_ >> kOffsetBits;
  const bool is_due = is_in_new_segment ? is_paid_for || now - saved_at_ >= kLongestInNewSegment
                                        : is_paid_for && bytes_since_ >= kLeastBytesBetween;
  if (!(is_due || must) || !has_unsaved() || cursor_.position() == saved_position_) return;
  if (has_failed_ && now - saved_at_ < kWaitAfterFailure) return;
  // Without one, old events stay and the next start takes longer. The writer tells of a full disk.
  const Result<std::size_t> size =
      Checkpoint::save(formats_.folder(), cursor_.bookmark(), publishers(), *picture_);
  has_failed_ = !size;
  saved_size_ = size.value_or(std::max<std::size_t>(saved_size_, kLeastBytesBetween));
  if (size) saved_position_ = cursor_.position();
  saved_address_ = cursor_.address();
  saved_at_ = now;
  bytes_since_ = 0;
}

}  // namespace penstock::journal

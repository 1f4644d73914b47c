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
    : formats_{formats}, cursor_{formats}, former_end_{end} {
  Checkpoint latest = Checkpoint::before(end, formats, limits, Checkpoint::Parts::kAll);
  cursor_.go_to(latest.bookmark);
  picture_ = std::move(latest.picture);
  for (Position age = 0; const auto [session, next] : latest.publishers)
    publishers_[session] = {next, ++age};
  saved_position_ = latest.bookmark.position;
}

bool Painter::advance(Position until) {
  const Position before = cursor_.position();
  const std::optional<Entry> entry = cursor_.next(until);
  const bool is_in_new_run = (entry ? entry->position : cursor_.position()) != before;
  if (is_in_new_run) is_past_damage_ = false;
  if (!entry) return false;
  picture_->take(*entry);
  const Head& head = cursor_.block().head;
  if (entry->kind == Entry::Kind::kGap && entry->loss == Loss::kDamage) {
    damaged_ += entry->missing;
    // A whole block that cannot be read, for want of its layout, has lost nothing.
    const bool is_lost = cursor_.block().is_damaged || cursor_.position() <= head.position;
    is_past_damage_ =
        before < former_end_ && head.kind != Kind::kStart && (is_past_damage_ || is_lost);
  }
  if (cursor_.position() != head.end()) return true;
  bytes_since_ += sizeof(Frame) + head.size;
  bytes_read_ += sizeof(Frame) + head.size;
  if (head.publisher != 0 && !is_past_damage_) note_publisher(head);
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
  if (!(is_due || must) || !has_unsaved()) return;
  if (has_failed_ && now - saved_at_ < kWaitAfterFailure) return;
  // Without one, old events stay and the next start takes longer. The writer tells of a full disk.
  // Its events go first, or a loss of power could leave it ahead of them.
  const Result<std::size_t> size =
      Series::events(formats_.folder()).sync(cursor_.address() >> kOffsetBits).and_then([&] {
        return Checkpoint::save(formats_.folder(), cursor_.bookmark(), publishers(), *picture_);
      });
  has_failed_ = !size;
  saved_size_ = size.value_or(std::max<std::size_t>(saved_size_, kLeastBytesBetween));
  if (size) saved_position_ = cursor_.position();
  saved_address_ = cursor_.address();
  saved_at_ = now;
  bytes_since_ = 0;
}

}  // namespace penstock::journal

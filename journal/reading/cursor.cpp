#include "journal/reading/cursor.h"

#include <algorithm>

#include "wire/native/packet.h"

namespace penstock::journal {
namespace {

Loss loss_in(Kind kind) {
  if (kind == Kind::kLost) return Loss::kUpstream;
  return kind == Kind::kMalformed ? Loss::kMalformed : Loss::kCrash;
}

}  // namespace

std::string_view to_string(Loss loss) {
  switch (loss) {
    case Loss::kUpstream: return "they were lost before they reached the appliance";
    case Loss::kMalformed: return "they were malformed";
    case Loss::kCrash:
      return "the data plane died or was stopped, and some may never have reached the disk";
    case Loss::kHole: return "the disk did not keep up, so the journal has a hole";
    case Loss::kDamage: return "the journal is damaged";
    case Loss::kExpiry: break;
  }
  return "they have left the journal";
}

void Cursor::go_to(const Bookmark& bookmark) {
  position_ = bookmark.position;
  number_ = bookmark.number;
  session_ = bookmark.session;
  is_in_session_ = bookmark.is_in_session;
  reader_.forget();
  reader_.learn(bookmark.lookups);
  block_ = nullptr;
  read_from_.reset();
  log_.seek([&](const Block& block) { return block.head.position < position_; });
}

Bookmark Cursor::bookmark() const {
  return {position_, number_, session_, is_in_session_, reader_.known()};
}

std::optional<Entry> Cursor::next(Position until) {
  while (position_ < until && (block_ != nullptr || load_block())) {
    const Head& head = block_->head;
    if (head.position > position_) {
      if (const std::optional<Entry> missed = leap(until)) return missed;
      continue;
    }
    read_from_ = log_.address();
    if (head.position < position_ && head.end() <= position_) {
      block_ = nullptr;
    } else if (const std::optional<Entry> entry = turn()) {
      return entry;
    } else if (head.has_events()) {
      return read_events(until);
    } else if (head.end() == position_) {
      number_ = head.number;
      block_ = nullptr;
    } else if (head.kind == Kind::kTurn) {
      ++position_;
    } else {
      return gap(loss_in(head.kind), head.count, head.end(), head.next_number());
    }
  }
  return std::nullopt;
}

bool Cursor::load_block() {
  block_ = log_.next();
  bytes_.clear();
  tags_.clear();
  return block_ != nullptr;
}

/// Over positions that no block has. Between two runs there are always some, and nothing is lost.
std::optional<Entry> Cursor::leap(Position until) {
  const Head& head = block_->head;
  const Position end = std::min(head.position, until);
  const bool is_between_runs = head.kind == Kind::kStart && position_ >= head.reached;
  if (position_ == kNoPosition || is_between_runs) {
    position_ = is_between_runs ? end : head.position;
    return std::nullopt;
  }
  const Loss loss = head.kind == Kind::kHole ? Loss::kHole
                    : is_past_trimmed()      ? Loss::kExpiry
                                             : Loss::kDamage;
  const bool is_counted = number_ != 0 && head.session == session_ && head.number > number_;
  const std::uint64_t count = is_counted ? std::min(head.number - number_, end - position_) : 1;
  return gap(loss, count, end, is_counted ? number_ + count : number_);
}

/// The oldest segments go first, even from under a reader that is slow.
bool Cursor::is_past_trimmed() const {
  const std::uint64_t segment = log_.address() >> kOffsetBits;
  if (!read_from_) return segment != 1;
  const std::uint64_t earlier = *read_from_ >> kOffsetBits;
  std::error_code error;
  return segment > earlier + 1 &&
         !std::filesystem::exists(Series::events(formats_.folder()).path_of(earlier), error);
}

/// Every block names its session, so a turn is seen even if its own block is lost.
std::optional<Entry> Cursor::turn() {
  const Head& head = block_->head;
  const bool is_known = number_ != 0 || head.kind == Kind::kTurn;
  const bool begins = head.is_in_session && head.session != session_;
  const bool ends = !head.is_in_session && (is_in_session_ || (number_ == 0 && is_known));
  session_ = head.session;
  is_in_session_ = head.is_in_session;
  if (number_ == 0 || begins) number_ = head.number;
  if (!is_known || !(begins || ends)) return std::nullopt;
  if (begins) reader_.forget();
  const Entry entry{begins ? Entry::Kind::kBeginSession : Entry::Kind::kEndSession, position_,
                    head.number};
  position_ += head.kind == Kind::kTurn ? 1 : 0;
  return entry;
}

void Cursor::list_events() {
  const Head& head = block_->head;
  Bytes rest = block_->payload;
  if (head.kind <= Kind::kLittleLengths) {
    bytes_.resize(std::min<std::uint64_t>(head.count, rest.size()));
    const bool is_whole = head.kind == Kind::kBigLengths
                              ? wire::list_events<std::endian::big>(rest, 0, bytes_)
                              : wire::list_events<std::endian::little>(rest, 0, bytes_);
    if (!is_whole) bytes_.clear();
    return;
  }
  const bool is_loose = head.kind == Kind::kLoose;
  const std::size_t before = is_loose ? sizeof(Loose) : wire::native::kRecordHeaderSize;
  while (rest.size() >= before) {
    const auto [format, event] = wire::native::Record::at(rest.data());
    const Loose tag = is_loose ? plain_at<Loose>(rest.data())
                               : Loose{format, static_cast<std::uint32_t>(event.size())};
    if (before + padded(tag.size) > rest.size()) return;
    tags_.push_back(tag);
    bytes_.push_back(rest.subspan(before, tag.size));
    rest = rest.subspan(before + padded(tag.size));
  }
}

Entry Cursor::read_events(Position until) {
  const Head& head = block_->head;
  if (bytes_.empty() && !block_->is_damaged) list_events();
  const std::size_t first = position_ - head.position;
  const std::size_t left = std::min(head.end(), until) - position_;
  number_ = head.number + first;
  if (bytes_.size() != head.count)
    return gap(Loss::kDamage, left, position_ + left, number_ + left);

  const FormatId format = tags_.empty() ? block_->schema : tags_[first].format;
  std::size_t count = std::min(left, matcher::kBurst);
  for (std::size_t i = 1; i < count && !tags_.empty(); ++i) {
    if (tags_[first + i].format != format) count = i;
  }
  const schemas::Binding* binding = formats_.binding_of(format);
  if (binding == nullptr) return gap(Loss::kDamage, count, position_ + count, number_ + count);
  count = reader_.read(std::span{bytes_}.subspan(first, count), *binding, events_.data()).read;
  if (count == 0) return gap(Loss::kMalformed, 1, position_ + 1, number_ + 1);

  for (std::size_t i = 0; i < count && head.kind == Kind::kLoose; ++i) {
    if (tags_[first + i].is_resolved == 0 || !formats_.schema().lookup) continue;
    events_[i].resolved = formats_.schema().lookup->field;
    events_[i].resolved_text = tags_[first + i].resolved_text;
  }
  return {Entry::Kind::kEvents,
          std::exchange(position_, position_ + count),
          std::exchange(number_, number_ + count),
          {events_.data(), count}};
}

Entry Cursor::gap(Loss loss, std::uint64_t count, Position end, std::uint64_t next_number) {
  return {.kind = Entry::Kind::kGap,
          .position = std::exchange(position_, end),
          .number = std::exchange(number_, next_number),
          .missing = std::max<std::uint64_t>(count, 1),
          .loss = loss};
}

Entry Cursor::give_up_before(Position position, Loss loss) {
  return gap(loss, 1, position, number_);
}

}  // namespace penstock::journal

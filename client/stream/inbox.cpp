#include "client/stream/inbox.h"

#include <algorithm>

#include <fmt/format.h>

#include "plant/coding/codec.h"

namespace penstock::client {
namespace {

using Gap = wire::native::Receiver::Gap;
using Kind = Delivery::Kind;

constexpr std::size_t kEventAlignment = 8;

std::string notice_of(const Gap& gap) {
  if (gap.cause == Gap::Cause::kUnrecoverable) {
    if (gap.count == 1) {
      return fmt::format("event {} was lost, and cannot be had again", gap.number);
    }
    return fmt::format("events {} to {} were lost, and cannot be had again", gap.number,
                       gap.number + gap.count - 1);
  }
  if (gap.count == 0)
    return "some of the channel's events may have been lost on their way to this stream";
  return fmt::format(
      "at least {} of the channel's events were lost upstream or in a queue, or were malformed, or "
      "are missing from a journal",
      gap.count);
}

}  // namespace

const Delivery* Inbox::take_other() {
  const Delivery* delivery = nullptr;
  while (delivery == nullptr) {
    if (made_.taken < made_.events.size()) {
      delivery = read(made_.number, *made_.layout, made_.events[made_.taken++]);
    } else if (row_.left != 0) {
      delivery = row_.layout->code ? run_code(row_.number++, *row_.layout, next_in_row())
                                   : take_from_row();
    } else if (taken_ < entries_.size()) {
      delivery = open(entries_[taken_++]);
    } else {
      break;
    }
  }
  if (taken_ == entries_.size()) {
    entries_.clear();
    taken_ = 0;
  }
  return delivery;
}

const Delivery* Inbox::open(const Entry& entry) {
  const Bytes bytes = Bytes{bytes_}.subspan(entry.offset, entry.size);
  if (!entry.kind) {
    layouts_.describe(entry.format, bytes);
  } else if (entry.kind == Kind::kView) {
    return give_view(entry.number, bytes);
  } else if (entry.kind == Kind::kPlace) {
    return &(delivery_ = {.kind = Kind::kPlace, .number = entry.number, .event = bytes});
  } else if (entry.kind != Kind::kEvent) {
    notice_ = text_of(bytes);
    return &(delivery_ = {*entry.kind, entry.number, entry.count, {}, nullptr, notice_});
  } else if (Layout& layout = layouts_.of(entry.format); layout.is_wanted) {
    row_ = {entry.number, entry.count, entry.offset, entry.event_size, &layout};
  }
  return nullptr;
}

const Delivery* Inbox::give_view(std::uint64_t number, Bytes json) {
  Result<plant::View> view =
      plant::parse_json(text_of(json)).and_then(plant::decode_known<plant::View>);
  if (!view) return give_gap(number, "a view cannot be read: " + view.error().message);
  view_ = std::move(*view);
  notice_ = fmt::format("view {}: {}", view_.number, fmt::join(view_.members, ", "));
  for (const auto& [names, what] :
       {std::pair{&view_.joined, "joined"}, {&view_.left, "left"}, {&view_.failed, "failed"}}) {
    if (!names->empty()) notice_ += fmt::format("; {} {}", fmt::join(*names, ", "), what);
  }
  return &(delivery_ = {.kind = Kind::kView, .number = number, .notice = notice_, .view = &view_});
}

/// Gives only a fault, since nobody else can count it.
const Delivery* Inbox::run_code(std::uint64_t number, Layout& layout, Bytes event) {
  made_.number = number;
  made_.layout = &layout;
  made_.events.clear();
  made_.taken = 0;
  const Result<> ran = layout.code->run(event, made_.events);
  if (ran) return nullptr;
  return give_gap(number, fmt::format("event {} was dropped by the channel's code: {}", number,
                                      ran.error().message));
}

const Delivery* Inbox::give_unreadable(std::uint64_t number, const Layout& layout) {
  return give_gap(number, fmt::format("event {} cannot be read: {}", number,
                                      layout.fault.empty() ? "it is malformed" : layout.fault));
}

const Delivery* Inbox::give_gap(std::uint64_t number, std::string notice) {
  notice_ = std::move(notice);
  return &(delivery_ = {.kind = Kind::kGap, .number = number, .count = 1, .notice = notice_});
}

void Inbox::add(Entry entry, Bytes bytes) {
  const std::size_t used = entries_.empty() ? 0 : entries_.back().offset + entries_.back().size;
  entry.offset = (used + kEventAlignment - 1) / kEventAlignment * kEventAlignment;
  entry.size = bytes.size();
  if (bytes_.size() < entry.offset + entry.size) bytes_.resize(entry.offset + entry.size);
  std::memcpy(&bytes_[entry.offset], bytes.data(), bytes.size());
  entries_.push_back(entry);
}

void Inbox::begin_session(std::uint64_t /*session*/) {
  if (!is_session_news_.exchange(true)) return;
  const bool is_replayed = std::exchange(is_next_session_replayed_, false);
  const bool is_cut_short = is_replaying_ && !is_replayed;
  if (is_cut_short) {
    add({.kind = Kind::kGap}, bytes_of("the appliance restarted, so the rest of the replay is "
                                       "lost; subscribe again to get it"));
  }
  add({.kind = Kind::kNewSession, .number = 1},
      bytes_of(is_replayed ? "the channel's next session begins"
                           : "a new session has begun; events before it may have been missed"));
  if (is_cut_short) add_caught_up(0);
}

void Inbox::add_caught_up(std::uint64_t number) {
  is_replaying_ = false;
  add({.kind = Kind::kCaughtUp, .number = number}, bytes_of("caught up: what follows is live"));
}

void Inbox::describe(FormatId format, Bytes description) { add({.format = format}, description); }

void Inbox::event(std::uint64_t number, FormatId format, Bytes event) {
  add({.kind = Kind::kEvent,
       .number = number,
       .count = 1,
       .format = format,
       .event_size = event.size()},
      event);
}

void Inbox::events(std::uint64_t first, const wire::native::Events& alike) {
  const auto [format, event] = wire::native::Record::at(alike.records.data());
  add({.kind = Kind::kEvent,
       .number = first,
       .count = alike.count,
       .format = format,
       .event_size = event.size()},
      alike.records.subspan(wire::native::kRecordHeaderSize));
}

void Inbox::gap(const Gap& gap) {
  add({.kind = Kind::kGap, .number = gap.number, .count = gap.count}, bytes_of(notice_of(gap)));
}

/// One of a kind that a later release has added is passed over.
void Inbox::notice(std::uint64_t number, FormatId kind, Bytes body) {
  if (kind == wire::native::kViewNotice) add({.kind = Kind::kView, .number = number}, body);
  if (kind == wire::native::kPlaceNotice && body.size() >= sizeof(wire::native::Whereabouts)) {
    add({.kind = Kind::kPlace, .number = number}, body);
  }
  if (kind == wire::native::kCaughtUpNotice) add_caught_up(number);
  if (kind == wire::native::kReplayGoesOnNotice) is_next_session_replayed_ = true;
  if (kind == wire::native::kStampNotice && body.size() >= sizeof(std::uint64_t)) {
    add({.kind = Kind::kStamp, .count = load<std::uint64_t>(body.data(), std::endian::little)},
        body);
  }
}

void Inbox::end_session() { add({.kind = Kind::kEndOfSession}, bytes_of("the session has ended")); }

void Inbox::freshness(wire::native::Receiver::Freshness now) {
  using enum wire::native::Receiver::Freshness;
  if (now == kLive) return add({.kind = Kind::kLive}, bytes_of("the stream is live again"));
  add({.kind = Kind::kStale},
      bytes_of(now == kSilent ? "the stream is stale: nothing comes from the appliance"
                              : "the stream is stale: the channel's feed has stopped"));
}

}  // namespace penstock::client

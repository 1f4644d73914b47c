#include "dataplane/archive/recorder.h"

#include "wire/native/packet.h"

namespace penstock::dataplane {

using journal::Kind;

Recorder::Recorder(const journal::Head& start, std::size_t capacity, Paging paging)
    : spool_{capacity, paging}, head_{start}, runs_{start.kind} {
  position_.set(head_.position);
  is_exposed_.set(start.is_exposed ? 1 : 0);
}

void Recorder::begin_session(const wire::SessionName& name, std::uint64_t first) {
  head_.session = head_.position;
  head_.name = name;
  head_.number = first;
  head_.is_in_session = true;
  record(Kind::kTurn, 0);
}

void Recorder::end_session() {
  if (!head_.is_in_session) return;
  head_.is_in_session = false;
  record(Kind::kTurn, 0);
}

void Recorder::add_run(std::span<const Bytes> events) {
  const Bytes first = runs_ == Kind::kRecords ? wire::native::Record::around(events.front())
                                              : wire::with_length(events.front());
  const Bytes last =
      runs_ == Kind::kRecords ? wire::native::Record::around(events.back()) : events.back();
  record(runs_, events.size(), {first.data(), last.data() + last.size()});
}

void Recorder::add_loose(const schemas::Event& event, bool is_resolved) {
  const journal::Loose tag{event.format().id(), static_cast<std::uint32_t>(event.bytes.size()),
                           is_resolved && event.resolved != schemas::kNoField ? 1U : 0U,
                           is_resolved ? event.resolved_text : std::array<std::byte, 8>{}};
  record(Kind::kLoose, 1, event.bytes, bytes_in(tag));
}

void Recorder::add_gap(Kind kind, std::uint64_t count) { record(kind, count); }

void Recorder::record(Kind kind, std::uint64_t count, Bytes body, Bytes front) {
  const bool may_push = !is_in_hole_ || end_hole();
  head_.kind = kind;
  head_.count = count;
  head_.size =
      static_cast<std::uint32_t>(front.empty() ? body.size() : padded(front.size() + body.size()));
  head_.reached += head_.has_events() ? count : kind != Kind::kTurn ? 1 : 0;
  if (!may_push || !spool_.push(head_, body, front)) [[unlikely]] {
    holes_.add(std::exchange(is_in_hole_, true) ? 0 : 1);
    missed_.add(head_.has_events() ? count : 0);
  }
  head_.number = head_.next_number();
  position_.set(head_.position = head_.end());
}

/// Only with room to spare, or a slow disk would leave a hole between every two packets.
bool Recorder::end_hole() {
  if (spool_.room() < spool_.capacity() / 2) return false;
  journal::Head mark = head_;
  mark.kind = Kind::kHole;
  mark.count = mark.size = 0;
  is_in_hole_ = !spool_.push(mark, {});
  return !is_in_hole_;
}

/// A block may have to skip the end of a lap, and a packet of malformed events makes many.
std::size_t Recorder::room() const {
  constexpr std::size_t kSpare = 256 << 10;
  return is_in_hole_ ? 0 : (std::max(spool_.room(), kSpare) - kSpare) / 2;
}

}  // namespace penstock::dataplane

#include "dataplane/archive/spool.h"

#include <algorithm>

#include "base/copy_past_cache.h"

namespace penstock::dataplane {
namespace {

/// No block has it. It sends the reader to the first line.
constexpr journal::Kind kNextLap{0};

constexpr std::size_t lines_for(const journal::Head& head) {
  return 1 + (head.size + kCacheLine - 1) / kCacheLine;
}

}  // namespace

bool Spool::push(const journal::Head& head, Bytes body, Bytes front) {
  const std::size_t count = lines_for(head);
  const std::size_t skipped = push_at_ + count > lines_.size() ? lines_.size() - push_at_ : 0;
  const auto fits = [&] { return pushed_ + skipped + count - known_tail_ <= lines_.size(); };
  if (!fits() && (known_tail_ = released(), !fits())) return false;
  if (skipped != 0) [[unlikely]] {
    const journal::Head mark{.kind = kNextLap};
    copy_line_past_cache(bytes_in(mark).data(), lines_[std::exchange(push_at_, 0)].bytes.data());
  }

  Line* next = &lines_[push_at_];
  const auto put = [&](const std::byte* line) { copy_line_past_cache(line, next++->bytes.data()); };
  const auto put_parts = [&](Bytes first, Bytes second) {
    Line line{};
    std::copy_n(second.data(), second.size(),
                std::copy_n(first.data(), first.size(), line.bytes.data()));
    put(line.bytes.data());
  };
  put(bytes_in(head).data());
  if (!front.empty()) {
    const Bytes beside = body.first(std::min(body.size(), kCacheLine - front.size()));
    put_parts(front, beside);
    body = body.subspan(beside.size());
  }
  for (; body.size() >= kCacheLine; body = body.subspan(kCacheLine)) put(body.data());
  if (!body.empty()) put_parts({}, body);

  pushed_ += skipped + count;
  push_at_ = push_at_ + count == lines_.size() ? 0 : push_at_ + count;
  return true;
}

void Spool::publish() {
  if (std::exchange(published_, pushed_) == pushed_) return;
  await_copies_past_cache();
  // Release: a reader that sees the head must also see the blocks.
  head_.store(pushed_, std::memory_order_release);
}

const journal::Head* Spool::take() {
  if (taken_ == head_.load(std::memory_order_acquire)) return nullptr;
  const auto head_at = [&] {
    return reinterpret_cast<const journal::Head*>(&lines_[taken_ % lines_.size()]);
  };
  if (head_at()->kind == kNextLap) taken_ += lines_.size() - taken_ % lines_.size();
  const journal::Head* head = head_at();
  taken_ += lines_for(*head);
  return head;
}

}  // namespace penstock::dataplane

#include "matcher/memory/window.h"

#include <algorithm>
#include <utility>

namespace penstock::matcher {
namespace {

/// How many keys one event may ask for room, so that its cost is bounded.
constexpr int kMaxVictims = 16;

}  // namespace

Window::Window(Key length, std::size_t slots, std::size_t capacity)
    : length_{length}, queues_{slots}, marks_{capacity + 1} {}

Recollection Window::step(KeySlot key, Key time, bool is_counted) {
  if (std::exchange(session_, key.session) != key.session) ever_used_ = free_ = highest_ = 0;
  highest_ = std::max(highest_, key.slot);
  Queue& queue = queues_[key.slot];
  if (queue.session != key.session) queue = {.session = key.session};

  queue.now = std::max(queue.now, time);
  while (queue.count != 0 && queue.now - marks_[queue.oldest].time >= length_) pop(queue);
  if (is_counted) push(queue);
  if (queue.lost && queue.now - *queue.lost < length_) return std::nullopt;
  return queue.count;
}

void Window::push(Queue& queue) {
  if (free_ == kNone && ever_used_ + 1 == marks_.size() && !make_room()) {
    queue.lost = queue.now;
    return;
  }
  const Link link = free_ != kNone ? std::exchange(free_, marks_[free_].next) : ++ever_used_;
  marks_[link] = {.time = queue.now};
  (queue.count++ == 0 ? queue.oldest : marks_[queue.newest].next) = link;
  queue.newest = link;
}

void Window::pop(Queue& queue) {
  const Link link = queue.oldest;
  queue.oldest = std::exchange(marks_[link].next, free_);
  free_ = link;
  --queue.count;
}

/// Keys take turns, so those that have fallen silent give back what they hold.
bool Window::make_room() {
  for (int i = 0; i < kMaxVictims; ++i) {
    victim_ = victim_ % highest_ + 1;
    Queue& queue = queues_[victim_];
    if (queue.session != session_ || queue.count == 0) continue;
    queue.lost = std::max<Recollection>(queue.lost, marks_[queue.oldest].time);
    pop(queue);
    return true;
  }
  return false;
}

}  // namespace penstock::matcher

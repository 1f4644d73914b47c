#include "dataplane/graph/conduit.h"

#include <utility>

namespace penstock::dataplane {

void Conduit::add(const Item& item, Bytes bytes, const FeedState& feed) {
  if (!covers(feed)) return;
  // While it is full, a notice is left to grow rather than take the room of the next event.
  const bool is_full =
      (untold_.missed | later_.missed) != 0 && pipe_.queued_bytes() > settings_.capacity / 2;
  if (!is_full && catch_up(&feed) && push(item, bytes)) return;
  miss(1);
  lost_.add();
}

void Conduit::add_gap(std::uint64_t count, const FeedState& feed) {
  if (!covers(feed)) return;
  catch_up(&feed);
  miss(count);
  catch_up(&feed);
}

void Conduit::miss(std::uint64_t count) {
  Untold& latest = untold_.has_ended ? later_ : untold_;
  if (count != 0) latest = {.missed = latest.missed + count};
}

void Conduit::end_session(const FeedState& feed) {
  if (covers(feed)) (later_.missed != 0 ? later_ : untold_).has_ended = true;
  catch_up(nullptr);
}

bool Conduit::catch_up(const FeedState* feed) {
  while (untold_.missed != 0 || untold_.has_ended) {
    if (untold_.missed != 0 && !push({.kind = Item::Kind::kGap}, bytes_in(untold_.missed)))
      return false;
    untold_.missed = 0;
    if (!untold_.has_ended) break;
    if (!push({.kind = Item::Kind::kEndOfSession}, {})) return false;
    untold_ = std::exchange(later_, {});
    told_.reset();
  }
  if (feed == nullptr || told_ == *feed || !covers(*feed)) return true;
  if (!push({.kind = Item::Kind::kFeed}, std::as_bytes(std::span{feed, 1}))) return false;
  told_ = *feed;
  return true;
}

void Conduit::finish(std::uint64_t missed) {
  miss(missed);
  lost_.add(missed);
  spare_ = 0;
  catch_up(nullptr);
}

bool Conduit::push(Item item, Bytes bytes) {
  // A run from one source is one turn. Relaxed: the turns order items, and publish nothing.
  if (turn_ == 0 || settings_.turns->load(std::memory_order_relaxed) != turn_) {
    turn_ = settings_.turns->fetch_add(1, std::memory_order_relaxed) + 1;
  }
  item.turn = turn_;
  return pipe_.push(item, bytes, spare_);
}

}  // namespace penstock::dataplane

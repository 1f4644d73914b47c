#include "client/files/net/reception.h"

#include <algorithm>

#include "client/files/disk/lineage.h"
#include "client/files/disk/memo.h"

namespace penstock::client::files {

void Reception::resume() {
  for (const Memo& memo : load_memos(home_.folder)) {
    if (memo.subscription != home_.subscription || transfers_.size() == kMaxFetching) continue;
    for (const PeerId id : memo.lineage) note({.name = memo.offer.name, .sender = {id}});
    note(memo.offer);
    open(memo.offer, memo.peers);
  }
}

void Reception::take(const Offer& offer) {
  if (is_closed_) return;
  if (const Result<> checked = check(offer); !checked) {
    if (!std::exchange(senders_.note({.sender = offer.sender}).is_settled, true))
      report_(unavailable("{:.300}: {}", offer.name, checked.error().message));
    return;
  }
  Senders::Known& sender = note(offer);
  if (sender.is_settled || join_to_transfer(offer)) return;
  // One that nobody has answered may be of a sender that is long gone.
  const auto is_alive = [](const auto& each) {
    return each->is_fetching() && each->download().has_heard();
  };
  if (wanted_ && std::cmp_greater_equal(std::ranges::count_if(transfers_, is_alive), *wanted_))
    return;
  if (backlog().files < kMaxFetching) return open(offer, {});
  if (!std::exchange(sender.has_been_put_off, true)) {
    report_(unavailable("{}: it may be missed, as {} files are on their way", offer.name,
                        kMaxFetching));
  }
}

/// The sender of the file that is there is not settled, as it may not have heard that it came.
Senders::Known& Reception::note(const Offer& offer) {
  if (!senders_.knows(offer.sender.id)) {
    const std::vector<PeerId> lineage = load_lineage(home_.folder, offer.name);
    for (const PeerId id : lineage)
      senders_.note({.name = offer.name, .sender = {id}}).is_settled |= id != lineage.back();
  }
  return senders_.note(offer);
}

bool Reception::join_to_transfer(const Offer& offer) {
  Transfer* latest = nullptr;
  for (const auto& each : transfers_) {
    if (!each->is_fetching() || each->offer().name != offer.name) continue;
    latest = each.get();
    const Links::Standing standing = each->standing_of(offer.sender.id);
    if (standing == Links::Standing::kStranger) continue;
    // An offer may be overtaken by its sender's farewell. But one that was given up is back.
    if (standing == Links::Standing::kFailed) {
      each->leave(Clock::now());
      open(offer, each->download().peers());
    }
    return true;
  }
  if (latest == nullptr || latest->offer().content != offer.content) return false;
  if (senders_.note(latest->offer()).rank > senders_.note(offer).rank) return false;
  latest->add_sender(offer);
  return true;
}

void Reception::open(const Offer& offer, std::span<const Card> peers) {
  home_.folder.open_again();
  Result<std::unique_ptr<Transfer>> transfer =
      Transfer::open(home_, offer, peers, senders_.lineage_of(offer));
  if (!transfer) return give_up(offer, transfer.error());
  transfers_.push_back(std::move(*transfer));
}

/// Files of one name take turns too, as they share a hidden one.
void Reception::give_turns() {
  std::set<std::string_view> names;
  for (const auto& each : transfers_) {
    if (names.size() == std::min<std::uint64_t>(kMaxBegun, wanted_.value_or(kMaxBegun))) break;
    if (each->is_fetching() && names.insert(each->offer().name).second) each->begin();
  }
}

Instant Reception::step(Instant now) {
  give_turns();
  Instant due = kNever;
  for (const auto& each : transfers_) {
    const bool was_fetching = each->is_fetching();
    const Outcome<Instant> next = each->step(Clock::now());
    due = std::min(due, next.value_or(now));
    if (was_fetching && each->download().is_stored()) {
      conclude(*each, now);
      due = now;
    } else if (was_fetching && !next) {
      if (each->standing_of(each->offer().sender.id) == Links::Standing::kLeft)
        senders_.note(each->offer()).is_settled = true;
      give_up(each->offer(), next.error());
    }
  }
  stop_giving(now);
  transfers_.remove_if([&](const auto& each) { return each->has_left(now); });
  return due;
}

void Reception::stop_giving(Instant now) {
  std::vector<Transfer*> giving;
  for (const auto& each : transfers_) {
    if (each->is_fetching() || each->is_leaving()) continue;
    // While the sender is there, more receivers may come.
    const Download& download = each->download();
    const bool may_be_needed = download.sender() != nullptr || download.expects_return(now);
    const bool is_of_use = download.is_needed() || (!is_closed_ && may_be_needed);
    is_of_use ? giving.push_back(each.get()) : each->leave(now);
  }
  std::stable_partition(giving.begin(), giving.end(),
                        [](const Transfer* each) { return !each->download().is_needed(); });
  for (std::size_t i = 0; i + kMaxGiving < giving.size(); ++i) giving[i]->leave(now);
}

void Reception::conclude(const Transfer& transfer, Instant now) {
  const Offer& offer = transfer.offer();
  remove_memo(home_.folder, offer.name);
  senders_.settle_up_to(offer);
  save_lineage(home_.folder, offer.name, senders_.lineage_of(offer));
  for (const auto& each : transfers_) {
    if (each->is_fetching() && senders_.note(each->offer()).is_settled)
      each->leave(now, "a later file of that name has come");
  }
  report_(Arrival{offer.name, home_.folder.path() / offer.name, offer.content.size,
                  offer.attributes, transfer.download().spoilt_pieces()});
  if (wanted_ && --*wanted_ == 0) close(true, now);
}

void Reception::give_up(const Offer& offer, const Setback& why) {
  if (why.is_refusal) senders_.note(offer).is_settled = true;
  report_(tl::unexpected{Setback{{fmt::format("{}: {}", offer.name, why.message)},
                                 why.is_refusal && wanted_.has_value()}});
}

void Reception::close(bool lingers, Instant now) {
  is_closed_ = true;
  for (const auto& each : transfers_) {
    if (!lingers || each->is_fetching()) each->leave(now);
  }
}

Backlog Reception::backlog() const {
  Backlog backlog;
  for (const auto& each : transfers_) {
    if (!each->is_fetching()) continue;
    ++backlog.files;
    backlog.done += each->download().done();
    backlog.size += each->offer().content.size;
  }
  return backlog;
}

void Reception::add_sockets(std::vector<int>& sockets) const {
  for (const auto& each : transfers_) each->add_sockets(sockets);
}

}  // namespace penstock::client::files

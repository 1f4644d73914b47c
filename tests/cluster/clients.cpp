#include "tests/cluster/clients.h"

#include <algorithm>
#include <cstring>

namespace penstock::cluster_test {

std::optional<nic::UdpMessage> Desk::poll(Instant now) {
  const auto request = receiver_.poll(now);
  if (!request) return std::nullopt;
  return nic::UdpMessage{
      address, request->to, {request->datagram.begin(), request->datagram.end()}};
}

void Desk::begin_session(std::uint64_t /*session*/) {
  if (++sessions > 1) items.emplace_back();
}

void Desk::event(std::uint64_t /*number*/, FormatId /*format*/, Bytes event) {
  Tick tick;
  std::memcpy(&tick, event.data(), sizeof tick);
  items.emplace_back(tick);
  latest_[tick.sender] = tick.id;
}

void Desk::gap(const wire::native::Receiver::Gap& gap) {
  items.emplace_back();
  missing += gap.count;
}

std::uint64_t Desk::next_wanted(std::uint32_t sender, std::uint64_t id) const {
  if (id == 0 && sender < began_after_.size()) id = began_after_[sender];
  do {
    ++id;
  } while (Tick::number(id, sender).key >= keys_);
  return id;
}

bool Desk::has_last_of(std::span<const std::uint64_t> sent) const {
  for (std::uint32_t sender = 0; sender < sent.size(); ++sender) {
    const auto latest = latest_.find(sender);
    if (next_wanted(sender, latest != latest_.end() ? latest->second : 0) <= sent[sender])
      return false;
  }
  return true;
}

::testing::AssertionResult Desk::accounts_for(std::span<const std::uint64_t> sent) const {
  std::vector<std::uint64_t> latest(sent.size());
  std::vector<bool> is_excused(sent.size());
  for (const std::optional<Tick>& tick : items) {
    if (!tick) {
      is_excused.assign(sent.size(), true);
      continue;
    }
    const std::uint64_t before = std::exchange(latest.at(tick->sender), tick->id);
    const bool skips = tick->id > next_wanted(tick->sender, before) && !is_excused[tick->sender];
    // A restarted appliance does not know what it had delivered before its new session.
    const bool repeats = tick->id <= before && !(is_killed && is_excused[tick->sender]);
    if (tick->key >= keys_ || repeats || skips) {
      return ::testing::AssertionFailure() << "the desk at " << node << " got tick " << tick->id
                                           << " of sender " << tick->sender << " after " << before;
    }
    is_excused[tick->sender] = false;
  }
  for (std::uint32_t sender = 0; sender < sent.size(); ++sender) {
    if (next_wanted(sender, latest[sender]) > sent[sender] || is_excused[sender]) continue;
    return ::testing::AssertionFailure()
           << "the desk at " << node << " has stopped at tick " << latest[sender] << " of sender "
           << sender << ", who has sent " << sent[sender];
  }
  return ::testing::AssertionSuccess();
}

::testing::AssertionResult Desk::is_complete(std::span<const std::uint64_t> sent) const {
  const auto notice = std::ranges::find_if(items, [](const auto& each) { return !each; });
  if (notice == items.end()) return accounts_for(sent);
  return ::testing::AssertionFailure()
         << "the desk at " << node << " has " << sessions << " sessions, and a notice after "
         << notice - items.begin() << " of " << items.size() << " items";
}

}  // namespace penstock::cluster_test

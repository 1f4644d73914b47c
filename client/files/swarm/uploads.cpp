#include "client/files/swarm/uploads.h"

namespace penstock::client::files {

Result<> Uploads::take(PeerId peer, const Message& message) {
  if (!std::holds_alternative<AskBlock>(message) && !std::holds_alternative<AskDigests>(message))
    return {};
  std::deque<Message>& requests = waiting_[peer];
  if (requests.size() == kDepth) return fail("it asks for too much at once");
  requests.push_back(message);
  return {};
}

Result<> Uploads::give(const Manifest& manifest, const Finder& find) {
  // So that the process hears its peers in between, however many there are.
  constexpr int kMostAtOnce = 64;
  auto turn = waiting_.upper_bound(latest_);
  for (std::size_t passed = 0, given = 0; passed < waiting_.size() && given < kMostAtOnce;) {
    if (turn == waiting_.end()) turn = waiting_.begin();
    auto& [peer, requests] = *turn;
    if (!post_.has_room(peer)) {
      ++passed;
      ++turn;
      continue;
    }
    TRY_ASSIGN(const Bytes body, answer_to(requests.front(), manifest, find));
    post_.say(latest_ = peer, Answer{body});
    requests.pop_front();
    turn = requests.empty() ? waiting_.erase(turn) : std::next(turn);
    passed = 0;
    ++given;
  }
  return {};
}

Result<Bytes> Uploads::answer_to(const Message& request, const Manifest& manifest,
                                 const Finder& find) {
  if (const auto* ask = std::get_if<AskDigests>(&request)) {
    const auto rest = std::span{manifest.digests}.subspan(ask->first);
    return std::as_bytes(rest.first(std::min(rest.size(), kDigestsInAnswer)));
  }
  const auto& [index, mix] = std::get<AskBlock>(request);
  TRY_ASSIGN(const Piece* piece, find(index));
  if (piece == nullptr || !piece->span().contains(mix)) return Bytes{};
  piece->make(mix, block_);
  return Bytes{block_};
}

}  // namespace penstock::client::files

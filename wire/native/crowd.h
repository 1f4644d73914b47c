#pragma once

#include <array>
#include <cstdint>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/endpoint.h"
#include "wire/native/packet.h"

namespace penstock::wire::native {

/// Notices when several subscribers of a group miss the same packet, so that one repair serves all.
/// Used by one thread. Never allocates.
class Crowd {
 public:
  enum class Answer { kToAsker, kToGroup, kNone };

  Answer judge(std::uint64_t session, Position wanted, Endpoint asker, Instant now) {
    const std::uint64_t key = (session + wanted.number + wanted.offset) * kGoldenSpread;
    Loss& loss = losses_.at((key >> 32) % losses_.size());
    if (loss.session != session || loss.start != wanted || now - loss.answered_at > kMemory) {
      loss = {session, wanted, asker, now};
      return Answer::kToAsker;
    }
    if (loss.went_to_group && now - loss.answered_at < kOnItsWay) return Answer::kNone;
    loss.answered_at = now;
    loss.went_to_group = asker != std::exchange(loss.asker, asker);
    return loss.went_to_group ? Answer::kToGroup : Answer::kToAsker;
  }

 private:
  static constexpr Duration kMemory = std::chrono::milliseconds{50};
  /// Shorter than any subscriber waits before it asks again.
  static constexpr Duration kOnItsWay = std::chrono::milliseconds{2};

  struct Loss {
    std::uint64_t session = 0;
    Position start;
    Endpoint asker;  ///< the last to be answered
    Instant answered_at;
    bool went_to_group = false;
  };

  std::array<Loss, 1024> losses_{};
};

}  // namespace penstock::wire::native

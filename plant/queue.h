#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/format_id.h"

/// A queue is a subscription whose clients fetch its events from the journal, and acknowledge them.
namespace penstock::plant {

struct Queue {
  std::string name;
  std::string channel;
  std::string filter;

  /// A durable subscription: one client at a time, which gets every event in order.
  bool is_durable = false;
  std::string follow;
  bool include_status = false;

  // For any other.
  std::string key;  ///< a field, whose equal values go to one member; empty for none
  Duration ack_within = std::chrono::seconds{30};
  std::uint32_t max_tries = 5;

  std::string owner;         ///< a user's name; empty for the plant's own
  std::uint64_t origin = 0;  ///< the position in the journal at which it began
};

/// What a member says in one call. An event is named by its `QueueRecord::id`.
struct QueueCall {
  std::string member;
  bool is_first = false;
  bool is_last = false;
  std::vector<std::uint64_t> acknowledged;

  /// Without this the call only acknowledges, or leaves.
  bool fetches = false;
  std::uint64_t room = 0;
  Duration wait{0};                    ///< for something to give
  std::vector<std::uint64_t> formats;  ///< whose descriptions it has
  /// Of a durable subscription: the id of the last record that it has had, or 0.
  std::uint64_t after = 0;
  // Of any other: what it has had and not acknowledged.
  std::vector<std::uint64_t> waiting;
  std::vector<std::uint64_t> taken;  ///< by its program
};

/// The answer to a call is a row of these, little-endian, each followed by its bytes and padding
/// to 8.
struct QueueRecord {
  enum class Kind : std::uint16_t {
    kEvent = 1,
    kDescription,
    kGap,  ///< `number` counts the events, and the bytes say why
    kNewSession,
    kEndOfSession,
    kRevoked,  ///< the event is no longer this member's
    kMark,     ///< only its id counts
  };

  std::uint64_t id = 0;  ///< the position in the journal just after it
  std::uint64_t number = 0;
  FormatId format{};
  std::uint32_t size = 0;
  Kind kind = Kind::kEvent;
  std::uint16_t tries = 0;  ///< before this one

  void append_to(std::string& answer, Bytes bytes = {}) const {
    QueueRecord own = *this;
    own.size = static_cast<std::uint32_t>(bytes.size());
    answer.append(text_of(bytes_in(own))).append(text_of(bytes));
    answer.resize(padded(answer.size()));
  }
};
static_assert(sizeof(QueueRecord) == 32 && std::endian::native == std::endian::little);

}  // namespace penstock::plant

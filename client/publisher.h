#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/bytes.h"
#include "base/result.h"
#include "client/appliance.h"

namespace penstock::client {

/// Sends events of one format to a native channel. A thread of its own resends what the appliance
/// missed, and finds the appliance again after a restart. Calls that wait give up once the
/// appliance has taken nothing for its timeout. Any thread may call it, but not a forked child.
class Publisher {
 public:
  /// Refuses a format that does not fit the channel's schema, naming the field. A null one is
  /// the schema's own. If it `is_durable`, an event is acknowledged only once it is in the journal
  /// and synced.
  static Outcome<Publisher> open(const Appliance& appliance, std::string_view channel,
                                 ndr::FormatPtr format, bool is_durable = false);
  Publisher(Publisher&&) noexcept;
  Publisher& operator=(Publisher&&) noexcept;
  /// Flushes first.
  ~Publisher();

  /// Takes a struct with pointers. Waits while too much is unacknowledged. After an error the
  /// event has not been taken.
  Outcome<> publish(const void* object);
  /// The same for an event that already has offsets.
  Outcome<> publish_event(Bytes event);

  /// Whether `publish` would return at once, and the wait until it would. These are for a caller
  /// that has to stay free for signals, and so waits on another thread.
  [[nodiscard]] bool has_room() const;
  Outcome<> wait_for_room();

  /// Fails once it has been refused for good.
  [[nodiscard]] Result<> standing() const;

  /// Waits until the appliance has every event. Fails, once, if it dropped some as bad.
  Outcome<> flush();
  /// Ends it, so that closing waits for nothing.
  void abandon();

 private:
  class State;
  explicit Publisher(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace penstock::client

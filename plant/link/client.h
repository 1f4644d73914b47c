#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <utility>

#include "base/clock.h"
#include "base/result.h"
#include "plant/capture.h"
#include "plant/link/connection.h"
#include "plant/plant.h"
#include "plant/report.h"

namespace penstock::plant {

/// What a data plane said to a change.
struct Verdict {
  std::optional<Error> refusal;  ///< if set, nothing has changed
};

/// Calls the `Service` behind a `Server`. Each call makes its own connection, so any thread may
/// make one. An error means that no answer came: a change may or may not have been made.
class Client {
 public:
  /// Calls give up as soon as the descriptor `cancel` is readable. A change gets `shard_time` more
  /// for each worker of each channel that it may start.
  explicit Client(std::filesystem::path socket, int cancel = -1, Duration shard_time = {})
      : socket_{std::move(socket)}, cancel_{cancel}, shard_time_{shard_time} {}

  /// The version of the protocol that the data plane speaks.
  [[nodiscard]] Result<std::uint16_t> hello(Duration timeout) const;
  [[nodiscard]] Result<Verdict> apply(const Change& change, Duration timeout) const;
  [[nodiscard]] Result<Verdict> reconcile(const Plant& plant, Duration timeout) const;
  /// The whole report, once all earlier changes are made.
  [[nodiscard]] Result<Report> report(Duration timeout) const;
  /// Waits for no change.
  [[nodiscard]] Result<Report> inspect(const Inquiry& inquiry, Duration timeout) const;
  /// Nor does this. The inner error is the data plane's refusal.
  [[nodiscard]] Result<Result<std::string>> capture(const CaptureOrder& order,
                                                    Duration timeout) const;

 private:
  [[nodiscard]] Result<Message> call(const Message& request, Duration timeout) const;

  std::filesystem::path socket_;
  int cancel_;
  Duration shard_time_;
};

}  // namespace penstock::plant

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>

#include "base/clock.h"
#include "ctl/daemon/api/request.h"
#include "ctl/daemon/refusal.h"
#include "plant/coding/json.h"

namespace penstock::ctl {

/// A file of JSON Lines. A request is written before it is carried out, so that no change can
/// escape it, and a refusal follows in a line of its own. Any thread may use it.
class AuditLog {
 public:
  static constexpr std::size_t kMaxBody = 16 << 10;  ///< more is cut off
  static constexpr std::size_t kMaxRead = 16 << 20;

  /// For each user but an administrator, so that none can fill the disk.
  static constexpr std::size_t kMaxBytesInHour = 16 << 20;

  enum class Sync { kNow, kLater };

  explicit AuditLog(std::filesystem::path file) : file_{std::move(file)} {}

  /// Counts the most that a request can add against its user, unless that is over the limit.
  bool make_room_for(const Request& request, Instant now);
  /// Returns the entry's id.
  Result<std::string> note(const Request& request, Sync sync);
  void note_refusal(const std::string& id, const Refusal& refusal);

  /// The latest entries, oldest first, each with its refusal.
  [[nodiscard]] Result<plant::Json> latest(std::size_t count) const;

 private:
  Result<> append(const plant::Json& entry, Sync sync);

  std::filesystem::path file_;
  std::mutex mutex_;
  Instant hour_ends_;
  std::map<std::string, std::size_t> bytes_of_user_;
};

}  // namespace penstock::ctl

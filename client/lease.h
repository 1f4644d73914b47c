#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "client/api_client.h"
#include "plant/plant.h"

namespace penstock::client {

/// A subscription that lasts as long as this object, and at most a few seconds longer than its
/// process. A thread of its own renews it, and takes it again after the appliance has restarted.
class Lease {
 public:
  static constexpr Duration kRenewEvery = std::chrono::seconds{1};
  /// Short, since events are missed from a restart until the lease is taken again.
  static constexpr Duration kRetryEvery = std::chrono::milliseconds{100};

  /// Called on the lease's thread.
  struct Watch {
    std::function<void()> on_lapse;   ///< before it is taken again
    std::function<void()> on_return;  ///< after that
    std::function<void()> on_refusal;
  };

  struct Wish {
    plant::Subscription subscription;  ///< its name is not used
    bool is_direct = false;            ///< publishers are to send to it themselves
    /// Only for the first time, or a restart would bring the same events again.
    std::string from;
    bool is_patient = false;  ///< an appliance that is down counts as one that has restarted
  };

  /// Returns once the subscription is in force.
  static Outcome<std::unique_ptr<Lease>> take(const ApiClient& api, Wish wish, Watch watch);
  ~Lease();

  /// How the latest renewal went. Renewals go on after any failure but a refusal.
  [[nodiscard]] Outcome<> standing() const;

 private:
  Lease(const ApiClient& api, Wish wish, Watch watch);
  Outcome<> put(const ApiClient& api, const std::stop_token& stop,
                const std::string& from = {}) const;
  Outcome<> renew(const std::stop_token& stop);
  void renew_until(const std::stop_token& stop);

  ApiClient api_;
  Wish wish_;
  Watch watch_;
  std::string path_;
  bool has_lapsed_ = false;  ///< the thread's own
  mutable std::mutex mutex_;
  Outcome<> standing_;
  std::jthread renewer_;
};

}  // namespace penstock::client

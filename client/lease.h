#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "client/api_client.h"
#include "plant/plant.h"

namespace penstock::client {

/// A subscription that lasts as long as this object, and at most a few seconds longer than its
/// process. A thread of its own renews it, and takes it again after the appliance has restarted.
/// That thread inherits the caller's signal mask.
class Lease {
 public:
  static constexpr Duration kRenewEvery = std::chrono::seconds{1};

  /// Returns once the subscription is in force. Its name is not used.
  static Result<std::unique_ptr<Lease>> take(const ApiClient& api,
                                             plant::Subscription subscription);
  ~Lease();

  /// How the latest renewal went. Renewals go on after a failure.
  [[nodiscard]] Result<> standing() const;

 private:
  Lease(ApiClient api, plant::Subscription subscription);
  Result<> renew() const;
  void renew_until(const std::stop_token& stop);

  ApiClient api_;
  plant::Subscription subscription_;
  std::string path_;
  mutable std::mutex mutex_;
  Result<> standing_;
  std::jthread renewer_;
};

}  // namespace penstock::client

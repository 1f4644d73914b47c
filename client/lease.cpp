#include "client/lease.h"

#include <unistd.h>

#include <condition_variable>
#include <nlohmann/json.hpp>
#include <random>
#include <tuple>

#include "plant/codec.h"

namespace penstock::client {

Result<std::unique_ptr<Lease>> Lease::take(const ApiClient& api, plant::Subscription subscription) {
  std::unique_ptr<Lease> lease{new Lease{api, std::move(subscription)}};
  TRY(lease->renew());
  lease->renewer_ =
      std::jthread{[held = lease.get()](const std::stop_token& stop) { held->renew_until(stop); }};
  return lease;
}

Lease::Lease(ApiClient api, plant::Subscription subscription)
    : api_{std::move(api)},
      subscription_{std::move(subscription)},
      path_{fmt::format("/v1/leases/{}-{:08x}", getpid(), std::random_device{}())} {}

Lease::~Lease() {
  if (!renewer_.joinable()) return;
  renewer_.request_stop();
  renewer_.join();
  // A lease that cannot be given back runs out.
  if (standing_) std::ignore = api_.remove(path_);
}

Result<> Lease::standing() const {
  const std::scoped_lock lock{mutex_};
  return standing_;
}

Result<> Lease::renew() const {
  Json body = plant::encode(subscription_);
  body.erase("name");
  return api_.put(path_, body);
}

void Lease::renew_until(const std::stop_token& stop) {
  std::condition_variable_any pause;
  std::unique_lock lock{mutex_};
  while (!pause.wait_for(lock, stop, kRenewEvery, [&] { return stop.stop_requested(); })) {
    lock.unlock();
    Result<> renewed = renew();
    lock.lock();
    standing_ = std::move(renewed);
  }
}

}  // namespace penstock::client

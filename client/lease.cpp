#include "client/lease.h"

#include <condition_variable>
#include <nlohmann/json.hpp>
#include <tuple>

#include "base/random.h"
#include "client/os/process.h"
#include "plant/coding/codec.h"

namespace penstock::client {

Outcome<std::unique_ptr<Lease>> Lease::take(const ApiClient& api, Wish wish, Watch watch) {
  std::unique_ptr<Lease> lease{new Lease{api, std::move(wish), std::move(watch)}};
  lease->standing_ = lease->put(lease->api_, {}, lease->wish_.from);
  if (!lease->standing_ && (lease->standing_.error().is_refusal || !lease->wish_.is_patient)) {
    return setback_of(lease->standing_);
  }
  TRY_ASSIGN(lease->renewer_, start_thread(std::bind_front(&Lease::renew_until, lease.get())));
  return lease;
}

Lease::Lease(const ApiClient& api, Wish wish, Watch watch)
    : api_{api.apart()},
      wish_{std::move(wish)},
      watch_{std::move(watch)},
      path_{"/v1/leases/" + random_name()} {}

Lease::~Lease() {
  if (!renewer_.joinable()) return;
  renewer_.request_stop();
  renewer_.join();
  // A lease that cannot be given back runs out.
  if (standing_) std::ignore = api_.within(kRenewEvery).remove(path_);
}

Outcome<> Lease::standing() const {
  const std::scoped_lock lock{mutex_};
  return standing_;
}

Outcome<> Lease::put(const ApiClient& api, const std::stop_token& stop,
                     const std::string& from) const {
  Json body = plant::encode(wish_.subscription);
  if (wish_.is_direct) body["direct"] = true;
  if (!from.empty()) body["from"] = from;
  body.erase("name");
  if (const auto answer = api.call("PUT", path_, body, stop); !answer) return setback_of(answer);
  return {};
}

Outcome<> Lease::renew(const std::stop_token& stop) {
  const ApiClient::Answer answer = api_.call("PATCH", path_, nullptr, stop);
  if (answer) return {};
  if (!answer.error().is_refusal) return setback_of(answer);
  has_lapsed_ = true;
  watch_.on_lapse();
  // Only a channel's homes have its journal and its views.
  Outcome<> taken = api_.ask_around([&](const ApiClient& one) { return put(one, stop); });
  if (!taken) api_.turn_away();  // this one is ready, and yet may be drained or cut off
  return taken;
}

void Lease::renew_until(const std::stop_token& stop) {
  std::condition_variable_any pause;
  std::unique_lock lock{mutex_};
  const auto is_stopped = [&] { return stop.stop_requested(); };
  while (!pause.wait_for(lock, stop, standing_ ? kRenewEvery : kRetryEvery, is_stopped)) {
    lock.unlock();
    Outcome<> renewed = renew(stop);
    if (renewed && std::exchange(has_lapsed_, false)) watch_.on_return();
    lock.lock();
    if (is_stopped()) return;
    standing_ = std::move(renewed);
    if (!standing_ && standing_.error().is_refusal) return watch_.on_refusal();
  }
}

}  // namespace penstock::client

#include "client/publishing/demand_watch.h"

#include <condition_variable>
#include <nlohmann/json.hpp>
#include <tuple>

#include "base/random.h"
#include "client/os/process.h"
#include "plant/coding/codec.h"

namespace penstock::client {
namespace {

/// While it holds events back, since a new subscriber waits for it to ask.
constexpr Duration kAskOften = std::chrono::milliseconds{100};
constexpr Duration kAskSeldom = std::chrono::seconds{1};

}  // namespace

Error has_become_direct(std::string_view channel) {
  return {
      fmt::format("channel '{}' has been added again with --direct, and its subscribers may lack "
                  "the latest events; open another publisher",
                  channel)};
}

Outcome<std::unique_ptr<DemandWatch>> DemandWatch::start(Settings settings, Follower follower) {
  const Instant deadline = Clock::now() + settings.api.timeout();
  settings.api = settings.api.within(plant::kDemandTerm);
  std::unique_ptr<DemandWatch> watch{new DemandWatch{std::move(settings), std::move(follower)}};
  for (Outcome<> asked = watch->ask({}); !asked && watch->settings_.is_direct;
       asked = watch->ask({})) {
    if (asked.error().is_refusal || Clock::now() >= deadline) return setback_of(asked);
    std::this_thread::sleep_for(kAskOften);
  }
  TRY_ASSIGN(watch->thread_, start_thread(std::bind_front(&DemandWatch::ask_until, watch.get())));
  return watch;
}

DemandWatch::DemandWatch(Settings settings, Follower follower)
    : settings_{std::move(settings)},
      follower_{std::move(follower)},
      path_{"/v1/publishers/" + random_name()} {}

DemandWatch::~DemandWatch() {
  thread_ = {};
  // Or else the next change would wait for its term to run out.
  if (version_ != 0) std::ignore = settings_.api.remove(path_);
}

Outcome<> DemandWatch::ask(const std::stop_token& stop) {
  const Instant asked_at = Clock::now();
  is_acknowledged_ = true;
  const ApiClient::Answer reply = settings_.api.call(
      "PUT", path_, plant::encode(plant::DemandQuestion{settings_.channel, version_}), stop);
  if (!reply) return setback_of(reply);
  if (Outcome<> followed = follow(*reply); !followed) return followed;
  follower_.extend(asked_at + plant::kDemandTerm);
  return {};
}

void DemandWatch::refresh() {
  const std::scoped_lock lock{asking_};
  std::ignore = ask({});
}

Outcome<> DemandWatch::follow(const Json& reply) {
  const Json version = reply.value("version", Json{});
  if (!version.is_number_unsigned()) return fail("the appliance's demand has no version");
  if (version == version_) return {};
  Result<std::unique_ptr<Dispatch>> dispatch = nullptr;
  if (reply.contains("demand")) {
    dispatch =
        plant::decode_known<plant::Demand>(reply.at("demand")).and_then([&](plant::Demand demand) {
          return Dispatch::make(std::move(demand), settings_.format);
        });
  }
  if (!dispatch && settings_.is_direct) return Failure{dispatch.error()};
  if (dispatch && *dispatch && (*dispatch)->demand().is_direct &&
      !std::exchange(settings_.is_direct, true))
    return Failure{has_become_direct(settings_.channel)};
  follower_.replace(dispatch ? std::move(*dispatch) : nullptr);
  version_ = version;
  is_acknowledged_ = false;
  return {};
}

void DemandWatch::ask_until(const std::stop_token& stop) {
  std::condition_variable_any pause;
  std::unique_lock lock{asking_};
  const auto time_to_wait = [&] {
    return !is_acknowledged_ ? Duration::zero() : version_ != 0 ? kAskOften : kAskSeldom;
  };
  while (!pause.wait_for(lock, stop, time_to_wait(), [&] { return stop.stop_requested(); })) {
    if (version_ == 0 && is_acknowledged_ && !has_published_.exchange(false)) continue;
    // Any other publisher is refused by the data plane.
    if (const Outcome<> asked = ask(stop);
        !asked && asked.error().is_refusal && settings_.is_direct)
      return follower_.refuse(asked.error());
  }
}

}  // namespace penstock::client

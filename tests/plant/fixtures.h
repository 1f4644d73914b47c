#pragma once

#include <gmock/gmock.h>
#include <sys/eventfd.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "plant/link/server.h"
#include "tests/support/scratch_folder.h"

namespace penstock::plant {

inline Endpoint at(std::string_view address) { return parse_endpoint(address).value(); }

inline Channel channel(std::string name, std::string_view line) {
  return {.name = std::move(name), .schema = "itch50", .listen = {at(line)}};
}

inline Subscription subscription(std::string name, std::string from, std::string_view to) {
  return {.name = std::move(name), .channel = std::move(from), .to = at(to)};
}

template <typename Expected>
std::string error_of(const Expected& result) {
  return result ? "" : result.error().message;
}

MATCHER(Succeeds, "") {
  *result_listener << error_of(arg);
  return arg.has_value();
}

MATCHER_P(FailsWith, words, "") {
  *result_listener << error_of(arg);
  return error_of(arg).find(words) != std::string::npos;
}

using support::ScratchFolder;

/// Holds a plant and forwards nothing. Like the real one, it refuses a change whole.
class FakeDataplane : public Service {
 public:
  struct Held {
    std::map<std::string, Channel> channels;
    std::map<std::string, Subscription> subscriptions;
  };

  /// Listens, but answers nobody until `resume`.
  explicit FakeDataplane(const std::filesystem::path& socket)
      : server_{Server::open(socket).value()} {}

  ~FakeDataplane() override { eventfd_write(stop_.get(), 1); }

  void resume() {
    thread_ = std::jthread{[this] { server_.serve(*this, stop_.get()); }};
  }

  /// Lines and destinations to refuse from now on.
  void forbid(std::set<Endpoint> addresses) {
    const std::scoped_lock lock{mutex_};
    forbidden_ = std::move(addresses);
  }

  /// No change ends while this is held.
  [[nodiscard]] std::unique_lock<std::mutex> hang() { return std::unique_lock{mutex_}; }

  Held held() {
    const std::scoped_lock lock{mutex_};
    return held_;
  }

 private:
  /// Its free ports differ from one incarnation to the next.
  static Endpoint address_of(const Channel& channel) {
    if (!channel.listen.empty()) return channel.listen.front();
    return {kLoopback, static_cast<std::uint16_t>(5000 + channel.incarnation)};
  }

  Result<> apply(const Change& change) override { return become(held(), change); }

  Result<std::string> capture(const CaptureOrder& /*order*/) override {
    return fail("no packets pass here");
  }

  Result<> reconcile(const Plant& plant) override {
    return become({}, {.add_channels = plant.channels, .put_subscriptions = plant.subscriptions});
  }

  Report inspect(const Inquiry& /*inquiry*/) override {
    const Held now = held();
    Report running;
    for (const auto& [name, each] : now.channels) {
      running.channels.push_back({.name = name, .host = kLoopback});
      if (each.framing == Framing::kNative) running.channels.back().address = address_of(each);
    }
    for (const auto& [name, each] : now.subscriptions) {
      running.streams.push_back({.channel = each.channel, .to = each.to});
    }
    return running;
  }

  Result<> become(Held next, const Change& change) {
    const std::scoped_lock lock{mutex_};
    for (const std::string& name : change.remove_subscriptions) {
      if (next.subscriptions.erase(name) == 0) return fail("no subscription {}", name);
    }
    for (const std::string& name : change.remove_channels) {
      if (next.channels.erase(name) == 0) return fail("no channel {}", name);
    }
    for (const Channel& each : change.add_channels) {
      if (forbidden_.contains(address_of(each))) return fail("address in use");
      if (!next.channels.emplace(each.name, each).second) return fail("{} exists", each.name);
    }
    for (const Subscription& each : change.put_subscriptions) {
      if (forbidden_.contains(each.to)) return fail("no route");
      if (!next.channels.contains(each.channel)) return fail("no channel {}", each.channel);
      next.subscriptions[each.name] = each;
    }
    held_ = std::move(next);
    return {};
  }

  std::mutex mutex_;
  Held held_;
  std::set<Endpoint> forbidden_;
  Server server_;
  FileDescriptor stop_{eventfd(0, EFD_CLOEXEC)};
  std::jthread thread_;
};

}  // namespace penstock::plant

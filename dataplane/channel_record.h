#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "dataplane/channel.h"
#include "dataplane/site.h"

namespace penstock::dataplane {

/// A subscription with its filter compiled.
struct Subscribed {
  plant::Subscription spec;
  matcher::Rule rule;
  std::uint64_t hash = 0;
};

/// All that the updater knows and owns of one channel.
///
/// A change edits a copy, which shares the running parts with the original. Whichever of the two is
/// then dropped takes with it the parts that the other lacks, so a refused change needs no undoing.
class ChannelRecord {
 public:
  /// Starts listening. The channel runs once it has a plan, and that is published.
  static Result<ChannelRecord> open(const plant::Channel& spec, unsigned worker, Site& site);

  [[nodiscard]] const plant::Channel& spec() const { return spec_; }
  [[nodiscard]] unsigned worker() const { return worker_; }
  [[nodiscard]] const auto& subscriptions() const { return subscriptions_; }

  /// Safe to call from many threads at once.
  [[nodiscard]] Result<std::shared_ptr<const Subscribed>> compile(
      const plant::Subscription& subscription) const;
  void add(std::shared_ptr<const Subscribed> subscribed);
  void remove(std::string_view subscription) { subscriptions_.erase(subscription); }

  /// Opens and closes streams to suit the subscriptions, and builds their index.
  Result<> make_plan(Site& site);
  void assign_to(WorkerPlan& plan) const;
  void report(plant::Report& report) const;

 private:
  struct StreamRecord {
    plant::StreamOptions options;
    std::shared_ptr<Stream> stream;  ///< null until it is opened
    matcher::TargetId target = 0;
    std::uint32_t generation = 0;
    std::uint64_t subscription_count = 0;
    std::uint64_t subscriptions_hash = 0;
  };
  using Streams = std::map<Endpoint, StreamRecord>;

  [[nodiscard]] Result<Streams> wanted_streams() const;
  Result<> open_streams(Streams& wanted, Site& site, ChannelPlan& plan);

  plant::Channel spec_;
  const schemas::Schema* schema_ = nullptr;
  unsigned worker_ = 0;
  std::size_t port_ = 0;
  std::vector<std::shared_ptr<nic::Listener>> listeners_;
  std::shared_ptr<Channel> channel_;
  /// Each key is the name inside its value.
  std::map<std::string_view, std::shared_ptr<const Subscribed>> subscriptions_;
  Streams streams_;
  std::uint32_t generations_ = 0;
  std::shared_ptr<const ChannelPlan> plan_;
};

}  // namespace penstock::dataplane

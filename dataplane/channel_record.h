#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "dataplane/channel/channel.h"
#include "dataplane/channel/format_tray.h"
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

  /// Null unless the channel is native.
  [[nodiscard]] FormatTray* tray() const { return tray_; }
  /// The channel's reading of a publisher's format, or why it cannot take it.
  [[nodiscard]] Result<schemas::BindingPtr> judge(FormatTray::Application application) const;
  void admit(schemas::BindingPtr sender) { senders_.push_back(std::move(sender)); }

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
  Result<std::unique_ptr<Stream>> open_stream(Endpoint to, const StreamRecord& record, Site& site);

  plant::Channel spec_;
  std::shared_ptr<const schemas::Schema> schema_;
  std::vector<schemas::BindingPtr> senders_;  ///< the formats taken, other than the schema's own
  unsigned worker_ = 0;
  std::size_t port_ = 0;
  Ipv4 host_;
  std::vector<std::shared_ptr<nic::Listener>> lines_;
  /// For requests, on each port that has had a native stream.
  std::map<std::size_t, std::shared_ptr<nic::Listener>> recovery_;
  std::shared_ptr<Channel> channel_;
  FormatTray* tray_ = nullptr;
  /// Each key is the name inside its value.
  std::map<std::string_view, std::shared_ptr<const Subscribed>> subscriptions_;
  Streams streams_;
  std::uint32_t generations_ = 0;
  std::shared_ptr<const ChannelPlan> plan_;
};

}  // namespace penstock::dataplane

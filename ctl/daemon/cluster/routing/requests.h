#pragma once

#include <map>
#include <set>
#include <string>

#include "ctl/daemon/cluster/agreement/mirror.h"
#include "ctl/daemon/cluster/routing/cover.h"
#include "ctl/daemon/state/deployment.h"

namespace penstock::ctl::cluster {

/// Keeps what etcd says this appliance wants of each channel ahead of its subscriptions: wider
/// before one is added, and narrower only after one has gone. For the deployment's writer.
class Requests {
 public:
  Requests(Etcd& etcd, const Mirror& mirror, const Deployment& deployment, std::string self)
      : etcd_{etcd}, mirror_{mirror}, deployment_{deployment}, self_{std::move(self)} {}

  /// Returns once the events that the change needs are on their way here. `fault` says why etcd
  /// cannot be written, if so.
  Outcome<> widen_for(const plant::Change& change, const std::string& fault);

  /// The change may have left filters that nobody needs, or channels that etcd knows nothing of.
  void note(const plant::Change& change);
  /// Drops those filters. It does each channel at most once a second, unless that is left with no
  /// stored subscription.
  void narrow(Instant now);

 private:
  struct Page {
    std::uint64_t channel_id = 0;
    bool can_follow = false;
    Cover cover;
    std::optional<Request> written;
    Revision revision = 0;
    Instant narrowed_at;
  };

  Page* page_of(const plant::Channel& channel, const Accord& accord);
  Result<> write(const plant::Channel& channel, Page& page, bool has_subscriptions,
                 const Accord& accord);
  [[nodiscard]] bool may_have_to_take_over(const plant::Channel& channel) const;
  [[nodiscard]] Outcome<> await_route(const plant::Channel& channel, Revision revision) const;

  Etcd& etcd_;
  const Mirror& mirror_;
  const Deployment& deployment_;
  std::string self_;
  std::map<std::string, Page> pages_;
  std::set<std::string> narrowed_;  ///< the channels that have not changed since
};

/// What a data plane that matches for a channel lacks of the accord's requests, if anything.
std::optional<plant::Interests> news_for(const plant::Channel& channel,
                                         const plant::TrunkReport& trunk, const Accord& accord);

}  // namespace penstock::ctl::cluster

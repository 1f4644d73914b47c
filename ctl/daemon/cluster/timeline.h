#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "ctl/daemon/cluster/agreement/mirror.h"
#include "plant/report.h"

namespace penstock::ctl::cluster {

/// The latest failures and recoveries that this appliance has seen, which it also logs. One thread
/// looks, and any may read.
class Timeline {
 public:
  static constexpr std::size_t kMaxIncidents = 64;  ///< of each kind

  explicit Timeline(std::string self) : self_{std::move(self)} {}

  /// `fault` says why it is out of touch with etcd, if it is.
  void look(const AccordPtr& accord, const plant::Report& report, const std::string& fault);

  /// Those that every appliance sees.
  [[nodiscard]] std::vector<Incident> common() const;
  [[nodiscard]] std::vector<Incident> own() const;

 private:
  struct Supply {
    std::string sources;
    std::uint64_t lost = 0;
  };

  void compare(const Accord& before, const Accord& after);
  void look_at(const plant::ChannelReport& channel, const plant::TrunkReport& trunk,
               const Topology& topology);
  void add(std::deque<Incident>& list, bool is_bad, std::string text);

  const std::string self_;
  AccordPtr accord_;
  bool is_in_touch_ = true;
  std::map<std::string, Supply> supplies_;
  mutable std::mutex mutex_;
  std::deque<Incident> common_;
  std::deque<Incident> own_;
};

/// As in `a`, or `a by way of b`.
std::string describe_sources(const plant::TrunkReport& trunk, const Topology& topology);

}  // namespace penstock::ctl::cluster

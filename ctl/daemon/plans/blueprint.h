#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ctl/daemon/inventory/inventory.h"
#include "ctl/daemon/inventory/site.h"

namespace penstock::ctl {

inline constexpr std::size_t kMaxSubscriptionsInBlueprint = 250'000;

/// A whole plant as someone has written it down. Leases and users' own subscriptions are no part
/// of one.
struct Blueprint {
  template <typename T>
  struct Framed {
    T spec;
    std::optional<plant::Framing> framing;  ///< if it names one
    bool names_publishers = false;          ///< of a channel
  };

  KnownSchemas schemas;
  std::vector<Framed<plant::Channel>> channels;
  std::optional<std::vector<Framed<plant::Subscription>>> subscriptions;  ///< or else they stay
  std::vector<plant::User> users;
};

/// How to get there from the plant as it is.
struct Rebuilding {
  struct Step {
    const char* verb;
    const char* kind;
    std::string name;
  };

  plant::Change change;
  Inventory outline;  ///< as it will be
  std::vector<Step> steps;
  std::vector<std::string> warnings;
};

/// An error begins with the kind and the name of what is at fault, as in "channel 'x': ".
Result<Rebuilding> plan_rebuilding(Blueprint blueprint, const Inventory& inventory,
                                   const Site& site);

/// For a channel that does not say: where there are users, only they may publish.
void settle_publishers(plant::Channel& channel, const Site& site);
/// Checks a channel, and fills in what the control process decides.
Result<> settle_new_channel(plant::Channel& channel, const Inventory& inventory, const Site& site);

}  // namespace penstock::ctl

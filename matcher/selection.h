#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "matcher/index/index.h"

namespace penstock::matcher {

struct Target {
  bool follows = false;  ///< its rules were compiled with `follow`
  /// Must change when the id passes to another stream, which inherits no followed orders.
  std::uint32_t generation = 0;
};

/// All the subscriptions of a channel at one moment. Immutable: a change makes a new one.
struct Selection {
  /// Each item's target is a position in `all_targets`. It can match the events of
  /// `schema.declared` and of `senders`, and no others.
  Selection(const schemas::Schema& schema, std::vector<Index::Item> items,
            std::vector<Target> all_targets, std::vector<schemas::BindingPtr> senders = {})
      : index{schema, std::move(items), std::move(senders)},
        targets{std::move(all_targets)},
        any_follows{std::ranges::any_of(targets, &Target::follows)} {}

  Index index;
  std::vector<Target> targets;
  bool any_follows;
};

}  // namespace penstock::matcher

#pragma once

#include "ctl/daemon/inventory/inventory.h"
#include "plant/queue.h"

/// The rules on journals, and on all that reads them or that only a lease can be.
namespace penstock::ctl {

Result<> check_journaling(const plant::Channel& channel);
/// `purpose` is what needs one.
Result<> check_has_journal(const plant::Channel& channel, std::string_view purpose);

/// Its snapshot, its membership and its causal order.
Result<> check_joining(const plant::Subscription& subscription, const Inventory& inventory);
/// For a new subscription with `--from`.
Result<> check_rewind(const plant::Subscription& subscription, const Inventory& inventory);

/// The change that adds it, to begin at that position of the journal or else now.
Result<plant::Change> plan_addition(const plant::Subscription& subscription,
                                    std::optional<std::uint64_t> from, const Inventory& inventory);

/// All but its key, and who may have it.
Result<> check_queue(const plant::Queue& queue, const Inventory& inventory);

}  // namespace penstock::ctl

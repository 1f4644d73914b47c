#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ctl/daemon/inventory/inventory.h"

namespace penstock::ctl {

/// The parts of the plant that the data plane refuses to run, each with its reason. They stay in
/// the registry, and the rest runs without them.
struct Faults {
  std::map<std::string, std::string> channels;
  /// By channel and destination. The streams of a failed channel are not listed.
  std::map<std::pair<std::string, Endpoint>, std::string> streams;

  [[nodiscard]] bool empty() const { return channels.empty() && streams.empty(); }

  /// A sentence on why it is not running, if it is not.
  [[nodiscard]] std::optional<std::string> of_channel(const std::string& channel) const;
  [[nodiscard]] std::optional<std::string> of_stream(const std::string& channel, Endpoint to) const;
  [[nodiscard]] std::vector<std::string> sentences() const;

  /// The change without the removal of things that the data plane does not have.
  [[nodiscard]] plant::Change running_part(plant::Change change, const Inventory& inventory) const;

  void forget_removed(const Inventory& inventory);

  friend bool operator==(const Faults&, const Faults&) = default;
};

}  // namespace penstock::ctl

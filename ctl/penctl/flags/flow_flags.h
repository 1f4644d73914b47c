#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ctl/penctl/command.h"
#include "plant/plant.h"

/// The options that several commands on subscriptions have.
namespace penstock::penctl {

/// Reads a whole number, for the appliance to check its range.
Result<std::uint64_t> parse_count(std::string_view text);

Flag conflate_flag(plant::Flow& flow);
/// That, and the others on when a stream's events leave.
void add_flow_flags(std::vector<Flag>& flags, plant::Flow& flow);

class AtSeq {
 public:
  Flag flag();
  /// The API's path for a change, with its place if it has one.
  [[nodiscard]] std::string added_to(const std::string& path) const;

 private:
  std::string place_;
};

}  // namespace penstock::penctl

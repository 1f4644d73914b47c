#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "matcher/rule.h"
#include "plant/plant.h"

namespace penstock::ctl::cluster {

/// The fewest filters that this appliance must ask for, so as to get all that its subscribers want
/// of one channel. Where filters will not do, it asks for everything.
class Cover {
 public:
  static constexpr std::size_t kMaxWants = 4096;
  static constexpr std::size_t kMaxBytes = 512 << 10;
  /// Beyond so many distinct filters, it does not look for those that are covered.
  static constexpr std::size_t kMaxCandidates = 16'384;

  /// `can_follow` if whoever matches for it will see every order from its start.
  Cover(schemas::SchemaPtr schema, bool can_follow)
      : schema_{std::move(schema)}, can_follow_{can_follow} {}

  void add(const plant::Want& want);
  /// Has it cover these alone.
  void reset(const std::set<plant::Want>& wants);

  [[nodiscard]] std::vector<plant::Want> wants() const;
  [[nodiscard]] bool wants_everything() const { return chosen_.contains({}); }

 private:
  void want_everything();

  schemas::SchemaPtr schema_;
  bool can_follow_;
  std::map<plant::Want, matcher::Rule> chosen_;
  std::map<plant::Want, plant::Want> covered_;  ///< by which
  std::size_t bytes_ = 0;
};

}  // namespace penstock::ctl::cluster

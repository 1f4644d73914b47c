#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "matcher/language/stateless_filter.h"
#include "matcher/transform/executable.h"
#include "plant/demand.h"

namespace penstock::client {

/// A channel's demand, ready to judge one publisher's events. Used by one thread at a time.
///
/// An event either goes to the appliance, which then does everything with it, or it does not, and
/// the lanes' outputs go in its place. So nothing is done twice, whatever the appliance has since
/// been told.
class Dispatch {
 public:
  struct Output {
    FormatId lane{};
    std::size_t offset = 0;  ///< in `Verdict::bytes`
    std::size_t size = 0;
  };

  struct Verdict {
    bool goes_to_appliance = true;
    std::vector<Output> outputs;
    std::vector<std::byte> bytes;
    std::vector<std::size_t> subscribers;  ///< positions among the demand's
  };

  static Result<std::unique_ptr<Dispatch>> make(plant::Demand demand, const ndr::FormatPtr& format);

  [[nodiscard]] const plant::Demand& demand() const { return demand_; }
  /// Whether the appliance may want an event, by the `later` demand, that this one keeps from it.
  [[nodiscard]] bool starves(const plant::Demand& later) const;

  /// It lasts until the next call.
  const Verdict& judge(Bytes bytes);

 private:
  struct Lane {
    FormatId id{};
    matcher::StatelessFilter filter;
    transform::Executable code;
  };

  explicit Dispatch(plant::Demand demand) : demand_{std::move(demand)} {}

  Result<> compile(const ndr::FormatPtr& format);
  Result<> add_lane(const plant::Demand::Lane& lane);
  bool is_wanted_whole(const schemas::Event& event);

  plant::Demand demand_;
  schemas::SchemaPtr schema_;
  schemas::BindingPtr binding_;
  std::vector<matcher::StatelessFilter> filters_;
  std::vector<Lane> lanes_;
  std::vector<matcher::StatelessFilter> subscribers_;
  std::optional<transform::Workspace> workspace_;
  Verdict verdict_;
};

}  // namespace penstock::client

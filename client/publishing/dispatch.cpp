#include "client/publishing/dispatch.h"

#include <algorithm>

#include "matcher/transform/definition.h"
#include "schemas/catalog.h"
#include "wire/native/packet.h"

namespace penstock::client {

Result<std::unique_ptr<Dispatch>> Dispatch::make(plant::Demand demand,
                                                 const ndr::FormatPtr& format) {
  std::unique_ptr<Dispatch> dispatch{new Dispatch{std::move(demand)}};
  TRY(dispatch->compile(format));
  return dispatch;
}

Result<> Dispatch::compile(const ndr::FormatPtr& format) {
  TRY_ASSIGN(schema_, schemas::open_schema(demand_.schema.name, demand_.schema.idl));
  TRY_ASSIGN(binding_, schemas::bind(*schema_, format, {}));
  for (const plant::Demand::Subscriber& each : demand_.subscribers) {
    TRY_ASSIGN(auto filter, matcher::StatelessFilter::make(*schema_, each.filter));
    subscribers_.push_back(std::move(filter));
  }
  // The appliance can do whatever this library cannot.
  for (const std::string& text : demand_.filters) {
    Result<matcher::StatelessFilter> filter = matcher::StatelessFilter::make(*schema_, text);
    filter ? filters_.push_back(std::move(*filter)) : void(demand_.wants_all = true);
  }
  for (const plant::Demand::Lane& lane : demand_.lanes) {
    if (!add_lane(lane)) demand_.wants_all = true;
  }
  if (!lanes_.empty()) workspace_.emplace();
  return {};
}

Result<> Dispatch::add_lane(const plant::Demand::Lane& lane) {
  schemas::SchemaPtr output;
  if (lane.output) {
    TRY_ASSIGN(output, schemas::open_schema(lane.output->name, lane.output->idl));
  }
  TRY_ASSIGN(auto filter, matcher::StatelessFilter::make(*schema_, lane.filter));
  TRY_ASSIGN(const transform::ProgramPtr program, transform::parse(lane.code, schema_, output));
  if (program->has_state()) return fail("code with state runs at the appliance");
  TRY_ASSIGN(auto code, transform::compile(lane.code, program, *binding_));
  lanes_.push_back({output ? wire::native::lane_of(lane.channel, lane.output->name) : FormatId{},
                    std::move(filter), std::move(code)});
  return {};
}

bool Dispatch::starves(const plant::Demand& later) const {
  const auto has_all = [](const auto& own, const auto& wanted) {
    return std::ranges::all_of(
        wanted, [&](const auto& each) { return std::ranges::count(own, each) != 0; });
  };
  return !demand_.wants_all && (later.wants_all || !has_all(demand_.filters, later.filters) ||
                                !has_all(demand_.lanes, later.lanes));
}

const Dispatch::Verdict& Dispatch::judge(Bytes bytes) {
  verdict_.outputs.clear();
  verdict_.bytes.clear();
  verdict_.subscribers.clear();
  const schemas::Event event{bytes, binding_->layout_of(bytes)};
  verdict_.goes_to_appliance = event.layout == nullptr || is_wanted_whole(event);
  if (verdict_.goes_to_appliance) verdict_.outputs.clear();
  for (std::size_t i = 0; i < subscribers_.size() && event.layout != nullptr; ++i) {
    if (subscribers_[i].passes(event)) verdict_.subscribers.push_back(i);
  }
  return verdict_;
}

/// Gathers the lanes' outputs on the way. An event that makes code fault is wanted, so that the
/// appliance counts it and reports the line.
bool Dispatch::is_wanted_whole(const schemas::Event& event) {
  const auto passes = [&](const matcher::StatelessFilter& filter) { return filter.passes(event); };
  if (demand_.wants_all || std::ranges::any_of(filters_, passes)) return true;
  for (const Lane& lane : lanes_) {
    if (!passes(lane.filter)) continue;
    const transform::Outcome outcome = lane.code.run(event, *workspace_, nullptr);
    if (outcome.fault != nullptr && outcome.fault->kind != transform::Fault::Kind::kAbsent)
      return true;
    if (lane.id == FormatId{} && outcome.passes) return true;
    for (const Bytes output :
         lane.id == FormatId{} ? std::span<const Bytes>{} : workspace_->outputs()) {
      verdict_.outputs.push_back({lane.id, verdict_.bytes.size(), output.size()});
      verdict_.bytes.insert(verdict_.bytes.end(), output.begin(), output.end());
    }
  }
  return false;
}

}  // namespace penstock::client

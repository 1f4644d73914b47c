#include "ctl/penctl/feed/local/local_transform.h"

#include <algorithm>

#include "ctl/penctl/notice.h"
#include "matcher/transform/definition.h"

namespace penstock::penctl {

Result<std::unique_ptr<LocalTransform>> LocalTransform::make(const CodeChoice& choice,
                                                             schemas::SchemaPtr input,
                                                             schemas::SchemaPtr output) {
  TRY_ASSIGN(const plant::Code code, choice.load());
  const schemas::Binding& declared = *input->declared;
  TRY_ASSIGN(auto program, transform::parse(code, std::move(input), std::move(output)));
  TRY_ASSIGN(auto executable, transform::compile(code, std::move(program), declared));
  return std::unique_ptr<LocalTransform>{new LocalTransform{std::move(executable), code.max_state}};
}

LocalTransform::LocalTransform(transform::Executable code, std::uint64_t state_budget)
    : code_{std::move(code)} {
  if (code_.program().has_state()) {
    state_ = std::make_unique<transform::State>(code_.program(), state_budget);
  }
}

std::span<const schemas::Event> LocalTransform::run(const schemas::Event& event) {
  const transform::Outcome outcome = code_.run(event, workspace_, state_.get());
  if (outcome.fault != nullptr) {
    auto tally = std::ranges::find_if(
        faults_, [&](const auto& each) { return each.first == outcome.fault; });
    if (tally == faults_.end()) tally = faults_.emplace(tally, outcome.fault, 0);
    ++tally->second;
    return {};
  }
  const schemas::SchemaPtr& schema = code_.program().source.output;
  if (!schema) return {&event, outcome.passes ? 1U : 0U};
  outputs_.clear();
  for (const Bytes bytes : workspace_.outputs()) {
    outputs_.push_back({bytes, schema->declared->layout_of(bytes)});
  }
  return outputs_;
}

void LocalTransform::forget() {
  if (state_) state_->forget(code_.program());
}

void LocalTransform::tell_faults() const {
  std::uint64_t dropped = 0;
  for (const auto& [fault, count] : faults_) {
    const bool is_absent = fault->kind == transform::Fault::Kind::kAbsent;
    dropped += is_absent ? 0 : count;
    notify(fmt::format("{} {} at {}", is_absent ? "note: skipped" : "warning: dropped",
                       counted(count, "event"), fault->explain(code_.program())));
  }
  if (dropped != 0) notify(fmt::format("faults dropped {} in all", counted(dropped, "event")));
}

}  // namespace penstock::penctl

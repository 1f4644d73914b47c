#include "dataplane/updater/edition.h"

#include <bit>

#include "matcher/transform/definition.h"
#include "plant/coding/codec.h"

namespace penstock::dataplane {

Result<std::unique_ptr<Edition>> Edition::make(const plant::Code& code, schemas::SchemaPtr input,
                                               schemas::SchemaPtr output, const Edition* earlier) {
  TRY_ASSIGN(const transform::ProgramPtr program,
             transform::parse(code, std::move(input), std::move(output)));
  std::unique_ptr<Edition> edition{new Edition{code, program}};
  if (!program->has_state()) return edition;
  const bool goes_on = earlier != nullptr && earlier->code_.max_state == code.max_state &&
                       earlier->program_->has_state_like(*program);
  edition->state_ =
      goes_on ? earlier->state_ : std::make_shared<transform::State>(*program, code.max_state);
  return edition;
}

Result<> Edition::admit(const schemas::Binding& binding) {
  if (senders_.contains(binding.format->id())) return {};
  TRY_ASSIGN(transform::Executable executable, transform::compile(code_, program_, binding));
  senders_.emplace(binding.format->id(), Sender{&binding, std::move(executable)});
  return {};
}

std::vector<ndr::FormatPtr> Edition::formats_for_consumers() {
  std::vector<ndr::FormatPtr> formats;
  for (auto& [id, sender] : senders_) {
    if (!sender.for_consumers) {
      ndr::Description description = sender.binding->format->description();
      description.annex = plant::serialize(code_);
      sender.for_consumers = ndr::Format::make(std::move(description)).value_or(nullptr);
    }
    if (*sender.for_consumers) formats.push_back(*sender.for_consumers);
  }
  return formats;
}

void Edition::fill_in(StagePlan& plan, bool is_at_consumers) {
  plan.program = program_.get();
  plan.state = state_.get();
  plan.mishaps = &mishaps_;
  for (const auto& [id, sender] : senders_) {
    const ndr::FormatPtr annexed =
        is_at_consumers ? sender.for_consumers.value_or(nullptr) : nullptr;
    plan.senders.push_back(
        {id, sender.binding, &sender.code, annexed ? annexed->id() : FormatId{}});
  }
}

void Edition::report(plant::ChannelReport& report) const {
  const auto words_for = [&](const Counter& latest) {
    const std::uint64_t bits = latest.value();
    return bits == 0 ? "" : std::bit_cast<transform::Fault>(bits).describe(*program_);
  };
  report.code_fault = words_for(mishaps_.fault);
  report.code_skip = words_for(mishaps_.skip);
  report.counters.push_back({"state_keys", state_ ? state_->keys() : 0});
}

}  // namespace penstock::dataplane

#include "client/stream/consumer_code.h"

#include "matcher/transform/definition.h"
#include "plant/coding/codec.h"

namespace penstock::client {

Result<std::unique_ptr<ConsumerCode>> ConsumerCode::make(const ndr::Format& annexed,
                                                         Workbench& bench) {
  ndr::Description description = annexed.description();
  TRY_ASSIGN(const auto code, plant::parse_json(std::exchange(description.annex, {}))
                                  .and_then(plant::decode_known<plant::Code>));
  TRY_ASSIGN(ndr::FormatPtr format, ndr::Format::make(std::move(description)));
  TRY_ASSIGN(schemas::BindingPtr sender, schemas::bind(*bench.input, std::move(format), {}));
  TRY_ASSIGN(const transform::ProgramPtr program,
             transform::parse(code, bench.input, bench.has_output ? bench.channel : nullptr));
  if (program->has_state()) return fail("code with state runs at the appliance");
  TRY_ASSIGN(auto executable, transform::compile(code, program, *sender));
  return std::unique_ptr<ConsumerCode>{
      new ConsumerCode{bench, std::move(sender), std::move(executable)}};
}

ConsumerCode::ConsumerCode(Workbench& bench, schemas::BindingPtr sender, transform::Executable code)
    : bench_{bench},
      sender_{std::move(sender)},
      results_{bench.has_output ? bench.channel->declared : sender_},
      code_{std::move(code)} {}

Result<> ConsumerCode::run(Bytes bytes, std::vector<Bytes>& events) {
  const schemas::Event event{bytes, sender_->layout_of(bytes)};
  if (event.layout == nullptr) return fail("it is malformed");
  const transform::Outcome outcome = code_.run(event, bench_.workspace, nullptr);
  if (outcome.fault != nullptr && outcome.fault->kind != transform::Fault::Kind::kAbsent) {
    return Failure{Error{outcome.fault->describe(code_.program())}};
  }
  for (const Bytes result : bench_.has_output ? bench_.workspace.outputs()
                                              : std::span{&event.bytes, outcome.passes ? 1U : 0U}) {
    const schemas::Event made{result, results_->layout_of(result)};
    if (made.layout != nullptr && bench_.filter.passes(made)) events.push_back(result);
  }
  return {};
}

}  // namespace penstock::client

#include "client/arrays/pipeline.h"

#include "matcher/transform/definition.h"

namespace penstock::client::arrays {

Result<> check_element(const ndr::Format& element) {
  if (!element.is_flat()) return fail("an element of an array can have no string or sequence");
  if (element.root().size <= kMaxElementSize) return {};
  return fail("an element has at most {} bytes, not {}", kMaxElementSize, element.root().size);
}

Result<std::unique_ptr<Pipeline>> Pipeline::make(const ndr::Format& from, ndr::FormatPtr to,
                                                 const Recipe& recipe) {
  TRY(check_element(*to));
  std::unique_ptr<Pipeline> pipeline{new Pipeline};
  if (!std::ranges::equal(from.bytes(), to->bytes())) {
    TRY_ASSIGN(pipeline->converter_,
               ndr::Converter::make({from, "the producer"}, {*to, "the consumer"},
                                    ndr::Converter::Output::kEvent));
  }
  TRY_ASSIGN(pipeline->schema_, schemas::make_schema({.format = std::move(to)}));
  const schemas::SchemaPtr& schema = pipeline->schema_;
  if (!recipe.filter.empty()) {
    TRY_ASSIGN(pipeline->filter_, matcher::StatelessFilter::make(*schema, recipe.filter));
  }
  if (recipe.code.empty()) return pipeline;
  const plant::Code code{.text = recipe.code};
  TRY_ASSIGN(const transform::ProgramPtr program, transform::parse(code, schema, schema));
  if (program->has_state()) return fail("code for an array's elements can have no state");
  TRY_ASSIGN(pipeline->code_, transform::compile(code, program, *schema->declared));
  pipeline->workspace_.emplace();
  return pipeline;
}

Result<Bytes> Pipeline::prepare(Bytes element) {
  if (converter_) element = converter_->convert(element).value_or(Bytes{});
  const schemas::Event event{element, schema_->declared->layout_of(element)};
  if (event.layout == nullptr) return fail("it is malformed");
  if (filter_ && !filter_->passes(event)) return Bytes{};
  if (!code_) return element;
  const transform::Outcome outcome = code_->run(event, *workspace_, nullptr);
  if (outcome.fault != nullptr && outcome.fault->kind != transform::Fault::Kind::kAbsent)
    return Failure{Error{outcome.fault->describe(code_->program())}};
  const std::span<const Bytes> outputs = workspace_->outputs();
  if (outputs.size() > 1) return fail("the code has made {} elements of one", outputs.size());
  return outputs.empty() ? Bytes{} : outputs.front();
}

}  // namespace penstock::client::arrays

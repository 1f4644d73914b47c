// A line of filter, then any bytes as an event of each sender. The index must agree with the
// evaluator.

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "matcher/explain.h"
#include "schemas/catalog.h"
#include "tests/matcher/reference.h"
#include "tests/matcher/select.h"
#include "tests/support/must.h"

namespace penstock::matcher {
namespace {

constexpr std::string_view kIdl = R"(
  const long N = 1; const string S = "a"; enum Side {{ BUY, SELL }};
  struct Level {{ @decimal(2) {1} p; {2} w; }};
  struct Add {{ uint16 id; uint16 q; char n[4]; @optional boolean b; }};
  struct Book {{ Level m[2][2]; Side e; char v[12]; {3} }};
  union Body switch (char) {{ case 'A': @opens Add add; case 'B': case 'C': @status Book book; }};
  {0} @lookup(field = n, by = k) @life_cycle(name = order, id = id, quantity = q, successor = id)
  struct T {{ char t; @key octet k; @time(ms) @zone("Europe/London") {1} at; @switch(t) Body u; }};)";

struct Channel {
  Channel() {
    const auto idl = [](const char* order, const char* integer, const char* real, bool is_flat) {
      const char* more = is_flat ? "" : "string s; sequence<Level> d;";
      return fmt::format(kIdl, order, integer, real, more);
    };
    for (const bool is_flat : {false, true}) {
      const auto& schema = schemas.emplace_back(
          must(schemas::open_schema("T", idl("", "int64", "double", is_flat))));
      const auto narrow =
          must(schemas::open_schema("T", idl("@big_endian @packed", "int16", "float", is_flat)));
      senders.push_back({schema->declared, must(schemas::bind(*schema, narrow->format, {}))});
    }
  }

  std::vector<schemas::SchemaPtr> schemas;
  std::vector<std::vector<schemas::BindingPtr>> senders;
};

/// A process for each input would leave no time for the rest.
bool needs_hyperscan(const Rule& rule) {
  const auto is_regex = [](const Cue& cue) {
    return cue.column.aspect == Column::Aspect::kRegexes;
  };
  return !rule.filter.regexes.empty() || std::ranges::any_of(rule.terms[0], [&](const Term& term) {
    return std::ranges::any_of(term.cues, is_regex);
  });
}

void try_filter(const schemas::Schema& schema, const std::vector<schemas::BindingPtr>& senders,
                std::string_view text, std::string_view event, bool include_status) {
  const RuleOptions options{.include_status = include_status};
  const Result<Rule> rule = compile(schema, text, options);
  if (!rule || !explain(schema, text, options) || needs_hyperscan(*rule)) return;
  Collector collector{schema, {.filters = 1, .keys = 8, .orders = 8}, senders};
  collector.subscribe({std::string{text}, 0, options});
  for (int time = 0; time < 2; ++time) {
    for (const schemas::BindingPtr& sender : senders) collector.add(event, *sender);
  }
  collector.run();

  const Reference reference{schema, text};
  std::vector<std::size_t> wanted;
  for (std::size_t i = 0; i < collector.seen.size(); ++i) {
    if (reference.passes(collector.seen, i, include_status)) wanted.push_back(i);
  }
  if (collector.got[0] != wanted) std::abort();
}

}  // namespace
}  // namespace penstock::matcher

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const penstock::matcher::Channel channel;
  const std::string_view input{reinterpret_cast<const char*>(data), size};
  const std::string_view text = input.substr(0, input.find('\n'));
  const std::string_view event = input.substr(std::min(text.size() + 1, size));
  for (std::size_t i = 0; i < channel.schemas.size(); ++i) {
    penstock::matcher::try_filter(*channel.schemas[i], channel.senders[i], text, event,
                                  size % 2 == 0);
  }
  return 0;
}

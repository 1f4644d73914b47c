#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "loadgen/workload/workload.h"
#include "schemas/catalog.h"
#include "schemas/event.h"
#include "wire/capture/feed_file.h"

namespace penstock::loadgen {
namespace {

struct CapturedEvent {
  std::string bytes;
  std::string symbol;  ///< empty if it has none
};

Result<schemas::FieldId> symbol_field(const schemas::Schema& schema) {
  if (schema.lookup) return schema.lookup->field;
  const auto key = std::ranges::find(schema.fields, true, &schemas::Field::is_key);
  if (key == schema.fields.end()) return fail("{} has no symbol to select on", schema.name);
  return static_cast<schemas::FieldId>(key - schema.fields.begin());
}

/// Tells each event's symbol, whether the event carries it or only refers to it.
class SymbolReader {
 public:
  SymbolReader(const schemas::Schema& schema, schemas::FieldId field)
      : schema_{schema}, field_{field} {}

  /// Nothing for an event that cannot be looped: a malformed one, or one whose symbol is not known
  /// yet, since on the next lap it would be.
  std::optional<std::string> symbol_of(Bytes bytes) {
    const schemas::Event event{bytes, bytes.empty() ? nullptr : schema_.declared->layout_of(bytes)};
    if (event.layout == nullptr) return std::nullopt;
    const std::uint64_t key =
        schema_.lookup ? event.bits(event.layout->lookup_key, schema_.lookup->by) : 0;
    const std::optional<std::string_view> carried = event.text({field_});
    if (key == 0) return std::string{carried.value_or("")};
    if (carried) known_[key] = *carried;
    const auto found = known_.find(key);
    return found == known_.end() ? std::nullopt : std::optional{found->second};
  }

 private:
  const schemas::Schema& schema_;
  schemas::FieldId field_;
  std::map<std::uint64_t, std::string> known_;
};

Result<std::vector<CapturedEvent>> read_events(const std::string& path,
                                               const schemas::Schema& schema,
                                               schemas::FieldId field) {
  const auto size_of = [&schema](Bytes start) { return schema.declared->declared_size(start); };
  TRY_ASSIGN(auto file, wire::capture::FeedFile::open(path, {.size_of = size_of}));
  SymbolReader reader{schema, field};
  std::vector<CapturedEvent> events;
  for (std::size_t size = 0; size < Workload::kMaxTapeSize;) {
    const std::optional<wire::capture::Arrival> arrival = file.next();
    if (!arrival) break;
    if (arrival->line != 0) continue;
    for (const Bytes event : arrival->packet.events) {
      std::optional<std::string> symbol = reader.symbol_of(event);
      if (!symbol) continue;
      events.push_back({std::string{text_of(event)}, std::move(*symbol)});
      size += wire::kLengthSize + event.size();
    }
  }
  TRY(file.verdict());
  return events;
}

bool is_plain_word(std::string_view symbol) {
  const auto is_plain = [](char each) {
    return each >= ' ' && each <= '~' && each != '\'' && each != '\\';
  };
  return !symbol.empty() && std::ranges::all_of(symbol, is_plain);
}

/// What subscriptions are drawn from: each symbol once, or if crowded once for each of its events.
std::vector<std::string_view> symbols_to_draw(std::span<const CapturedEvent> events, bool crowded) {
  std::vector<std::string_view> symbols;
  std::set<std::string_view> seen;
  for (const CapturedEvent& event : events) {
    if (is_plain_word(event.symbol) && (crowded || seen.insert(event.symbol).second)) {
      symbols.push_back(event.symbol);
    }
  }
  return symbols;
}

}  // namespace

Result<Workload> capture_workload(const Settings& settings, std::size_t max_payload) {
  TRY_ASSIGN(const schemas::BuiltIn* built_in, schemas::find_built_in(settings.schema));
  const schemas::Schema& schema = built_in->schema;
  TRY_ASSIGN(const schemas::FieldId field, symbol_field(schema));
  TRY_ASSIGN(const auto events, read_events(settings.capture, schema, field));
  const std::vector<std::string_view> symbols = symbols_to_draw(events, settings.is_crowded);
  if (symbols.empty()) {
    return fail("{} has no {} event with a symbol", settings.capture, schema.name);
  }

  Workload workload{settings, max_payload};
  std::mt19937_64 random{settings.seed};
  std::map<std::string_view, std::set<std::uint32_t>> watchers;
  for (std::uint64_t i = 0; i < settings.subscriptions; ++i) {
    const std::string_view symbol = symbols[random() % symbols.size()];
    const auto stream = static_cast<std::uint32_t>(random() % settings.streams);
    workload.subscribe({fmt::format("{} == '{}'", schema.full_name(field), symbol), stream});
    watchers[symbol].insert(stream);
  }
  for (const CapturedEvent& event : events) {
    if (workload.is_full()) break;
    if (event.bytes.size() > Tape::max_event_size(max_payload)) {
      return fail("{} has an event of {} bytes, and this MTU has room for {}", settings.capture,
                  event.bytes.size(), Tape::max_event_size(max_payload));
    }
    const std::set<std::uint32_t>& streams = watchers[event.symbol];
    workload.add(bytes_of(event.bytes), std::vector(streams.begin(), streams.end()));
  }
  return workload;
}

}  // namespace penstock::loadgen

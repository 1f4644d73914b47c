#include "ctl/daemon/past/rehearing.h"

#include "ctl/daemon/past/event_json.h"
#include "journal/reading/replay.h"
#include "journal/state/checkpoint.h"
#include "matcher/language/parser.h"
#include "matcher/memory/memory.h"
#include "matcher/text/regex_database.h"

namespace penstock::ctl {
namespace {

/// One filter's own memory of the channel.
class Witness final : public matcher::Surroundings {
 public:
  Witness(const schemas::Schema& schema, journal::Picture::Limits limits)
      : memory{schema, {limits.keys, limits.orders}} {}

  Result<> prepare(const matcher::Filter& filter) {
    TRY_ASSIGN(ids_, memory.intern(filter));
    for (const matcher::RecallId id : ids_) memory.use(id, 1);
    memory.commit(patch_);
    patch_.apply();
    if (filter.regexes.empty()) return {};
    auto compiled = matcher::RegexDatabase::compile(filter.regexes);
    if (!compiled) return Failure{compiled.error().error};
    regexes_ = std::move(*compiled);
    return {};
  }

  void see(const schemas::Event& event) { latest_ = memory.remember({&event, 1}).recollections; }

  [[nodiscard]] std::optional<matcher::Key> recalled(matcher::RecallId recall) const override {
    return latest_[ids_[recall]];
  }
  [[nodiscard]] bool matches(std::size_t regex, std::string_view text) const override {
    bool is_found = false;
    regexes_.scan(text, [&](unsigned position) { is_found = is_found || position == regex; });
    return is_found;
  }

  matcher::Memory memory;

 private:
  Patch patch_;
  std::vector<matcher::RecallId> ids_;
  matcher::RegexDatabase regexes_;
  const matcher::Recollection* latest_ = nullptr;
};

}  // namespace

Result<Rehearing> rehear(journal::Formats& formats, journal::Picture::Limits limits,
                         journal::Position position, const std::string& filter_text,
                         journal::Position remembers_from) {
  using journal::Checkpoint;
  const schemas::Schema& schema = formats.schema();
  TRY_ASSIGN(const matcher::Filter filter, matcher::parse(schema, filter_text));
  Witness witness{schema, limits};
  TRY(witness.prepare(filter));

  const bool looks_back = !filter.recalls.empty();
  const Checkpoint earlier = Checkpoint::before(
      looks_back
          ? journal::warm_up_before(formats.folder(), position, witness.memory.recalls_orders())
          : position,
      formats, limits, looks_back ? Checkpoint::Parts::kAll : Checkpoint::Parts::kBookmark);
  for (journal::Picture::Item order : earlier.picture->orders()) {
    order.event.bytes = order.current;
    if (order.position >= remembers_from) witness.see(order.event);
  }
  witness.memory.forget_keys();
  journal::Cursor cursor{formats};
  cursor.go_to(earlier.bookmark);
  while (const auto entry = cursor.next(position)) {
    if (entry->kind == journal::Entry::Kind::kBeginSession) witness.memory.forget();
    const std::size_t unseen =
        std::min(std::max(remembers_from, entry->position) - entry->position, entry->events.size());
    witness.memory.remember(entry->events.subspan(unseen));
  }

  std::optional<journal::Entry> entry = cursor.next(position + 1);
  if (entry && entry->kind == journal::Entry::Kind::kBeginSession)
    entry = cursor.next(position + 1);
  if (!entry || entry->events.empty()) {
    return Rehearing{.loss = entry && entry->kind == journal::Entry::Kind::kGap
                                 ? entry->loss
                                 : journal::Loss::kDamage};
  }
  const schemas::Event& event = entry->events.front();
  witness.see(event);
  const std::optional<std::string_view> looked_up = event.looked_up();
  return Rehearing{
      .time = cursor.block().time,
      .session = wire::to_string(cursor.block().head.name),
      .event = event_json(
          event.binding().format, event.bytes,
          looked_up ? ndr::Printer::Addition{schema.fields[event.resolved].name, *looked_up}
                    : ndr::Printer::Addition{}),
      .role = event.layout->role,
      .verdict = matcher::judge(filter, filter_text, event, witness)};
}

}  // namespace penstock::ctl

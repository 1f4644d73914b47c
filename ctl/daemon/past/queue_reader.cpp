#include "ctl/daemon/past/queue_reader.h"

#include <algorithm>
#include <utility>

#include "matcher/language/parser.h"

namespace penstock::ctl {
namespace {

/// Then the queue's other members have their turn.
constexpr int kMaxEntriesInRead = 1024;

}  // namespace

Result<schemas::Path> path_of_key(const schemas::Schema& schema, const std::string& key) {
  const Result<matcher::Filter> filter = matcher::parse(schema, fmt::format("has({})", key));
  if (!filter) {
    const std::string& why = filter.error().message;
    return fail("--key: {}", why.substr(0, why.find('\n')));
  }
  const matcher::Node& node = filter->nodes[filter->root];
  const bool is_field = node.op == matcher::Operator::kHas && node.recall == matcher::kNoRecall;
  if (is_field && filter->field_of(node).parts.empty() && !filter->field_of(node).is_mixed)
    return node.path;
  return fail("--key takes one field that holds a number or text, not '{:.60}'", key);
}

Result<std::unique_ptr<QueueReader>> QueueReader::open(const plant::Queue& queue,
                                                       const std::string& filter,
                                                       Journals::Journal journal,
                                                       journal::Picture::Limits limits,
                                                       journal::Position from) {
  std::unique_ptr<QueueReader> reader{new QueueReader{filter, std::move(journal), limits, from}};
  if (!queue.key.empty()) {
    TRY_ASSIGN(reader->key_, path_of_key(reader->formats_.schema(), queue.key));
  }
  TRY(reader->replay_.set_versions({{.since = queue.origin,
                                     .filter = filter,
                                     .follow = queue.follow,
                                     .include_status = queue.include_status}}));
  TRY(reader->replay_.start_at(from));
  return reader;
}

bool QueueReader::look_at_start(absl::FunctionRef<void(const Found&)> take) {
  const journal::Ends ends = journal::Ends::of(journal_.folder);
  if (!ends.first) return false;
  has_seen_start_ = true;
  if (ends.is_trimmed || from_ >= ends.first->head.position) return true;
  constexpr std::string_view kWhy = "the channel has a new journal, without what the old one held";
  const journal::Position before = std::exchange(from_, ends.first->head.position);
  take({{.id = from_, .kind = plant::QueueRecord::Kind::kGap}, bytes_of(kWhy), {}, before});
  return true;
}

Result<bool> QueueReader::read(absl::FunctionRef<bool()> wants_more,
                               absl::FunctionRef<void(const Found&)> take) {
  using Kind = plant::QueueRecord::Kind;
  for (int entries = 0; entries < kMaxEntriesInRead && wants_more(); ++entries) {
    if (!has_seen_start_ && !look_at_start(take)) return false;
    TRY_ASSIGN(const std::optional<journal::Replay::Step> step, replay_.next());
    if (!step) return false;
    const journal::Entry& entry = step->entry;
    for (const auto [place, target] : step->matches) {
      const schemas::Event& event = entry.events[place];
      Found found{{entry.position + place + 1, entry.number + place, event.format().id()},
                  event.bytes,
                  {},
                  entry.position + place};
      if (key_)
        found.key =
            matcher::read_key(formats_.schema().fields[key_->field], *key_, event).value_or(0);
      take(found);
    }
    const auto tell = [&](Kind kind, std::uint64_t count = 0, std::string_view why = {}) {
      take({{.id = replay_.position(), .number = count, .kind = kind},
            bytes_of(why),
            {},
            entry.position});
    };
    if (step->withheld != 0)
      tell(Kind::kGap, step->withheld, "there was no room to follow their orders");
    if (entry.kind == journal::Entry::Kind::kGap)
      tell(Kind::kGap, entry.missing, to_string(entry.loss));
    if (entry.kind == journal::Entry::Kind::kBeginSession) tell(Kind::kNewSession);
    if (entry.kind == journal::Entry::Kind::kEndSession) tell(Kind::kEndOfSession);
  }
  return true;
}

}  // namespace penstock::ctl

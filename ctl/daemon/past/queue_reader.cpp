#include "ctl/daemon/past/queue_reader.h"

#include <algorithm>
#include <utility>

#include "matcher/language/parser.h"

namespace penstock::ctl {
namespace {

/// Then the queue's other members have their turn.
constexpr int kMaxEntriesInRead = 1024;

/// Where the session began that the channel is in at `position`. `kNoEnd` if in none.
journal::Position session_at(const journal::Path& folder, journal::Position position) {
  const auto is_before = [&](const journal::Block& block) {
    return block.head.position <= position;
  };
  journal::LogReader log{journal::Series::events(folder)};
  log.seek(is_before);
  journal::Position began = journal::kNoEnd;
  for (const journal::Block* block = nullptr; (block = log.next()) != nullptr && is_before(*block);)
    began = block->head.is_in_session ? block->head.session : journal::kNoEnd;
  return began;
}

/// Whether a replay that begins to read at a checkpoint, or else at the oldest event, may not find
/// all the orders that were followed before `from`.
bool may_lack_orders(const journal::Formats& formats, const journal::Version& version,
                     journal::Position checkpoint, journal::Position from) {
  if (version.follow.empty()) return false;
  const journal::Position first_add = std::max(version.since, session_at(formats.folder(), from));
  if (from <= first_add) return false;
  if (checkpoint != journal::kNoPosition)
    return checkpoint > first_add && journal::needs_past_to_follow(formats.schema(), version);
  const journal::Ends ends = journal::Ends::of(formats.folder());
  return ends.is_trimmed && ends.first && first_add < ends.first->head.position;
}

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
  const journal::Version version{.since = queue.origin,
                                 .filter = filter,
                                 .follow = queue.follow,
                                 .include_status = queue.include_status};
  TRY(reader->replay_.set_versions({version}));
  TRY(reader->replay_.start_at(from));
  reader->may_lack_orders_ =
      may_lack_orders(reader->formats_, version, reader->replay_.position(), from);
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
  if (std::exchange(may_lack_orders_, false)) {
    constexpr std::string_view kWhy = "the journal cannot tell which earlier orders were followed";
    take({{.id = from_, .kind = Kind::kGap}, bytes_of(kWhy), {}, from_});
  }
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

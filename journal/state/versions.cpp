#include "journal/state/versions.h"

#include <algorithm>

#include "base/files.h"

namespace penstock::journal {
namespace {

constexpr std::size_t kLeastRecordsBetweenRewrites = 10'000;

Path versions_file(const Path& folder) { return folder / "subscriptions.versions"; }

Versions::Name name_of(std::string_view subscription) {
  return matcher::digest_of(bytes_of(subscription));
}

/// The one order of a record's values, for both directions.
template <typename Transfer>
auto transfer_version(auto& version, Transfer transfer) {
  return transfer(version.id, version.name, version.number, version.stream, version.opened,
                  version.made, version.since, version.until, version.to.address.value,
                  version.to.port, version.filter, version.follow, version.include_status,
                  version.has_snapshot, version.may_conflate, version.owner);
}

bool stands_as(const Version& version, const plant::Subscription& subscription) {
  const plant::StreamOptions& options = subscription.options;
  return version.to == subscription.to && version.filter == subscription.filter &&
         version.follow == options.follow && version.include_status == options.include_status &&
         version.has_snapshot == subscription.has_snapshot &&
         version.may_conflate == options.flow.may_conflate() && version.owner == subscription.owner;
}

using List = std::span<const Version* const>;

/// Takes the first few off the list. Until it holds the mutex, any of them may end.
Sealer seal_some(List& versions, std::mutex& mutex) {
  const std::scoped_lock lock{mutex};
  Sealer records;
  for (; !versions.empty() && !records.is_full(); versions = versions.subspan(1)) {
    transfer_version(*versions.front(), [&](const auto&... values) { records.put(values...); });
    records.seal();
  }
  return records;
}

Result<> replace(const Path& path, List versions, std::mutex& mutex) {
  TRY_ASSIGN(Draft file, begin_draft(path));
  while (!versions.empty()) TRY(file.write(seal_some(versions, mutex).bytes()));
  TRY(file.commit());
  return {};
}

Result<> append(const Path& path, List versions, std::mutex& mutex) {
  TRY_ASSIGN(const FileDescriptor file, open_to_append(path));
  while (!versions.empty()) {
    const Sealer records = seal_some(versions, mutex);
    Bytes bytes = records.bytes();
    TRY(write_all(file, path, bytes));
  }
  return {};
}

}  // namespace

Versions::Versions(const Path& folder) {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(versions_file(folder), error);
  const std::string file = error ? "" : read_start_of(versions_file(folder), size).value_or("");
  for (Bytes rest = bytes_of(file); !rest.empty(); ++records_in_file_) {
    std::optional<Unsealer> record = Unsealer::open(rest);
    Version version;
    if (record &&
        transfer_version(version, [&](auto&... values) { return record->get(values...); })) {
      ids_ = std::max(ids_, version.id);
      all_[version.id] = std::move(version);
    } else {
      is_file_sound_ = false;
    }
  }
  records_when_whole_ = all_.size();
  index();
}

void Versions::index() {
  in_force_.clear();
  streams_.clear();
  for (auto& [id, version] : all_) {
    Stream& stream = streams_[version.to];
    if (stream.id != version.stream) stream = {version.stream, version.opened};
    stream.versions.push_back(id);
    // An earlier one is still in force only if the record that ended it is damaged.
    if (const auto earlier = in_force_.extract(name_of(version.name))) {
      earlier.mapped()->until = version.made;
      Stream& left = streams_[earlier.mapped()->to];
      left.in_force -= left.id == earlier.mapped()->stream ? 1 : 0;
    }
    if (version.until != kNoEnd) continue;
    in_force_[name_of(version.name)] = &version;
    ++stream.in_force;
  }
  std::erase_if(streams_, [](const auto& each) { return each.second.in_force == 0; });
}

void Versions::change(std::span<const Name> leaving, std::span<const Coming> coming, Position at) {
  absl::flat_hash_map<Name, Version*> ending;
  for (const Name& name : leaving) {
    if (const auto held = in_force_.extract(name)) ending[name] = held.mapped();
  }
  // They come before the others go, so that a stream which loses all and gains others goes on.
  for (const auto [subscription, since] : coming) {
    const Name name = name_of(subscription->name);
    if (const auto held = in_force_.extract(name)) ending[name] = held.mapped();
    const auto earlier = ending.find(name);
    if (earlier != ending.end() && since == at && stands_as(*earlier->second, *subscription)) {
      in_force_.insert(ending.extract(earlier));
    } else {
      begin(*subscription, at, since, earlier != ending.end() ? earlier->second->number + 1 : 1);
    }
  }
  for (const auto& [name, version] : ending) {
    version->until = at;
    unwritten_.insert(version->id);
    const auto stream = streams_.find(version->to);
    if (stream != streams_.end() && --stream->second.in_force == 0) streams_.erase(stream);
  }
}

void Versions::begin(const plant::Subscription& subscription, Position at, Position since,
                     std::uint64_t number) {
  const std::uint64_t id = ++ids_;
  Stream& stream = streams_.try_emplace(subscription.to, Stream{id, at}).first->second;
  ++stream.in_force;
  stream.versions.push_back(id);
  unwritten_.insert(id);
  in_force_[name_of(subscription.name)] =
      &(all_[id] = {.id = id,
                    .name = subscription.name,
                    .number = number,
                    .stream = stream.id,
                    .opened = stream.opened,
                    .made = at,
                    .since = since,
                    .to = subscription.to,
                    .filter = subscription.filter,
                    .follow = subscription.options.follow,
                    .include_status = subscription.options.include_status,
                    .has_snapshot = subscription.has_snapshot,
                    .may_conflate = subscription.options.flow.may_conflate(),
                    .owner = subscription.owner});
}

std::vector<Versions::Name> Versions::in_force() const {
  std::vector<Name> names;
  names.reserve(in_force_.size());
  for (const auto& [name, version] : in_force_) names.push_back(name);
  return names;
}

std::set<Endpoint> Versions::followers() const {
  std::set<Endpoint> found;
  for (const auto& [name, version] : in_force_) {
    if (!version->follow.empty()) found.insert(version->to);
  }
  return found;
}

std::vector<Version> Versions::of_stream(Endpoint to) const {
  std::vector<Version> found;
  if (const auto stream = streams_.find(to); stream != streams_.end()) {
    found.reserve(stream->second.versions.size());
    for (const std::uint64_t id : stream->second.versions) found.push_back(all_.at(id));
  }
  return found;
}

std::vector<Version> Versions::of_subscription(std::string_view name) const {
  std::vector<Version> found;
  for (const auto& [id, version] : all_) {
    if (version.name == name) found.push_back(version);
  }
  return found;
}

void Versions::forget_ended_before(Position oldest) {
  std::vector<Position> ends;
  for (const auto& [id, version] : all_) {
    if (version.until != kNoEnd) ends.push_back(version.until);
  }
  Position earliest_kept = kNoPosition;
  if (ends.size() > kMaxEnded) {
    std::ranges::nth_element(ends, ends.end() - kMaxEnded);
    earliest_kept = *(ends.end() - kMaxEnded);
  }
  // Orders outlast their events, and a restart needs the filters that their adds met.
  const auto may_have_orders = [&](const Version& version) {
    const auto stream = streams_.find(version.to);
    return !version.follow.empty() && stream != streams_.end() &&
           stream->second.id == version.stream;
  };
  std::erase_if(all_, [&](const auto& each) {
    const Version& version = each.second;
    return version.until < earliest_kept || (version.until < oldest && !may_have_orders(version));
  });
  index();
}

Result<> Versions::save(const Path& folder, Position oldest, std::unique_lock<std::mutex>& lock) {
  const bool is_whole =
      !is_file_sound_ || records_in_file_ > 2 * records_when_whole_ + kLeastRecordsBetweenRewrites;
  std::vector<const Version*> due;
  if (is_whole) {
    forget_ended_before(oldest);
    due.reserve(all_.size());
    for (const auto& [id, version] : all_) due.push_back(&version);
    records_in_file_ = records_when_whole_ = due.size();
  } else {
    due.reserve(unwritten_.size());
    for (const std::uint64_t id : unwritten_) due.push_back(&all_.at(id));
    records_in_file_ += due.size();
  }
  unwritten_.clear();
  lock.unlock();
  Result<> saved = make_folder(folder).and_then(
      [&] { return (is_whole ? replace : append)(versions_file(folder), due, *lock.mutex()); });
  lock.lock();
  is_file_sound_ = saved.has_value();
  return saved;
}

}  // namespace penstock::journal

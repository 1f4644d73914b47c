#include "ctl/daemon/past/queue_store.h"

#include <nlohmann/json.hpp>

#include "plant/coding/codec.h"

namespace penstock::ctl {
namespace {

constexpr std::array kQueueTables{
    "CREATE TABLE queues (name TEXT PRIMARY KEY, definition TEXT NOT NULL, frontier INTEGER NOT "
    "NULL, "
    "acknowledged INTEGER NOT NULL, missing INTEGER NOT NULL, holder TEXT NOT NULL) STRICT",
    "CREATE TABLE open (queue TEXT, id INTEGER, tries INTEGER NOT NULL, PRIMARY KEY (queue, id)) "
    "STRICT, WITHOUT ROWID",
    "CREATE TABLE set_aside (queue TEXT, id INTEGER, record TEXT NOT NULL, PRIMARY KEY (queue, "
    "id)) STRICT",
};

std::int64_t as_integer(std::uint64_t value) { return static_cast<std::int64_t>(value); }

}  // namespace

Result<std::unique_ptr<QueueStore>> QueueStore::open(const std::filesystem::path& file) {
  TRY_ASSIGN(Database database, Database::open(file));
  TRY_ASSIGN(const auto version, database.version_up_to(kQueueStoreVersion));
  TRY(database.check_integrity());
  TRY(database.make_durable());
  const auto create = [&]() -> Result<> {
    for (const char* table : kQueueTables) TRY(database.run(table));
    return database.run(fmt::format("PRAGMA user_version = {}", kQueueStoreVersion).c_str());
  };
  if (version == 0) TRY(database.transact(create));
  // An acknowledgement cannot wait for the disk.
  TRY(database.run("PRAGMA synchronous = NORMAL"));
  return std::unique_ptr<QueueStore>{new QueueStore{std::move(database)}};
}

Result<std::vector<QueueStore::Stored>> QueueStore::load() {
  std::vector<Stored> all;
  const auto read = [&](std::string_view text) -> Result<> {
    TRY_ASSIGN(const plant::Json row, plant::parse_json(text));
    Result<plant::Queue> queue = plant::deserialize<plant::Queue>(row[0].get<std::string>());
    if (!queue) return fail("{} is damaged: {}", database_.file().string(), queue.error().message);
    all.push_back({std::move(*queue), {row[1], row[2], row[3], row[4]}});
    return {};
  };
  const std::scoped_lock lock{mutex_};
  TRY(database_.run(
      "SELECT json_array(definition, frontier, acknowledged, missing, holder) FROM queues", {},
      read));
  return all;
}

Result<QueueStore::Open> QueueStore::open_events(const std::string& queue) {
  Open open;
  const auto read = [&](std::string_view text) {
    return plant::parse_json(text).map([&](const plant::Json& row) { open[row[0]] = row[1]; });
  };
  const std::scoped_lock lock{mutex_};
  TRY(database_.run("SELECT json_array(id, tries) FROM open WHERE queue = ?", {queue}, read));
  return open;
}

Result<std::vector<std::string>> QueueStore::set_aside(const std::string& queue) {
  std::vector<std::string> records;
  const auto read = [&](std::string_view text) -> Result<> {
    records.emplace_back(text);
    return {};
  };
  const std::scoped_lock lock{mutex_};
  TRY(database_.run("SELECT record FROM set_aside WHERE queue = ? ORDER BY id", {queue}, read));
  return records;
}

Result<std::uint64_t> QueueStore::count_set_aside(const std::string& queue) {
  const std::scoped_lock lock{mutex_};
  return database_.number("SELECT count(*) FROM set_aside WHERE queue = ?", {queue});
}

Result<> QueueStore::add(const plant::Queue& queue) {
  const std::scoped_lock lock{mutex_};
  return database_.run("INSERT INTO queues VALUES (?, ?, ?, 0, 0, '')",
                       {queue.name, plant::serialize(queue), as_integer(queue.origin)});
}

Result<> QueueStore::remove(const std::string& queue) {
  const std::scoped_lock lock{mutex_};
  return database_.transact([&]() -> Result<> {
    TRY(database_.run("DELETE FROM open WHERE queue = ?", {queue}));
    TRY(database_.run("DELETE FROM set_aside WHERE queue = ?", {queue}));
    return database_.run("DELETE FROM queues WHERE name = ?", {queue});
  });
}

Result<> QueueStore::update(const std::string& queue, const Update& update) {
  const std::scoped_lock lock{mutex_};
  return database_.transact([&]() -> Result<> {
    for (const auto& [id, tries] : update.opened) {
      TRY(database_.run("REPLACE INTO open VALUES (?, ?, ?)",
                        {queue, as_integer(id), std::int64_t{tries}}));
    }
    for (const std::uint64_t id : update.closed) {
      TRY(database_.run("DELETE FROM open WHERE queue = ? AND id = ?", {queue, as_integer(id)}));
    }
    for (const auto& [id, record] : update.set_aside) {
      TRY(database_.run("REPLACE INTO set_aside VALUES (?, ?, ?)",
                        {queue, as_integer(id), record}));
    }
    const Progress& progress = update.progress;
    return database_.run(
        "UPDATE queues SET frontier = ?, acknowledged = ?, missing = ?, holder = ? WHERE name = ?",
        {as_integer(progress.frontier), as_integer(progress.acknowledged),
         as_integer(progress.missing), progress.holder, queue});
  });
}

Result<> QueueStore::clear_set_aside(const std::string& queue, bool retries, std::uint64_t after) {
  const std::scoped_lock lock{mutex_};
  return database_.transact([&]() -> Result<> {
    if (retries) {
      TRY(database_.run(
          "REPLACE INTO open SELECT queue, id, 0 FROM set_aside WHERE queue = ? AND id > ?",
          {queue, as_integer(after)}));
    }
    return database_.run("DELETE FROM set_aside WHERE queue = ? AND id > ?",
                         {queue, as_integer(after)});
  });
}

}  // namespace penstock::ctl

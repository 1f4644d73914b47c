#include "ctl/daemon/state/registry.h"

#include <algorithm>
#include <array>

#include "ctl/daemon/inventory/leases.h"
#include "plant/coding/codec.h"

namespace penstock::ctl {
namespace {

// A definition is JSON, so an option that has a default can be added without moving any data.
constexpr std::array kTables{
    "CREATE TABLE channels (name TEXT PRIMARY KEY, definition TEXT NOT NULL) STRICT",
    "CREATE TABLE subscriptions (name TEXT PRIMARY KEY, definition TEXT NOT NULL) STRICT",
    "CREATE TABLE idl_texts (id INTEGER PRIMARY KEY, text TEXT NOT NULL) STRICT",
    "CREATE TABLE schemas (name TEXT PRIMARY KEY, idl INTEGER NOT NULL) STRICT",
    "CREATE TABLE incarnations (channel TEXT PRIMARY KEY, next INTEGER NOT NULL) STRICT",
    "CREATE TABLE bookings (id INTEGER PRIMARY KEY, definition TEXT NOT NULL) STRICT",
    "CREATE TABLE roster (id INTEGER PRIMARY KEY, definition TEXT NOT NULL) STRICT",
};

Result<> create_tables(Database& database) {
  for (const char* table : kTables) TRY(database.run(table));
  return database.run(fmt::format("PRAGMA user_version = {}", kRegistryVersion).c_str());
}

template <typename T>
Result<> read_all(Database& database, const char* query, std::vector<T>& into) {
  return database.run(query, {}, [&](std::string_view definition) -> Result<> {
    Result<T> item = plant::deserialize<T>(definition);
    if (!item) {
      return fail("{} is damaged: {}, in {:.200}", database.file().string(), item.error().message,
                  definition);
    }
    into.push_back(std::move(*item));
    return {};
  });
}

Result<std::vector<std::string>> read_texts(Database& database, const char* query,
                                            Database::Values values = {}) {
  std::vector<std::string> texts;
  TRY(database.run(query, values, [&](std::string_view text) -> Result<> {
    texts.emplace_back(text);
    return {};
  }));
  return texts;
}

}  // namespace

Result<Registry> Registry::open(const std::filesystem::path& file) {
  TRY_ASSIGN(Database database, Database::open(file));
  TRY_ASSIGN(const auto version, database.version_up_to(kRegistryVersion));
  TRY_ASSIGN(const auto tables, database.number("SELECT count(*) FROM sqlite_schema"));
  if (version < kRegistryVersion && tables != 0) {
    return fail("{} is not a Penstock registry", file.string());
  }
  TRY(database.check_integrity());
  TRY(database.make_durable());
  if (tables == 0) TRY(database.transact([&] { return create_tables(database); }));
  return Registry{std::move(database)};
}

Result<plant::Plant> Registry::load() {
  plant::Plant stored;
  TRY(read_all(database_, "SELECT definition FROM channels ORDER BY name", stored.channels));
  TRY(read_all(database_, "SELECT definition FROM subscriptions ORDER BY name",
               stored.subscriptions));
  return stored;
}

Result<std::vector<plant::IdlFile>> Registry::load_schemas() {
  constexpr const char* kNamesOfNth =
      "SELECT name FROM schemas WHERE idl = (SELECT id FROM idl_texts ORDER BY id LIMIT ?, 1) "
      "ORDER BY name";
  TRY_ASSIGN(auto texts, read_texts(database_, "SELECT text FROM idl_texts ORDER BY id"));
  std::vector<plant::IdlFile> stored(texts.size());
  for (std::size_t i = 0; i < stored.size(); ++i) {
    stored[i].text = std::move(texts[i]);
    TRY_ASSIGN(stored[i].schemas,
               read_texts(database_, kNamesOfNth, {static_cast<std::int64_t>(i)}));
  }
  return stored;
}

Result<Timetable> Registry::load_timetable() {
  Timetable stored;
  TRY(read_all(database_, "SELECT definition FROM bookings ORDER BY id", stored.bookings));
  const auto has_place = [](const plant::Booking& each) { return each.change.at.has_value(); };
  if (std::ranges::all_of(stored.bookings, has_place)) return stored;
  return fail("{} is damaged: a booked change has no place", database_.file().string());
}

Result<plant::Roster> Registry::load_roster() {
  std::vector<plant::Roster> stored;
  TRY(read_all(database_, "SELECT definition FROM roster", stored));
  if (stored.empty()) return plant::Roster{};
  for (const plant::UserToken& token : stored.front().tokens) {
    if (stored.front().holder_of(token.id) != nullptr) continue;
    return fail("{} is damaged: it lacks the user of token '{}'", database_.file().string(),
                token.id);
  }
  return std::move(stored.front());
}

Result<> Registry::store_roster(const plant::Roster& roster) {
  return database_.run("REPLACE INTO roster VALUES (1, ?)", {serialize(roster)});
}

Result<> Registry::store_schemas(const plant::IdlFile& idl) {
  return database_.transact([&] { return write(idl); });
}

Result<> Registry::write(const plant::IdlFile& idl) {
  TRY_ASSIGN(const std::int64_t id,
             database_.number("INSERT INTO idl_texts (text) VALUES (?) RETURNING id", {idl.text}));
  for (const std::string& name : idl.schemas) {
    TRY(database_.run("REPLACE INTO schemas VALUES (?, ?)", {name, id}));
  }
  return drop_unused_idl();
}

Result<> Registry::remove_schema(std::string_view name) {
  return database_.transact([&]() -> Result<> {
    TRY(database_.run("DELETE FROM schemas WHERE name = ?", {name}));
    return drop_unused_idl();
  });
}

Result<> Registry::store(const plant::Change& change, const Timetable* timetable,
                         const Inventory* rolls) {
  return database_.transact([&]() -> Result<> {
    TRY(write(change));
    if (rolls != nullptr) {
      TRY(store_roster(rolls->roster()));
      TRY(database_.run("DELETE FROM schemas"));
      TRY(drop_unused_idl());
      for (const plant::IdlFile& idl : rolls->idl_files()) TRY(write(idl));
    }
    if (timetable == nullptr) return {};
    TRY(database_.run("DELETE FROM bookings"));
    for (const plant::Booking& each : timetable->bookings) {
      TRY(database_.run("INSERT INTO bookings (definition) VALUES (?)", {serialize(each)}));
    }
    return {};
  });
}

Result<std::uint64_t> Registry::next_incarnation(std::string_view channel) {
  // The row without a name is a floor for all.
  return database_.number(
      "SELECT coalesce(max(next), 0) FROM incarnations WHERE channel IN (?, '')", {channel});
}

Result<> Registry::give_back_incarnation(const plant::Channel& channel) {
  return set_next_incarnation(channel.name, channel.incarnation);
}

Result<> Registry::skip_incarnations_to(std::uint64_t least) {
  TRY_ASSIGN(plant::Plant stored, load());
  for (plant::Channel& channel : stored.channels)
    channel.incarnation = std::max(channel.incarnation, least);
  TRY(database_.run("REPLACE INTO incarnations VALUES ('', ?)",
                    {static_cast<std::int64_t>(least)}));
  return store({.add_channels = std::move(stored.channels)});
}

Result<> Registry::drop_unused_idl() {
  return database_.run("DELETE FROM idl_texts WHERE id NOT IN (SELECT idl FROM schemas)");
}

Result<> Registry::write(const plant::Change& change) {
  for (const std::string& name : change.remove_subscriptions) {
    TRY(database_.run("DELETE FROM subscriptions WHERE name = ?", {name}));
  }
  for (const std::string& name : change.remove_channels) {
    TRY(database_.run("DELETE FROM channels WHERE name = ?", {name}));
  }
  for (const plant::Channel& channel : change.add_channels) {
    TRY(database_.run("REPLACE INTO channels VALUES (?, ?)", {channel.name, serialize(channel)}));
    TRY(set_next_incarnation(channel.name, channel.incarnation + 1));
  }
  for (const plant::Channel& channel : change.revise_channels) {
    TRY(database_.run("REPLACE INTO channels VALUES (?, ?)", {channel.name, serialize(channel)}));
  }
  for (const plant::Subscription& subscription : change.put_subscriptions) {
    if (is_lease(subscription.name)) continue;
    TRY(database_.run("REPLACE INTO subscriptions VALUES (?, ?)",
                      {subscription.name, serialize(subscription)}));
  }
  return {};
}

Result<> Registry::set_next_incarnation(std::string_view channel, std::uint64_t next) {
  if (next == 0) return database_.run("DELETE FROM incarnations WHERE channel = ?", {channel});
  return database_.run("REPLACE INTO incarnations VALUES (?, ?)",
                       {channel, static_cast<std::int64_t>(next)});
}

}  // namespace penstock::ctl

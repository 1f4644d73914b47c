#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

#include "ctl/daemon/state/database.h"
#include "ctl/daemon/state/timetable.h"
#include "plant/plant.h"
#include "plant/users.h"

namespace penstock::ctl {

inline constexpr std::int64_t kRegistryVersion = 1;

/// The plant and its schemas on disk. For one thread at a time.
class Registry {
 public:
  /// A file that a newer release or another program wrote is refused, and left untouched.
  static Result<Registry> open(const std::filesystem::path& file);

  Result<plant::Plant> load();
  Result<std::vector<plant::IdlFile>> load_schemas();
  Result<Timetable> load_timetable();
  Result<plant::Roster> load_roster();
  Result<> store_roster(const plant::Roster& roster);

  /// Each replaces its namesake. The text is kept once for all, and only while one of them needs
  /// it.
  Result<> store_schemas(const plant::IdlFile& idl);
  Result<> remove_schema(std::string_view name);

  /// Stores all of the change or none, and returns once it is on the disk. Leases are left out.
  /// A channel replaces its namesake, and its incarnation counts as used. A timetable, if given,
  /// replaces the stored one, and so do the schemas and the roster of `rolls`.
  Result<> store(const plant::Change& change, const Timetable* timetable = nullptr,
                 const Inventory* rolls = nullptr);

  /// The first incarnation that no channel of this name has used, even one since removed.
  Result<std::uint64_t> next_incarnation(std::string_view channel);

  /// For a channel that was stored but never started.
  Result<> give_back_incarnation(const plant::Channel& channel);

  /// The file as it would be if it were closed now.
  Result<std::string> image() { return database_.image(); }
  /// Makes every channel's next incarnation at least this, even one that it has never had.
  Result<> skip_incarnations_to(std::uint64_t least);

 private:
  explicit Registry(Database database) : database_{std::move(database)} {}

  Result<> write(const plant::IdlFile& idl);
  Result<> drop_unused_idl();
  Result<> write(const plant::Change& change);
  Result<> set_next_incarnation(std::string_view channel, std::uint64_t next);

  Database database_;
};

}  // namespace penstock::ctl

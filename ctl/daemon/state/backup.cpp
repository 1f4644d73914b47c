#include "ctl/daemon/state/backup.h"

#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

#include "ctl/daemon/log.h"
#include "ctl/daemon/state/loading.h"
#include "plant/process.h"

namespace penstock::ctl {
namespace {

namespace fs = std::filesystem;

/// SQLite's log is part of a database, and would ruin any other.
constexpr std::array kDatabaseParts{"-wal", "-shm", ""};

/// Root may be restoring for a service, which must be able to open every file that is made.
Result<> become_owner_of(const fs::path& folder) {
  struct stat status {};
  if (geteuid() != 0 || stat(folder.c_str(), &status) != 0 || status.st_uid == 0) return {};
  if (setgroups(0, nullptr) == 0 && setgid(status.st_gid) == 0 && setuid(status.st_uid) == 0) {
    return {};
  }
  return fail("cannot act as the owner of {}: {}", folder.string(), errno_text());
}

Result<> prepare_copy(std::istream& backup, const fs::path& copy, const Site& site) {
  if (backup.peek() == EOF) return fail("{}", backup.bad() ? errno_text() : "it is empty");
  std::ofstream file{copy, std::ios::binary};
  if (!file || chmod(copy.c_str(), S_IRUSR | S_IWUSR) != 0 || !(file << backup.rdbuf()).flush() ||
      backup.peek() != EOF) {
    return fail("cannot copy it to {}: {}", copy.string(), errno_text());
  }
  file.close();
  TRY_ASSIGN(Registry registry, Registry::open(copy));
  TRY(load_inventory(registry, site));
  TRY(registry.load_timetable());
  // Channels may have restarted since the backup, but not once a second since 1970.
  return registry.skip_incarnations_to(std::time(nullptr));
}

Result<> move_database(const fs::path& from, const fs::path& to) {
  for (const char* part : kDatabaseParts) {
    std::error_code error;
    fs::rename(from.string() + part, to.string() + part, error);
    if (error && error != std::errc::no_such_file_or_directory) {
      return fail("cannot move {}{}: {}", from.string(), part, error.message());
    }
  }
  return {};
}

}  // namespace

Result<> restore_backup(const fs::path& backup, const plant::StateFolder& folder,
                        const Site& site) {
  std::ifstream source{backup, std::ios::binary};
  if (!source)
    return fail("cannot restore {}: {}; nothing was changed", backup.string(), errno_text());
  TRY(become_owner_of(folder.root()));
  TRY_ASSIGN(const FileDescriptor lock, plant::take_lock(folder.control_lock(), "penstockd"));
  const fs::path copy = folder.root() / "restoring.db";
  const auto remove_copy = [&] {
    std::error_code ignored;
    for (const char* part : kDatabaseParts) fs::remove(copy.string() + part, ignored);
  };
  remove_copy();
  if (const Result<> ready = prepare_copy(source, copy, site); !ready) {
    remove_copy();
    return fail("cannot restore {}: {}; nothing was changed", backup.string(),
                ready.error().message);
  }
  TRY(move_database(folder.registry(),
                    folder.root() / fmt::format("registry-until-{}.db", log::timestamp())));
  TRY(move_database(copy, folder.registry()));
  // It tells which port the former registry took for the first.
  std::error_code ignored;
  fs::remove(folder.dataplane_config(), ignored);
  log::info(fmt::format("restored the registry from {}", backup.string()));
  return {};
}

}  // namespace penstock::ctl

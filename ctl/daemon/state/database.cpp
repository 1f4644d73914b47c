#include "ctl/daemon/state/database.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <tuple>

#include "base/file_descriptor.h"

namespace penstock::ctl {
namespace {

/// How long to wait for someone who is looking at the file with another program.
constexpr int kBusyMilliseconds = 1000;

int bind(sqlite3_stmt* statement, int place, std::string_view text) {
  return sqlite3_bind_text64(statement, place, text.data(), text.size(), SQLITE_STATIC,
                             SQLITE_UTF8);
}

int bind(sqlite3_stmt* statement, int place, std::int64_t number) {
  return sqlite3_bind_int64(statement, place, number);
}

std::string_view first_column(sqlite3_stmt* statement) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, 0));
  return {text, static_cast<std::size_t>(sqlite3_column_bytes(statement, 0))};
}

void fold_log_on_close(sqlite3* connection, bool fold) {
  sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, fold ? 0 : 1, nullptr);
}

}  // namespace

void Database::Close::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }
void Database::Close::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Result<Database> Database::open(const std::filesystem::path& file) {
  if (!FileDescriptor{::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)}) {
    return fail("cannot open {}: {}", file.string(), errno_text());
  }
  Database database;
  database.file_ = file;
  sqlite3* connection = nullptr;
  const int status = sqlite3_open_v2(file.c_str(), &connection, SQLITE_OPEN_READWRITE, nullptr);
  database.connection_.reset(connection);
  if (status != SQLITE_OK) return database.failure();
  sqlite3_busy_timeout(connection, kBusyMilliseconds);
  // Merely closing would move a log that someone else left into the file.
  fold_log_on_close(connection, access((file.string() + "-wal").c_str(), F_OK) != 0);
  return database;
}

Result<> Database::run(const char* sql, Values values, const RowReader& read) {
  sqlite3_stmt* statement = latest_.get();
  if (statement == nullptr || latest_sql_ != sql) {
    latest_.reset();
    if (sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr) != SQLITE_OK)
      return failure();
    latest_.reset(statement);
    latest_sql_ = sql;
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> rewind{statement, sqlite3_reset};
  int place = 0;
  for (const auto& value : values) {
    const auto bind_next = [&](auto held) { return bind(statement, ++place, held); };
    if (std::visit(bind_next, value) != SQLITE_OK) return failure();
  }
  int status = sqlite3_step(statement);
  for (; status == SQLITE_ROW; status = sqlite3_step(statement)) {
    if (read) TRY(read(first_column(statement)));
  }
  if (status != SQLITE_DONE) return failure();
  return {};
}

Result<std::int64_t> Database::number(const char* sql, Values values) {
  std::int64_t found = 0;
  TRY(run(sql, values, [&](std::string_view text) -> Result<> {
    if (std::from_chars(text.begin(), text.end(), found).ec == std::errc{}) return {};
    return fail("{} is damaged: '{}' is not a number", file_.string(), text);
  }));
  return found;
}

Result<> Database::transact(const std::function<Result<>()>& work) {
  TRY(run("BEGIN IMMEDIATE"));
  Result<> outcome = work().and_then([&] { return run("COMMIT"); });
  // After some errors SQLite has already rolled back, and refuses to do so again.
  if (!outcome) std::ignore = run("ROLLBACK");
  return outcome;
}

Result<std::int64_t> Database::version_up_to(std::int64_t newest) {
  TRY_ASSIGN(const std::int64_t version, number("PRAGMA user_version"));
  if (version <= newest) return version;
  return fail(
      "{} was written by a newer release of Penstock (its version is {}, and this release "
      "reads {}); run that release, or choose another --state-dir",
      file().string(), version, newest);
}

Result<> Database::make_durable() {
  fold_log_on_close(connection_.get(), true);
  TRY(run("PRAGMA journal_mode = WAL"));
  return run("PRAGMA synchronous = FULL");
}

Result<std::string> Database::image() {
  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> pages{
      sqlite3_serialize(connection_.get(), "main", &size, 0), sqlite3_free};
  if (!pages) return failure();
  return std::string{pages.get(), pages.get() + size};
}

Result<> Database::check_integrity() {
  return run("PRAGMA quick_check(1)", {}, [&](std::string_view verdict) -> Result<> {
    if (verdict == "ok") return {};
    return fail("{} is damaged: {}", file_.string(), verdict);
  });
}

Failure Database::failure() const {
  return fail("{}: {}", file_.string(), sqlite3_errmsg(connection_.get()));
}

}  // namespace penstock::ctl

#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "base/result.h"

struct sqlite3;
struct sqlite3_stmt;

namespace penstock::ctl {

/// A SQLite connection, for one thread at a time. Errors name the file.
class Database {
 public:
  using Values = std::initializer_list<std::variant<std::string_view, std::int64_t>>;
  /// Is given the first column of each row.
  using RowReader = std::function<Result<>(std::string_view)>;

  /// Makes the file, for its owner alone, if there is none. Writes nothing to one that exists.
  static Result<Database> open(const std::filesystem::path& file);

  /// Runs one statement, with `values` for its question marks.
  Result<> run(const char* sql, Values values = {}, const RowReader& read = {});

  /// The first column of the last row, or 0 if there is no row.
  Result<std::int64_t> number(const char* sql, Values values = {});

  /// Commits what `work` runs, or none of it.
  Result<> transact(const std::function<Result<>()>& work);

  /// Refuses one beyond `newest`. A new file has 0.
  Result<std::int64_t> version_up_to(std::int64_t newest);
  /// From now on the file is ours to write: a commit returns once it is on the disk.
  Result<> make_durable();

  Result<std::string> image();
  /// Reads every page.
  Result<> check_integrity();

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }

 private:
  struct Close {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  [[nodiscard]] Failure failure() const;

  std::filesystem::path file_;
  std::unique_ptr<sqlite3, Close> connection_;
  // An import runs one statement a million times.
  std::string latest_sql_;
  std::unique_ptr<sqlite3_stmt, Close> latest_;
};

}  // namespace penstock::ctl

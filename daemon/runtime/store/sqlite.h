// A thin wrapper of SQLite. After the first failure every call does nothing, so a caller carries on
// and asks `ok` once. Closing the connection rolls back what was not committed.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/value.h"
#include "store/files.h"

struct sqlite3;
struct sqlite3_stmt;

namespace weir::store {

// SQLite reads an immutable file with no lock, and ignores its log or journal.
std::string database_uri(std::string_view path, bool immutable);

// Borrows from the statement, until its next step. A blob is text.
Value column_value(sqlite3_stmt* statement, int column);

class Database {
 public:
  enum class Mode : std::uint8_t {
    kWrite,    // Creates a missing file, and rolls back what a crash interrupted.
    kRead,     // Changes nothing.
    kSalvage,  // Reads the file as it is, ignoring its header and its rollback journal.
  };

  // `patience` is how long it waits for another connection's lock.
  Database(FileSystem& files, std::string path, Mode mode, Duration patience = 2 * kSecond);

  void execute(const std::string& sql);
  // The first column of the first row; nothing if there is none or it is null.
  std::optional<std::int64_t> integer(const std::string& sql);
  // Commits, and returns the bytes this connection wrote, in whole pages.
  std::uint64_t commit();

  // For a file that others read meanwhile. The log file is kept, because a reader without write
  // permission could not open the database otherwise.
  void use_write_ahead_log();
  // Runs one statement of a user's, if it only reads. `take` gets each row until it returns false.
  Status read(const std::string& sql, const std::function<bool(std::span<const Member>)>& take);

  // Whether the file has been renamed or removed since it was opened.
  bool has_moved();

  bool ok() const { return !error_; }
  Status status() const { return error_ ? Status(*error_) : Status(); }
  // Whether the failure lay in the file's content.
  bool corrupt() const { return corrupt_; }
  // Whether, more than that, the file is no sound database.
  bool damaged() const { return damaged_; }
  // Whether the failure was that another connection held the file for too long.
  bool locked() const { return locked_; }
  // Lets a reader go on past a failure.
  void clear_error() { error_.reset(); }

 private:
  friend class Statement;

  void note(int code);
  std::uint64_t rollback_journal_size();

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::optional<Error> error_;
  bool corrupt_ = false;
  bool damaged_ = false;
  bool locked_ = false;
};

class Statement {
 public:
  Statement(Database& database, const std::string& sql);

  // Starts over, with these for `?1`, `?2`, ... The bytes must outlive the next `step`.
  template <typename... Values>
  Statement& with(const Values&... values) {
    reset();
    int index = 0;
    (bind(++index, values), ...);
    return *this;
  }

  // Copies it: a boolean as 0 or 1, a time as RFC 3339, and a list or map as JSON.
  void bind(int index, Value value);

  // Whether there is a row.
  bool step();
  std::optional<std::int64_t> integer(int column) const;
  // Valid until the next `step` or `with`.
  std::string_view bytes(int column) const;

 private:
  void reset();
  void bind(int index, std::optional<std::int64_t> value);
  void bind(int index, std::string_view value);

  Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

}  // namespace weir::store

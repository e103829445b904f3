#include "store/sqlite.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <system_error>
#include <utility>
#include <vector>

#include "base/value_text.h"

namespace weir::store {
namespace {

int permit_reading(void* /*context*/, int action, const char* /*first*/, const char* /*second*/,
                   const char* /*schema*/, const char* /*view*/) {
  return action == SQLITE_ATTACH || action == SQLITE_DETACH ? SQLITE_DENY : SQLITE_OK;
}

}  // namespace

std::string database_uri(std::string_view path, bool immutable) {
  std::string uri = path.starts_with('/') ? "file://" : "file:";
  for (const char letter : path) {
    if (letter == '%' || letter == '?' || letter == '#') {
      uri += fmt::format("%{:02x}", static_cast<int>(letter));
    } else {
      uri += letter;
    }
  }
  return immutable ? uri + "?immutable=1" : uri;
}

Value column_value(sqlite3_stmt* statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return Value::integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
      return Value::real(sqlite3_column_double(statement, column));
    default:
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
      return Value::text({text, static_cast<std::size_t>(sqlite3_column_bytes(statement, column))});
  }
}

Database::Database(FileSystem& files, std::string path, Mode mode, Duration patience)
    : path_(std::move(path)), connection_(nullptr, sqlite3_close) {
  const int access =
      mode == Mode::kWrite ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
  sqlite3* opened = nullptr;
  const int code =
      sqlite3_open_v2(database_uri(path_, mode == Mode::kSalvage).c_str(), &opened,
                      access | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, files.sqlite_vfs());
  connection_.reset(opened);
  note(code);
  if (ok()) {
    sqlite3_busy_timeout(opened, static_cast<int>(patience / kMillisecond));
    // Without this, SQLite would read a misspelt "name" as text.
    sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  }
  if (mode == Mode::kSalvage) {
    execute("PRAGMA writable_schema = ON");  // Accepts a file that is shorter than it claims.
  }
  execute("PRAGMA cache_size = -256; PRAGMA cell_size_check = ON; PRAGMA trusted_schema = OFF");
}

void Database::execute(const std::string& sql) {
  if (ok()) {
    note(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  }
}

std::optional<std::int64_t> Database::integer(const std::string& sql) {
  Statement query(*this, sql);
  return query.step() ? query.integer(0) : std::nullopt;
}

std::uint64_t Database::commit() {
  if (!ok()) {
    return 0;
  }
  // The commit adds a page to the rollback journal and writes its first one again, and the file
  // system notes three changes of size.
  const std::uint64_t journal = whole_pages(rollback_journal_size()) + (5 * kPageSize);
  execute("COMMIT");
  int pages = 0;
  int unused = 0;
  sqlite3_db_status(connection_.get(), SQLITE_DBSTATUS_CACHE_WRITE, &pages, &unused, 0);
  return journal + (static_cast<std::uint64_t>(pages) * kPageSize);
}

void Database::use_write_ahead_log() {
  int persist = 1;
  if (ok()) {
    sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_PERSIST_WAL, &persist);
  }
  // EXTRA costs nothing with such a log, and keeps commits durable on a disk that cannot have one.
  execute(
      "PRAGMA synchronous = EXTRA; PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4194304");
}

bool Database::has_moved() {
  int moved = 0;
  if (connection_) {
    sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  }
  return moved != 0;
}

Status Database::read(const std::string& sql,
                      const std::function<bool(std::span<const Member>)>& take) {
  sqlite3* connection = connection_.get();
  sqlite3_set_authorizer(connection, permit_reading, nullptr);
  const char* rest = sql.c_str();
  int code = SQLITE_OK;
  const auto prepare_next = [&] {
    sqlite3_stmt* prepared = nullptr;
    code = sqlite3_prepare_v2(connection, rest, -1, &prepared, &rest);
    return std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>(prepared, sqlite3_finalize);
  };
  const auto statement = prepare_next();
  if (code != SQLITE_OK && code != SQLITE_AUTH) {
    return Error{sqlite3_errmsg(connection)};
  }
  if (!statement || sqlite3_stmt_readonly(statement.get()) == 0 || prepare_next() ||
      code != SQLITE_OK) {
    return Error{"a query must be one statement that only reads"};
  }
  std::vector<Member> row;
  while ((code = sqlite3_step(statement.get())) == SQLITE_ROW) {
    row.clear();
    for (int column = 0; column < sqlite3_column_count(statement.get()); ++column) {
      row.push_back(
          {sqlite3_column_name(statement.get(), column), column_value(statement.get(), column)});
    }
    if (!take(row)) {
      return {};
    }
  }
  return code == SQLITE_DONE ? Status() : Error{sqlite3_errmsg(connection)};
}

std::uint64_t Database::rollback_journal_size() {
  sqlite3_file* journal = nullptr;
  sqlite3_int64 size = 0;
  sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_JOURNAL_POINTER,
                       static_cast<void*>(&journal));
  if (journal != nullptr && journal->pMethods != nullptr) {
    journal->pMethods->xFileSize(journal, &size);
  }
  return static_cast<std::uint64_t>(size);
}

void Database::note(int code) {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE || error_) {
    return;
  }
  // Our statements are sound, so a plain error means that the tables are not ours.
  damaged_ = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
  corrupt_ = damaged_ || code == SQLITE_ERROR || code == SQLITE_CONSTRAINT;
  locked_ = code == SQLITE_BUSY || code == SQLITE_LOCKED;
  error_ = Error{path_ + ": " + sqlite3_errmsg(connection_.get())};
  const int system_code = sqlite3_system_errno(connection_.get());
  if (system_code != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)) {
    error_->message += " (" + std::generic_category().message(system_code) + ")";
  }
}

Statement::Statement(Database& database, const std::string& sql)
    : database_(database), statement_(nullptr, sqlite3_finalize) {
  if (database.ok()) {
    sqlite3_stmt* prepared = nullptr;
    database.note(
        sqlite3_prepare_v2(database.connection_.get(), sql.c_str(), -1, &prepared, nullptr));
    statement_.reset(prepared);
  }
}

bool Statement::step() {
  if (!database_.ok() || !statement_) {
    return false;
  }
  const int code = sqlite3_step(statement_.get());
  database_.note(code);
  return code == SQLITE_ROW;
}

std::optional<std::int64_t> Statement::integer(int column) const {
  if (sqlite3_column_type(statement_.get(), column) != SQLITE_INTEGER) {
    return std::nullopt;
  }
  return sqlite3_column_int64(statement_.get(), column);
}

std::string_view Statement::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void Statement::reset() { sqlite3_reset(statement_.get()); }

void Statement::bind(int index, std::optional<std::int64_t> value) {
  if (statement_) {
    database_.note(value ? sqlite3_bind_int64(statement_.get(), index, *value)
                         : sqlite3_bind_null(statement_.get(), index));
  }
}

void Statement::bind(int index, Value value) {
  if (value.is_null()) {
    bind(index, std::optional<std::int64_t>());
  } else if (value.is(Type::kInt) || value.is(Type::kBool)) {
    bind(index, value.is(Type::kInt) ? value.as_int() : std::int64_t{value.as_bool() ? 1 : 0});
  } else if (statement_ && value.is(Type::kDouble)) {
    database_.note(sqlite3_bind_double(statement_.get(), index, value.as_double()));
  } else if (statement_) {
    const std::string text = to_text(value);
    database_.note(sqlite3_bind_text64(statement_.get(), index, text.c_str(), text.size(),
                                       SQLITE_TRANSIENT, SQLITE_UTF8));
  }
}

void Statement::bind(int index, std::string_view value) {
  if (statement_) {
    database_.note(
        sqlite3_bind_blob64(statement_.get(), index, value.data(), value.size(), SQLITE_STATIC));
  }
}

}  // namespace weir::store

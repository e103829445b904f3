#include <fmt/core.h>
#include <sqlite3.h>

#include <filesystem>
#include <fstream>
#include <utility>

#include "base/text.h"
#include "store/sqlite.h"
#include "table/read.h"

namespace weir::table {
namespace {

constexpr int kWaitForWriterMs = 200;
// A query is stopped by a count of SQLite's instructions, which is the same on every machine.
constexpr int kMostInstructions = 50'000'000;

using Connection = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;
using Query = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

Error failure_of(sqlite3* connection) {
  if (sqlite3_errcode(connection) == SQLITE_INTERRUPT) {
    return {"the query takes too long; narrow it, or give it an index"};
  }
  return {printable(sqlite3_errmsg(connection))};
}

Result<Query> prepare(sqlite3* connection, const std::string& text) {
  sqlite3_stmt* prepared = nullptr;
  const char* rest = nullptr;
  const int code = sqlite3_prepare_v2(connection, text.c_str(), -1, &prepared, &rest);
  Query query(prepared, sqlite3_finalize);
  if (code != SQLITE_OK) {
    return failure_of(connection);
  }
  if (!query || !trim(rest).empty() || sqlite3_stmt_readonly(prepared) == 0 ||
      sqlite3_column_count(prepared) == 0) {
    return Error{"the query must be one SELECT"};
  }
  return query;
}

// A database in WAL mode has no log while no program has it open, and is then whole in one file.
bool is_closed_wal_database(const std::string& path) {
  constexpr int kReadVersionOffset = 19;
  constexpr int kWalVersion = 2;
  std::error_code failure;
  return !std::filesystem::exists(path + "-wal", failure) &&
         std::ifstream(path).seekg(kReadVersionOffset).get() == kWalVersion;
}

Result<plan::TableRows> run_table_query(const plan::Table& table, bool immutable) {
  sqlite3* opened = nullptr;
  const int code = sqlite3_open_v2(store::database_uri(table.path, immutable).c_str(), &opened,
                                   SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, nullptr);
  const Connection connection(opened, sqlite3_close);
  if (code != SQLITE_OK) {
    return failure_of(opened);
  }
  sqlite3_busy_timeout(opened, kWaitForWriterMs);
  // Without this, SQLite would read a misspelt "name" as text.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, static_cast<int>(plan::TableRows::kMostBytes));
  sqlite3_progress_handler(opened, kMostInstructions, [](void* /*unused*/) { return 1; }, nullptr);
  const Result<Query> prepared = prepare(opened, table.query);
  if (!prepared) {
    return prepared.error();
  }
  sqlite3_stmt* query = prepared->get();
  const int width = sqlite3_column_count(query);
  std::vector<std::string> columns;
  columns.reserve(static_cast<std::size_t>(width));
  for (int column = 0; column < width; ++column) {
    columns.emplace_back(sqlite3_column_name(query, column));
  }
  std::vector<Value> cells(columns.size());
  Result<plan::TableRows> rows = plan::TableRows::with_columns(std::move(columns), table.key);
  while (rows) {
    const int stepped = sqlite3_step(query);
    if (stepped == SQLITE_DONE) {
      break;
    }
    if (stepped != SQLITE_ROW) {
      return failure_of(opened);
    }
    for (int column = 0; column < width; ++column) {
      cells[static_cast<std::size_t>(column)] = store::column_value(query, column);
    }
    if (const Status added = rows->add(cells); !added) {
      return Error{fmt::format("row {}: {}", rows->size() + 1, added.error().message)};
    }
  }
  return rows;
}

}  // namespace

Result<plan::TableRows> query_sqlite(const plan::Table& table) {
  // SQLite would create a log even to read such a file, and the service may write in no folder but
  // its own. Read without one, the rows stand only if no writer came meanwhile.
  const Fingerprint before = stamp_of(table);
  if (is_closed_wal_database(table.path)) {
    Result<plan::TableRows> rows = run_table_query(table, true);
    if (stamp_of(table) == before) {
      return rows;
    }
  }
  return run_table_query(table, false);
}

}  // namespace weir::table

#include "table/read.h"

#include <doctest/doctest.h>
#include <sqlite3.h>

#include <filesystem>

#include "base/json_writer.h"
#include "support/workspace.h"

namespace weir::table {
namespace {

// The rows as JSON, or the error.
std::string shown(const Result<plan::TableRows>& rows) {
  if (!rows) {
    return rows.error().message;
  }
  Arena arena;
  std::string text;
  for (std::size_t index = 0; index < rows->size(); ++index) {
    text += to_json(rows->row(index, arena));
  }
  return text;
}

std::string from_csv(std::string_view text) {
  std::vector<std::string> warnings;
  return shown(parse_csv(text, {.key = {"id"}, .columns_read = {"max"}}, warnings));
}

class ScratchDatabase {
 public:
  ScratchDatabase() { REQUIRE(sqlite3_open(path().c_str(), &writer_) == SQLITE_OK); }
  ScratchDatabase(const ScratchDatabase&) = delete;
  ScratchDatabase& operator=(const ScratchDatabase&) = delete;
  ~ScratchDatabase() { sqlite3_close(writer_); }

  void run(const char* sql) {
    REQUIRE(sqlite3_exec(writer_, sql, nullptr, nullptr, nullptr) == SQLITE_OK);
  }
  plan::Table table(const std::string& query) const {
    return {.key = {"id"}, .kind = plan::Table::Kind::kSqlite, .path = path(), .query = query};
  }
  std::string ask(const std::string& query) const { return shown(query_sqlite(table(query))); }

 private:
  std::string path() const { return workspace_.path("plant.db"); }

  test::Workspace workspace_;
  sqlite3* writer_ = nullptr;
};

TEST_CASE("a database in WAL mode that nobody has open is read without writing beside it") {
  const test::Workspace workspace;
  const std::string path = workspace.path("plant?.db");
  sqlite3* writer = nullptr;
  REQUIRE(sqlite3_open(path.c_str(), &writer) == SQLITE_OK);
  sqlite3_exec(writer, "PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT 7 AS id", nullptr,
               nullptr, nullptr);
  sqlite3_close(writer);
  CHECK(shown(query_sqlite({.key = {"id"},
                            .kind = plan::Table::Kind::kSqlite,
                            .path = path,
                            .query = "SELECT id FROM t"})) == R"({"id":7})");
  CHECK_FALSE(std::filesystem::exists(path + "-wal"));
  CHECK_FALSE(std::filesystem::exists(path + "-shm"));
}

TEST_CASE("a CSV file as people save it") {
  CHECK(from_csv("\xEF\xBB\xBFid;max;note;\r\n007;-1.5;\"a;\nb\";\r\n;;;\r\n\r\n7;;true;") ==
        R"({"id":"007","max":-1.5,"note":"a;\nb"}{"id":7,"max":null,"note":true})");
  CHECK(from_csv("Limits;\n\nID;Max (°C)\na;-1,5\n") == R"({"id":"a","max":-1.5})");
  CHECK(from_csv("id,max\n").empty());
}

TEST_CASE("a CSV file that is broken or half written says why") {
  CHECK(from_csv("").starts_with("the file is empty"));
  CHECK(from_csv("id,max\na,1\nb") == "line 3: the header has 2 columns, but this row has 1");
  CHECK(from_csv("id,max\na,\"1") == "line 2: a quote is not closed");
  CHECK(from_csv("id,max\na,1\na,2\n") == "line 3: an earlier row has the same key, `a`");
  CHECK(from_csv("id,max\n,1\n") == "line 2: the key `id` is empty");
  CHECK(from_csv("id,max\na,1\n\xE4,2\n").starts_with("line 3 is not UTF-8"));
  CHECK(from_csv("id,id\n") == "line 1: two columns are named `id`");
  CHECK(from_csv("No,max\n") == "line 1: the key `id` is not among the columns: No, max");
}

TEST_CASE("a database is read as of its last commit, and never written") {
  ScratchDatabase plant;
  plant.run(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; CREATE TABLE t (id, x);"
      "INSERT INTO t VALUES ('a', 1.5), (2, NULL); BEGIN; DELETE FROM t");
  CHECK(plant.ask("SELECT * FROM t;") == R"({"id":"a","x":1.5}{"id":2,"x":null})");
  const Fingerprint before = stamp_of(plant.table(""));
  plant.run("COMMIT");
  CHECK(stamp_of(plant.table("")).bits() != before.bits());
  CHECK(plant.ask("SELECT * FROM t").empty());
  CHECK(plant.ask("SELECT * FROM u") == "no such table: u");
  CHECK(plant.ask("DELETE FROM t RETURNING id") == "the query must be one SELECT");
  CHECK(plant.ask("SELECT 1 AS id; DROP TABLE t") == "the query must be one SELECT");
}

TEST_CASE("a duration among a table's numbers is no cause for a warning") {
  for (const std::string cell : {"15m", "15kg"}) {
    std::vector<std::string> warnings;
    REQUIRE(parse_csv("id,max\na,120\nb," + cell + "\n", {.key = {"id"}, .columns_read = {"max"}},
                      warnings));
    CHECK(warnings.size() == (cell == "15m" ? 0 : 1));
  }
}

}  // namespace
}  // namespace weir::table

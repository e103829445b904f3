// `§` marks where each problem must be reported.
#include <fmt/format.h>

#include "config/loading.h"

namespace weir::config {
namespace {

std::string with_query(std::string_view lines) {
  return fmt::format(R"(
sources:
  s: {{topic: "s/{{id}}", time: ts}}
  f: {{topic: "f/{{id}}"}}
tables:
  limits: {{key: id, rows: [{{id: a, high: 4}}]}}
pipelines:
  p:
    {}
)",
                     lines);
}

void query_refused(const std::string& query, const std::string& phrase) {
  refused(with_query("sql: |\n      " + query), phrase);
}

void lacks(const std::string& query, const std::string& name) {
  query_refused(query, name + " is not supported");
}

TEST_CASE("what is not supported is refused by name") {
  lacks("§WITH t AS (SELECT * FROM s) SELECT * FROM t", "WITH");
  lacks("§INSERT INTO t SELECT * FROM s", "INSERT");
  lacks("SELECT §DISTINCT v FROM s", "SELECT DISTINCT");
  lacks("SELECT v FROM s §ORDER BY v", "ORDER BY on a query");
  lacks("SELECT v FROM s §LIMIT 3", "LIMIT");
  lacks("SELECT v FROM s §UNION SELECT v FROM f", "UNION without ALL");
  lacks("SELECT v FROM s §EXCEPT SELECT v FROM f", "EXCEPT");
  lacks("SELECT v FROM s WHERE v IN (§SELECT v FROM f)", "a sub-query as a value");
  lacks("SELECT §CURRENT_TIMESTAMP FROM s", "CURRENT_TIMESTAMP");
  lacks("SELECT §avg(v) FROM s", "an aggregate with no window");
  lacks("SELECT v FROM s WHERE §avg(v) > 1", "an aggregate in WHERE");
}

TEST_CASE("windows that would mean something else") {
  const std::string tumble = "TUMBLE(TABLE s, DESCRIPTOR(ts), 1m)";
  lacks("SELECT id, avg(v) FROM s §GROUP BY id", "grouping with no window");
  lacks("SELECT id FROM s GROUP BY §1 WINDOW 1m", "a position or a constant");
  lacks("SELECT id FROM s GROUP BY §ROLLUP (id) WINDOW 1m", "ROLLUP");
  lacks("SELECT id FROM s GROUP BY id, §TUMBLE(ts, 1m)", "TUMBLE in GROUP BY");
  lacks("SELECT sum(§DISTINCT v) FROM s WINDOW 1m", "other than COUNT");
  lacks("SELECT id FROM TABLE(§CUMULATE(TABLE s, DESCRIPTOR(ts), 1m, 1h))", "CUMULATE");
  lacks("SELECT id FROM " + tumble + " §GROUP BY id", "not grouped by its windows");
  lacks("SELECT §* FROM " + tumble, "`*` of a window");
  lacks("SELECT count(*) FROM " + tumble + " WHERE hour(§window_end) > 1 GROUP BY window_end",
        "`window_end` before grouping");
  lacks("SELECT id FROM §SESSION(TABLE s, DESCRIPTOR(ts), 1m) GROUP BY id, window_end",
        "differs from GROUP BY");
  query_refused("SELECT count(*) FROM TUMBLE(TABLE f, DESCRIPTOR(§ts), 1m) GROUP BY window_end",
                "`ts` is not the time");
  query_refused("SELECT id AS §v, count(*) FROM s GROUP BY id, v WINDOW 1m", "key field `v`");
  query_refused("SELECT §v FROM s GROUP BY id WINDOW 1m", "`v` has no one value");
  query_refused("SELECT count(*) FROM s WINDOW §60", "5m");
  query_refused("SELECT count(*) FROM f §WINDOW 300d EVERY 1ms", "one key would need");
}

TEST_CASE("frames that would mean something else") {
  lacks("SELECT sum(v) OVER (ORDER BY ts §DESC) FROM s", "DESC");
  lacks("SELECT sum(v) OVER (ORDER BY ts ROWS 1 §FOLLOWING) FROM s", "FOLLOWING");
  lacks("SELECT sum(v) OVER (ORDER BY ts ROWS BETWEEN 2 PRECEDING AND §1 PRECEDING) FROM s",
        "CURRENT ROW");
  lacks("SELECT §lead(v) OVER (ORDER BY ts) FROM s", "LEAD");
  query_refused("SELECT sum(v) OVER (ORDER BY §v) FROM s", "`v` is not the time");
  query_refused("SELECT sum(v) OVER §w FROM s", "unknown window `w`");
  query_refused("SELECT §abs(v) OVER (ORDER BY ts) FROM s", "only follow an aggregate");
  query_refused("SELECT v FROM s WHERE sum(v) §OVER (ORDER BY ts) > 1", "only be used in");
  query_refused("SELECT sum(v) OVER (ORDER BY §ts) FROM (SELECT v, ts + 1 AS ts FROM s)",
                "not the time");
}

TEST_CASE("joins that would mean something else") {
  const std::string near = " f.$time BETWEEN s.ts AND s.ts + 5s";
  lacks("SELECT * FROM s §RIGHT JOIN f ON" + near, "RIGHT JOIN");
  lacks("SELECT * FROM s §FULL JOIN f ON" + near, "FULL JOIN");
  lacks("SELECT * FROM s §JOIN f USING (id)", "without a limit in time both ways");
  lacks("SELECT * FROM s §JOIN f ON f.$time BETWEEN s.ts AND s.ts + 5000", "both ways");
  lacks("SELECT * FROM s §LEFT JOIN f ON s.id = f.id WHERE" + near, "both ways");
  lacks("SELECT §f.* FROM s JOIN f ON" + near, "unknown columns");
  lacks("SELECT * FROM s JOIN f FOR SYSTEM_TIME AS OF §s.v ON true", "the record's own");
  query_refused("SELECT * FROM s §JOIN f ON f.$time BETWEEN s.ts + 1s AND s.ts", "no two records");
  query_refused("SELECT * FROM s JOIN §s ON true", "two tables `s`");
  query_refused("SELECT §s.f FROM s JOIN f ON" + near, "both a column and a joined table");
  query_refused("SELECT §f.w FROM s JOIN (SELECT v FROM f) f ON" + near, "no column `w`");
  query_refused("SELECT s.v, §f.v FROM s JOIN f ON" + near, "two columns `v`");
  query_refused("SELECT * FROM §limits", "is a table");
  query_refused("SELECT * FROM s JOIN limits l ON s.v §> l.high", "key column `id`");
}

TEST_CASE("patterns that would mean something else") {
  const auto recognize = [](const std::string& rest) {
    return "SELECT * FROM f MATCH_RECOGNIZE (ORDER BY $time " + rest + ")";
  };
  lacks(recognize("§ALL ROWS PER MATCH PATTERN (A) DEFINE A AS v > 1"), "ALL ROWS PER MATCH");
  lacks(recognize("PATTERN (§PERMUTE(A, B)) DEFINE A AS v > 1"), "PERMUTE");
  lacks(recognize("PATTERN (A B) DEFINE A AS §NEXT(v) > 1"), "NEXT");
  query_refused(recognize("PATTERN (A) DEFINE §B AS v > 1"), "does not use `B`");
  query_refused(recognize("PATTERN (A) DEFINE A AS v > 1, §A AS v > 2"), "defined twice");
}

TEST_CASE("a problem is placed in the file, however the scalar is written") {
  refused(with_query("sql: SELECT §abz(v) FROM s"), "did you mean `abs`");
  refused(with_query("sql: SELECT v\n      FROM §z"), "unknown source or pipeline `z`");
  refused(with_query("sql: >\n      SELECT 'é',\n\n        /* x */ v + §FROM s"),
          "expected a value");
  refused(with_query(R"(sql: "SELECT \"a\",\n v AS §id FROM s")"), "overwrite the key");
  refused(with_query("sql: 'SELECT ''a'', §w FROM (SELECT v FROM s)'"), "no field `w`");
  refused(with_query("sql: SELECT v FROM s UNION ALL §SELECT v, w FROM f"), "must select 1 column");
  refused(with_query("sql: SELECT v FROM §p"), "a cycle");
  expect_at_marks(with_query("sql: SELECT §abz(v), §abz(w) FROM s"), {"abs", "abs"});
}

TEST_CASE("a comment that YAML would let swallow the next line is refused") {
  refused(with_query("sql: SELECT v FROM s §-- all\n      WHERE v > 1"), "YAML joins these lines");
  valid(with_query("sql: |\n      SELECT '--' FROM s -- it's all\n      WHERE v > 1"));
}

TEST_CASE("a query stands in for from and by") {
  refused(with_query("sql: SELECT v FROM s\n    §by: id"), "does not go with `sql`");
  refused(with_query("sql: §[SELECT]"), "expected a query");
  refused(with_query("sql: SELECT v FROM s\n    steps: [where: §w > 1]"), "no field `w`");
}

TEST_CASE("a bare name need not be a table's column, but one that is must hold what is read") {
  const std::string join = " FROM s JOIN limits USING (id)";
  CHECK(valid(with_query("sql: SELECT v - high AS excess" + join))->tables.size() == 1);
  refused(replaced(with_query("sql: SELECT v * high AS x" + join), "limits: {key: id, rows: [",
                   "§limits: {key: id, rows: [{id: b, high: ten}, "),
          "`high` is read as a number");
}

TEST_CASE("a query may read one that is defined after it") {
  const auto plan = valid(
      with_query("sql: SELECT max(t) FROM (SELECT id, t FROM q WHERE t > 0) GROUP BY id WINDOW 1h\n"
                 "  q: {sql: SELECT sum(v) AS t FROM s GROUP BY id WINDOW 1m}"));
  CHECK(plan->pipelines.size() == 2);
}

}  // namespace
}  // namespace weir::config

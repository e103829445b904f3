#include "loading.h"

namespace weir::config {
namespace {

std::string over_limits(const std::string& rows, const std::string& steps) {
  return "tables: {§limits: {key: device, rows: [" + rows + "]}}\n" +
         with_pipeline("steps: [lookup: {table: limits, as: row}, " + steps + "]");
}

TEST_CASE("a column that is read must exist") {
  const std::string rows = "{device: a, high: 5}";
  for (const char* steps :
       {"where: t > row.hihg", "where: \"row['hihg'] = 1\"", "set: {r: row}, where: r.hihg = 1",
        "alert: {when: t > 1, message: '{row.hihg}'}",
        "aggregate: {window: 1m, fields: {m: max(row.hihg)}}"}) {
    refused(over_limits(rows, steps),
            "`limits.hihg`, but there is no such column; did you mean `high`?");
  }
  refused(over_limits(rows, "set: {x: 1}") + "  q: {from: p, steps: [where: row.low = 1]}\n",
          "`limits.low`");
  valid(replaced(over_limits(rows, "set: {row: other}, where: row.hihg = 1"), "§", ""));
}

TEST_CASE("a column that is read as a number holds no words") {
  const std::string words = "{device: a, high: ten}";
  const std::string mixed = words + ", {device: b, high: 5}, {device: c}";
  for (const char* steps :
       {"where: row.high > 5", "set: {x: row.high * 2}", "set: {x: abs(row.high)}"}) {
    refused(over_limits(words, steps), "for `a` it is `ten`");
  }
  for (const char* steps : {"where: t > row.high", "where: 't > coalesce(row.high, 8)'",
                            "set: {limit: row.high}, where: t - limit > 0"}) {
    refused(over_limits(mixed, steps), "for `a` it is `ten`");
    valid(replaced(over_limits(words, steps), "§", ""));
  }
  for (const char* steps :
       {"where: t = row.high", "where: t > text(row.high)", "set: {x: row.high}"}) {
    valid(replaced(over_limits(mixed, steps), "§", ""));
  }
}

TEST_CASE("a column of numbers with units is no column of text") {
  const auto with_cell = [](const std::string& cell) {
    return over_limits("{device: a, high: '" + cell + "'}", "where: t > row.high");
  };
  for (const char* cell : {"8 °C", "-15,5", "−18", "80%", "2.5bar"}) {
    refused(with_cell(cell), "is read as a number");
  }
  for (const char* cell : {"2026-01-31", "08:00", "1.2.3", "B"}) {
    valid(replaced(with_cell(cell), "§", ""));
  }
}

}  // namespace
}  // namespace weir::config

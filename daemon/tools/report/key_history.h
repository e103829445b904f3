// What a chart of one key of a history table shows: its columns, the limits that alerts held them
// to at each time, and the excursions.
//
// A limit is known as it stands now, and is followed back through the alarm log: a `limit_changed`
// has the cell's old value, and an `edited` has the old condition.
#pragma once

#include <functional>
#include <string>

#include "plan/plan.h"
#include "report/archive.h"
#include "report/period.h"

namespace weir::report {

// Gives the cell that is in force, or null. The row is named as the commands take it.
using CellReader = std::function<Value(const std::string& table, const std::string& row,
                                       const std::string& column)>;

struct KeyHistoryQuery {
  std::string table;
  std::string key;  // Its values joined by `/`.
  Period period;    // It must end now.
  const plan::Plan& plan;
  CellReader cell;
};

// Gives an object with these members. Times are in milliseconds.
// - `since`, `until`, and `log_begins`, which is null if the log is empty;
// - `readings`, as `series_json` gives them;
// - `quantities`, which says for each column what it measures;
// - `limits`, each `{name, quantity, unit, points}`. A point is `[time, value]` and holds until the
//   next; its value is null while there was no such limit;
// - `periods`, each as `explain::write_period` gives it.
Result<std::string> key_history_json(Archive& archive, const KeyHistoryQuery& query);

}  // namespace weir::report

// Picks from the trace of one key what its chart shows: readings, results and limits.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "engine/tracer.h"
#include "explain/alert_limit.h"
#include "explain/chart.h"

namespace weir::explain {

class TraceChart {
 public:
  TraceChart(std::string pipeline, RowFields rows)
      : pipeline_(std::move(pipeline)), rows_(std::move(rows)) {}

  void add_arrival(const engine::Spot& spot, const Record& record, const Layout& layout);
  // Takes what the steps have made, as it leaves the pipeline or reaches an alert.
  void add_result(const engine::Spot& spot, const Record& record);
  // Takes the limits as a test of `when` found them, so as they stood at that time.
  void add_limits(const engine::Spot& spot, const expr::Finding& finding, Time time);
  // A limit can change with no test, so the chart ends with each as it stands now. `cell` is absent
  // if it is not known.
  void confirm_limit(const AlertLimit& present, Value cell, Time time);

  void write(JsonWriter& json) const { chart_.write(json); }

 private:
  std::string pipeline_;
  RowFields rows_;
  std::map<std::string, std::vector<Limit>> limits_;  // By the text of a condition.
  Chart chart_;
  Arena arena_;
};

}  // namespace weir::explain

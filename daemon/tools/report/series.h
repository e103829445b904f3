// A column of a history table over time, thinned to a bounded size without losing a peak: the rows
// fall into equal steps of time, and each step keeps its lowest, mean and highest value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/archive.h"

namespace weir::report {

struct Summary {
  std::size_t count = 0;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  double mean = 0;

  // Passes over what is no number.
  void add(Value value);
};

class Series {
 public:
  static constexpr std::size_t kUsualPoints = 400;

  struct Point {
    Time time = 0;  // The mean of its rows' times.
    Summary values;
  };

  Series(Time since, Time until, std::size_t most_points = kUsualPoints);

  // A time outside its bounds counts as the nearest inside.
  void add(Time time, Value value);
  Duration step() const { return step_; }
  bool empty() const { return steps_.empty(); }
  // In order of time. A step with no number has no point.
  std::vector<Point> points() const;

 private:
  Time since_;
  Time until_;
  Duration step_;
  std::map<std::int64_t, Point> steps_;
};

struct SeriesQuery {
  std::string table;
  std::optional<std::string> key;  // Its values joined by `/`. None for the first kMostKeys.
  Time since = 0;
  Time until = 0;
  std::size_t most_points = Series::kUsualPoints;

  static constexpr std::size_t kMostKeys = 100;
  static constexpr std::size_t kMostPoints = 2000;
};

// Gives `{table, complete, step, series}`. The last is a list of `{key, name, points}`, with one
// for each key and column of numbers. A point is `[time, min, mean, max]`. Times are in
// milliseconds.
Result<std::string> series_json(Archive& archive, const SeriesQuery& query);

}  // namespace weir::report

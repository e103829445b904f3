// Numbers over time, thinned to a bounded size without losing a peak.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "base/json_writer.h"
#include "base/time.h"

namespace weir::explain {

class Chart {
 public:
  enum class Kind : std::uint8_t { kReading, kResult };

  // Passes over what is neither a number nor a boolean. `used` says that a step reads the field.
  void add(Kind kind, const std::string& name, bool used, Time time, Value value);
  // Writes a list of `{name, kind, used, points}`, each point `[milliseconds, value]`.
  void write(JsonWriter& json) const;

 private:
  using Point = std::pair<Time, double>;

  struct Extremes {
    Point lowest;
    Point highest;
  };

  struct Series {
    bool used = false;
    Duration width = kMillisecond;
    std::map<std::int64_t, Extremes> buckets;

    void add(Point point);
    void coarsen();
  };

  std::map<std::pair<Kind, std::string>, Series> series_;
};

}  // namespace weir::explain

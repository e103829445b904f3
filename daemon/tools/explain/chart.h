// Numbers over time, thinned to a bounded size. Time is cut into equal parts, and each keeps its
// first, lowest, highest and last value. So no peak is lost, a gap keeps its true edges, and the
// last point is the latest value.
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
  enum class Kind : std::uint8_t { kReading, kResult, kLimit };

  // Passes over what is neither a number nor a boolean. `used` says that a step reads the field.
  void add(Kind kind, const std::string& name, bool used, Time time, Value value);
  // A limit is drawn with the series that are named as its `reading`.
  void add_limit(const std::string& name, const std::string& reading, Time time, Value value);
  // Makes such a limit `used`, which says that it still stands, and gives it its present value, if
  // that is known. The time is moved up to that of its last point.
  void confirm_limit(const std::string& name, const std::string& reading, Time time, Value value);
  // Writes a list of `{name, kind, used, reading, part, points}`. `part` is the length of a part,
  // and each point is `[time, value]`, all in milliseconds.
  void write(JsonWriter& json) const;

 private:
  using Point = std::pair<Time, double>;

  struct Part {
    Point first;
    Point lowest;
    Point highest;
    Point last;

    void merge(const Part& later);
  };

  struct Series {
    bool used = false;
    Duration width = kMillisecond;
    std::map<std::int64_t, Part> parts;

    void add(const Part& part);
  };

  struct Name {
    Kind kind = Kind::kReading;
    std::string name;
    std::string reading;

    auto operator<=>(const Name&) const = default;
  };

  void add_point(const Name& name, bool used, Time time, Value value);

  std::map<Name, Series> series_;
};

}  // namespace weir::explain

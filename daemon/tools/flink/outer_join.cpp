#include "flink/outer_join.h"

#include <fmt/core.h>

#include <algorithm>

#include "flink/steps.h"

namespace weir::flink {
namespace {

constexpr const char* kTimeCopy = "weir_time_copy";

}  // namespace

// The join times a key's wait by the first record to arrive, so the records must come in order.
// OVER sorts them, and its MAX is each one's own time, as an ordinary value.
Relation outer_side(Relation input, Job& job) {
  const std::string copy = fmt::format("MAX({}) {}", input.time_value().text, over(input));
  input.put({kTimeCopy, {moved(copy, -input.time_lag), SqlType::kTime}});
  Relation side = job.settle(input);
  side.drop(kTimeCopy);
  return side;
}

// The join holds the watermark back by its wider bound, which is 1 ms too little if that is `to`.
// So the lower bound is widened, and the true one is applied to the copy.
std::string outer_interval(Duration from, Duration to) {
  const std::string time = fmt::format("l.{}", kTime);
  return fmt::format("r.{} BETWEEN {} AND {}\n    AND r.{} >= {}", kTime,
                     moved(time, std::min(from, -to - kMillisecond)), moved(time, to), kTimeCopy,
                     moved(fmt::format("l.{}", kTimeCopy), from));
}

}  // namespace weir::flink

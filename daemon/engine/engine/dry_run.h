// A context for asking a step what it would emit. Nothing reaches the next step or is counted.
#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include "steps/step.h"

namespace weir::engine {

class DryRun final : public steps::Context {
 public:
  // It has the clocks and the key of `like`, and gives whatever is emitted to `take`.
  DryRun(const steps::Context& like, std::function<void(Record&)> take)
      : Context(like), take_(std::move(take)) {}

  void emit(Record& record) override { take_(record); }
  void drop(Drop /*reason*/, const Record& /*record*/) override {}
  Record make_record(Moment moment, Flags flags, std::size_t slots) override {
    Record record{.header = {.moment = moment, .arrival = now.wall, .flags = flags},
                  .slots = arena().allocate<Value>(slots)};
    std::ranges::fill(record.slots, Value::absent());
    return record;
  }

 private:
  std::function<void(Record&)> take_;
};

}  // namespace weir::engine

#include "expr/during.h"

#include "expr/builtin.h"
#include "expr/trees.h"

namespace weir::expr {
namespace {

class DuringCall final : public Operation {
 public:
  explicit DuringCall(Operand schedule) : schedule_(std::move(schedule)) {}

  Value evaluate(const Frame& frame) const override {
    const Value given = schedule_.evaluate(frame);
    if (given.is_null()) {
      return Value::boolean(false);
    }
    const Value name = to_text_value(given, frame.arena);
    const ScheduleSource* source = ScheduleScope::source();
    if (name.is_null() || source == nullptr) {
      return {};
    }
    const Time time = frame.refreshed_at != kNever ? frame.refreshed_at
                                                   : schedule_time(frame.record.header.moment);
    const std::optional<bool> inside = source->is_during(name.as_text(), time);
    return inside ? Value::boolean(*inside) : Value();
  }

 private:
  Operand schedule_;
};

}  // namespace

bool is_during(const Node& node, const Registry& registry) {
  return is_call(node, kDuring) && !registry.functions.contains(kDuring) &&
         !registry.aggregates.contains(kDuring);
}

Operand make_during(Operand schedule) { return Operand::of<DuringCall>(std::move(schedule)); }

}  // namespace weir::expr

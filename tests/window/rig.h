// Drives a slicer as the engine does, and writes its results down.
#pragma once

#include <doctest/doctest.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/json_writer.h"
#include "base/kept.h"
#include "window/builtin.h"
#include "window/slicer.h"

namespace weir::window::test {

struct Emitted {
  std::size_t window = 0;
  Time start = 0;
  Time end = 0;
  Flags flags = 0;
  std::uint32_t revision = 0;
  Moment moment;
  KeptValues values;

  Value value(std::size_t index = 0) const { return values.values()[index]; }

  bool operator==(const Emitted& other) const {
    return window == other.window && start == other.start && end == other.end &&
           flags == other.flags && revision == other.revision && moment == other.moment &&
           Value::list(values.values()) == Value::list(other.values.values());
  }

  // Such as `0..60 [3] revision 1`, in seconds.
  std::string text() const {
    std::string words = to_json(Value::real(to_seconds(start))) + ".." +
                        to_json(Value::real(to_seconds(end))) + " " +
                        to_json(Value::list(values.values()));
    words += revision > 0 ? " revision " + std::to_string(revision) : "";
    words += (flags & kPartial) != 0 ? " partial" : "";
    words += (flags & kAlertOnly) != 0 ? " for the alert" : "";
    return words + ((flags & kBadTime) != 0 ? " bad time" : "");
  }
};

inline Function builtin(const std::string& name, std::vector<Value> constants = {},
                        Duration hold = kNever) {
  const Function function = builtin_aggregates().at(name);
  const AggregateFunction::Bound bound = function->bind(constants, hold);
  REQUIRE(static_cast<bool>(bound));
  return *bound ? *bound : function;
}

inline Design make_design(std::vector<KindPtr> kinds, const std::vector<Function>& functions,
                          const Options& options = {}) {
  std::vector<Output> outputs;
  outputs.reserve(functions.size());
  for (const Function& function : functions) {
    outputs.push_back({outputs.size(), function});
  }
  return {std::move(kinds), functions, std::move(outputs), options};
}

struct Room {
  Workspace own_workspace;
  Arena own_arena;
};

class Rig final : private Room, public Caller {
 public:
  explicit Rig(const Design& design)
      : Room{Workspace(design), {}},
        Caller(own_workspace, own_arena),
        slicer(std::make_unique<Slicer>(design)),
        design_(design) {}

  void emit(const WindowResult& result) override {
    emitted.push_back({result.window, result.start, result.end, result.flags, result.revision,
                       result.moment, KeptValues(result.values)});
  }

  void set_clocks(Moment new_clock, Moment new_data, Time new_steady) {
    clock = new_clock;
    data = new_data;
    steady = new_steady;
    if (is_due()) {
      slicer->advance(*this);
    }
    CHECK(!is_due());
  }

  Admission take(const Input& input) {
    const Admission fate =
        slicer->take_quickly(input) ? Admission::kTaken : slicer->take(input, *this);
    CHECK(!is_due());
    return fate;
  }

  // On arrival time, with `value` for every argument.
  void go_to(Time time) { set_clocks(Moment::at(time), Moment::at(time), time); }
  Admission take_at(Time time, Value value) {
    go_to(time);
    return take_stamped(time, value);
  }
  Admission take_stamped(Time time, Value value) {
    const std::vector<Value> arguments(design_.format().arguments() + 1, value);
    return take({Moment::at(time), arguments.data()});
  }

  // The slices, then each column.
  std::vector<std::string> save() const {
    std::vector<std::string> pieces(design_.format().columns().size() + 1);
    ByteWriter slices(pieces[0]);
    slicer->save(slices);
    for (std::size_t i = 1; i < pieces.size(); ++i) {
      ByteWriter column(pieces[i]);
      slicer->save_column(i - 1, column);
    }
    return pieces;
  }

  bool restore(const std::vector<std::string>& pieces) {
    slicer = std::make_unique<Slicer>(design_);
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      ByteReader in(pieces[i]);
      if (i == 0) {
        slicer->restore(in);
      } else {
        slicer->restore_column(i - 1, in);
      }
      if (!in.ok()) {
        return false;
      }
    }
    slicer->restored(*this);
    return true;
  }

  // What was emitted since the last call, joined by `; `.
  std::string drain() {
    std::string words;
    for (const Emitted& each : std::exchange(emitted, {})) {
      words += (words.empty() ? "" : "; ") + each.text();
    }
    return words;
  }

  std::unique_ptr<Slicer> slicer;
  std::vector<Emitted> emitted;

 private:
  bool is_due() const {
    const Deadline& due = slicer->due();
    return due.clock <= clock || due.data <= data || due.steady <= steady;
  }

  const Design& design_;
};

}  // namespace weir::window::test

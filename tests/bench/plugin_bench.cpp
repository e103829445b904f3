// The shipped plugin's `rms` against the built-in `avg`, in the window operator alone. Each keeps a
// sum and a count, so the difference is what the plugin interface costs.
#include "plugin/plugin.h"

#include <cstdint>
#include <vector>

#include "base/check.h"
#include "bench/report.h"
#include "window/builtin.h"
#include "window/slicer.h"

namespace weir::bench {
namespace {

constexpr std::int64_t kRecords = 2'000'000;

class ResultCounter final : public window::Caller {
 public:
  ResultCounter(window::Workspace& room, Arena& memory) : Caller(room, memory) {}

  void emit(const window::WindowResult& result) override {
    keep(result);
    ++results;
  }

  std::int64_t results = 0;
};

struct Workload {
  const char* name;
  Duration size;
  Duration every;
  Duration apart;  // Between records.
};

double record_ns(const window::Function& function, const Workload& workload) {
  const window::Design design({window::time_kind(workload.size, workload.every, 0)},
                              std::vector{function}, {{0, function}}, {});
  window::Workspace workspace(design);
  Arena arena;
  ResultCounter caller(workspace, arena);
  window::Slicer slicer(design);
  std::vector<Value> values;
  values.reserve(256);
  for (int i = 0; i < 256; ++i) {
    values.push_back(Value::real(i / 8.0));
  }

  Time time = 1'767'225'600 * kSecond;
  const double ns = best_ns(kRecords, [&] {
    for (std::int64_t i = 0; i < kRecords; ++i, time += workload.apart) {
      const window::Input input{Moment::at(time), &values[i % 256]};
      if (slicer.due().clock <= input.moment || !slicer.take_quickly(input)) [[unlikely]] {
        caller.clock = caller.data = input.moment;
        slicer.advance(caller);
        check(slicer.take(input, caller) == window::Admission::kTaken, "a record is late");
      }
    }
  });
  check(caller.results > 0, "the workload emitted nothing");
  return ns;
}

void run() {
  const auto vibration = plugin::load_plugin(WEIR_SHIPPED_PLUGINS "/vibration.so");
  check(static_cast<bool>(vibration), "the plugin does not load");
  const window::Function rms = *(*vibration)->registry.aggregates.at("rms")->bind({}, kNever);
  const window::Function avg = window::builtin_aggregates().at("avg");

  heading("A record under a plugin's rms, against the built-in avg");
  for (const Workload& workload :
       {Workload{"tumbling, 1,000 records a window", kSecond, kSecond, kMillisecond},
        Workload{"10 slices a window, 10 records a slice", 10 * kSecond, kSecond, kSecond / 10},
        Workload{"10 slices a window, a result a record", 10 * kSecond, kSecond, kSecond},
        Workload{"1,000 slices a window, a result a record", 1000 * kSecond, kSecond, kSecond}}) {
    ratio(workload.name, record_ns(rms, workload), record_ns(avg, workload), "ns", at_most(2));
  }
}

}  // namespace
}  // namespace weir::bench

int main() { weir::bench::run(); }

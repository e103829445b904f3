#include "engine/footprint.h"

#include <algorithm>
#include <variant>

#include "base/value_size.h"
#include "plan/aggregate_program.h"

namespace weir::engine {
namespace {

using Keeps = Footprint::Keeps;

constexpr std::size_t kFirstBytesOfStep = 128;
constexpr std::size_t kFirstBytesOfAlert = 256;
constexpr std::size_t kBytesOfEmptyRecord = 128;

void add_remembered(Footprint& footprint, const expr::MemoryPlan& memory) {
  footprint.keeps = memory.empty() ? footprint.keeps : Keeps::kValues;
  footprint.grows = footprint.grows || memory.grows();
  footprint.expires = footprint.expires && !memory.grows();
  footprint.can_abstain = footprint.can_abstain && memory.empty();
}

plan::FieldPaths paths_of_slots(const Layout& layout) {
  plan::FieldPaths paths;
  for (const Layout::Field& field : layout.fields()) {
    paths.insert({field.name});
  }
  return paths;
}

struct FootprintFinder {
  // A kind of step that is not named below is taken to keep every record.
  void operator()(const auto& /*step*/) const {
    found.keeps = Keeps::kRecords;
    found.grows = true;
  }

  void operator()(const plan::Where& step) const { add_remembered(found, step.memory); }
  void operator()(const plan::Set& step) const { add_remembered(found, step.memory); }
  void operator()(const plan::Select& step) const { add_remembered(found, step.computed.memory); }
  void operator()(const plan::Throttle& /*step*/) const {}
  void operator()(const plan::Lookup& /*step*/) const {}

  void operator()(const plan::Aggregate& step) const {
    constexpr std::uint64_t kFewSlices = 4;
    constexpr std::uint64_t kSmallRingBytes = 1024;
    const plan::AggregateProgram& program = *step.program;
    const window::Design& design = *program.design;
    found.keeps = design.format().owns() ? Keeps::kValues : Keeps::kNumbers;
    found.grows =
        design.format().owns() || design.slices_grow() || design.most_slices() > kFewSlices;
    found.expires = std::ranges::all_of(design.kinds(), [](const window::KindPtr& kind) {
      return kind->traits().span > 0 || kind->traits().step > 0;
    });
    found.can_abstain = design.format().owns() && !design.slices_grow() &&
                        design.most_slices() * design.slice_bytes() <= kSmallRingBytes;
    add_remembered(found, program.input_memory);
    add_remembered(found, program.result_memory);
    if (program.output.layout.get() != &input) {
      found.needed = paths_of_slots(input);
    }
  }

  void operator()(const plan::Alerts& step) const {
    for (const plan::Alert& alert : step.alerts) {
      add_remembered(found, alert.memory);
      found.first_bytes += kFirstBytesOfAlert;
    }
    found.needed = step.needed;
  }

  void operator()(const plan::Switch& step) const {
    add_remembered(found, step.memory);
    found.first_bytes += kFirstBytesOfAlert;
    found.needed = step.needed;
  }

  void operator()(const plan::Join& step) const {
    found.keeps = Keeps::kRecords;
    found.grows = !step.latest;
  }

  void operator()(const plan::Pattern& /*step*/) const {
    found.keeps = Keeps::kValues;
    found.grows = true;
    found.needed = paths_of_slots(input);
  }

  const Layout& input;
  Footprint& found;
};

}  // namespace

Footprint footprint_of(const plan::Step& step) {
  Footprint footprint{.first_bytes = step.keeps_state ? kFirstBytesOfStep : 0};
  std::visit(FootprintFinder{*step.input, footprint}, step.work);
  return footprint;
}

std::size_t bytes_to_keep(const Record& record, Footprint::Keeps what) {
  if (what == Keeps::kNumbers) {
    return 0;
  }
  const std::size_t values = size_as_json(Value::list(record.slots));
  return what == Keeps::kValues
             ? values
             : values + size_as_json(record.rest) + record.topic.size() + kBytesOfEmptyRecord;
}

}  // namespace weir::engine

// The windows that are still open, as they would leave their pipeline. Nothing here changes state.
#include <algorithm>

#include "engine/dry_run.h"
#include "engine/graph.h"
#include "engine/run.h"
#include "steps/fields.h"

namespace weir::engine {
namespace {

// Calls `take` with what would leave the pipeline if the key's open windows closed now.
void preview_key(Pipeline& pipeline, Key& key, const std::function<void(const Record&)>& take) {
  const std::span<const Stage> stages = pipeline.stages();
  // The steps that take every kind of provisional record and need no order keep nothing of them.
  std::size_t first = stages.size();
  while (first > 0 && stages[first - 1].traits.reads == kProvisional &&
         !stages[first - 1].traits.ordered) {
    --first;
  }
  if (first == 0) {
    return;
  }
  const Arena::Scope scope(pipeline.world().arena);
  Run run(pipeline, key);
  run.clocks.clock = pipeline.clocks().present_of(key);
  const std::function<void(std::size_t, Record&)> pass = [&](std::size_t step, Record& record) {
    if (step == stages.size()) {
      take(record);
      return;
    }
    DryRun onward(run, [&](Record& passed) { pass(step + 1, passed); });
    key.states[step]->take(record, onward);
  };
  DryRun dry_run(run, [&](Record& result) { pass(first, result); });
  key.states[first - 1]->preview(dry_run);
}

}  // namespace

void Engine::preview_windows(const std::function<bool(const OpenWindow&)>& take) const {
  bool wanted = true;
  for (Pipeline& pipeline : graph_->pipelines) {
    const plan::Pipeline& plan = pipeline.plan();
    if (pipeline.stopped() || std::ranges::none_of(plan.outputs, [](const auto& out) {
          return out.table() != nullptr;
        })) {
      continue;
    }
    for (auto key = pipeline.keys().begin(); wanted && key != pipeline.keys().end(); ++key) {
      preview_key(pipeline, *key, [&](const Record& record) {
        if (const std::optional<Slot> mark = plan.exit->find("partial")) {
          record.slots[*mark] = Value::absent();  // A table has no such column.
        }
        wanted = wanted && take({plan, key->values.values(), record.header.time(),
                                 steps::fields_of(record, *plan.exit, graph_->world.arena)});
      });
    }
  }
}

}  // namespace weir::engine

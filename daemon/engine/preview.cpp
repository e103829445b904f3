// The windows that are still open, as they would leave their pipeline. Nothing here changes state.
#include <algorithm>

#include "engine/aside.h"
#include "engine/graph.h"
#include "engine/run.h"
#include "steps/fields.h"

namespace weir::engine {

void Pipeline::preview(Key& key, const std::function<void(const Record&)>& take) {
  // The steps that take every kind of provisional record and need no order keep nothing of them.
  std::size_t first = stages_.size();
  while (first > 0 && stages_[first - 1].traits.reads == kProvisional &&
         !stages_[first - 1].traits.ordered) {
    --first;
  }
  if (first == 0) {
    return;
  }
  const Arena::Scope scope(world_.arena);
  Run run(*this, key);
  run.clocks.clock = present_of(key);
  const std::function<void(std::size_t, Record&)> pass = [&](std::size_t step, Record& record) {
    if (step == stages_.size()) {
      take(record);
      return;
    }
    Aside onward(run, [&](Record& passed) { pass(step + 1, passed); });
    key.states[step]->take(record, onward);
  };
  Aside aside(run, [&](Record& result) { pass(first, result); });
  key.states[first - 1]->preview(aside);
}

void Engine::preview_windows(const std::function<bool(const OpenWindow&)>& take) const {
  bool wanted = true;
  for (Pipeline& pipeline : graph_->pipelines) {
    const plan::Pipeline& plan = pipeline.plan();
    if (pipeline.quarantined() ||
        std::ranges::none_of(plan.outputs, [](const auto& out) { return out.table.has_value(); })) {
      continue;
    }
    for (auto key = pipeline.keys().begin(); wanted && key != pipeline.keys().end(); ++key) {
      pipeline.preview(*key, [&](const Record& record) {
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

#include "engine/own_problem.h"

#include <array>

#include "base/value_text.h"
#include "engine/graph.h"

namespace weir::engine {

void Engine::take(Stamp now, const OwnProblem& problem) {
  graph_->move_to(now);
  Pipeline* pipeline = graph_->find_pipeline(plan::kOwnAlert);
  if (pipeline == nullptr) {
    return;
  }
  // No limit may refuse the key, since a lack of memory is one of the problems.
  const std::array key{Value::text(problem.code), Value::text(problem.subject)};
  pipeline->find_or_add(key);
  const std::array fields{Member{"code", key[0]}, Member{"subject", key[1]},
                          Member{"level", Value::text(problem.level)},
                          Member{"problem", Value::text(problem.text)},
                          Member{"advice", Value::text(problem.advice)}};
  {
    const Arena::Scope scope(graph_->world.arena);
    graph_->sources.back().take(Row{.fields = Value::map(fields)});
  }
  graph_->settle();
}

std::set<ProblemKey> Engine::raised_problems() const {
  std::set<ProblemKey> raised;
  if (const AlertHandle* handle = graph_->board.find(plan::kOwnAlert)) {
    for (const Key& key : handle->pipeline().keys()) {
      if (handle->alarm(key).raised()) {
        raised.insert({to_text(key.values.values()[0]), to_text(key.values.values()[1])});
      }
    }
  }
  return raised;
}

}  // namespace weir::engine

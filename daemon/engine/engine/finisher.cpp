#include "engine/finisher.h"

#include <algorithm>
#include <queue>
#include <tuple>

#include "engine/run.h"

namespace weir::engine {
namespace {

class Finisher {
 public:
  Finisher(Pipeline& pipeline, std::size_t step) : pipeline_(pipeline), step_(step) {}

  void run() {
    for (Key& key : pipeline_.keys()) {
      queue({.key = &key, .target = key.states[step_]->last_waiting()});
    }
    while (!turns_.empty()) {
      const Turn turn = turns_.top();
      turns_.pop();
      move_clocks(*turn.key, turn.next);
      queue(turn);
    }
  }

 private:
  struct Turn {
    Moment next;
    Key* key = nullptr;
    Moment target;
    bool told = false;  // That the input has ended: only once its reorder buffer is empty.

    bool operator<(const Turn& other) const {
      return std::tuple(next, key->number) > std::tuple(other.next, other.key->number);
    }
  };

  void queue(Turn turn) {
    Key& key = *turn.key;
    if (!turn.told && key.states[step_]->last_waiting() == Moment::dawn()) {
      const Arena::Scope scope(pipeline_.world().arena);
      Run run(pipeline_, key);
      turn.target = run.step(step_).finish(key.clock.estimate(run.now), run);
      turn.told = true;
    }
    steps::Due due;
    for (std::size_t index = step_; index < key.states.size(); ++index) {
      due.include(key.states[index]->due());
    }
    turn.next = std::min({due.clock, due.data, turn.target});
    if (const Run run(pipeline_, key); run.reached(due)) {
      turn.next = std::min(turn.next, run.clocks.data);
    } else if (turn.target <= run.clocks.data) {
      return;
    }
    turns_.push(turn);
  }

  void move_clocks(Key& key, Moment to) {
    const Arena::Scope scope(pipeline_.world().arena);
    Run run(pipeline_, key);
    run.clocks = {std::max(run.clocks.clock, to), std::max(run.clocks.data, to)};
    run.settle(step_);
  }

  Pipeline& pipeline_;
  std::size_t step_;
  std::priority_queue<Turn> turns_;
};

}  // namespace

void finish_pipeline(Pipeline& pipeline) {
  pipeline.stop_sharing();
  for (std::size_t step = 0; step < pipeline.stages().size(); ++step) {
    Finisher(pipeline, step).run();
  }
}

}  // namespace weir::engine

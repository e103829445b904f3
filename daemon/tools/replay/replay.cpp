#include "replay/replay.h"

#include <algorithm>
#include <deque>

#include "replay/input.h"
#include "replay/simulation.h"

namespace weir::replay {
namespace {

using Inputs = std::deque<Input>;  // A deque never moves its elements.

bool names_standard_input(const std::string& argument) {
  return argument == "-" || argument.ends_with("=-");
}

Progress progress_of(const Inputs& inputs) {
  Progress progress{.bytes_in_all = 0};
  for (const Input& input : inputs) {
    const std::optional<std::uint64_t> size = input.lines().size();
    progress.bytes_read += input.lines().bytes_read();
    progress.bytes_in_all = progress.bytes_in_all && size
                                ? std::optional(*progress.bytes_in_all + *size)
                                : std::nullopt;
  }
  return progress;
}

// In a tie, the one named first. Null once all have ended.
Input* earliest(Inputs& inputs) {
  Input* found = nullptr;
  for (Input& input : inputs) {
    if (input.head() && (found == nullptr || input.head()->time < found->head()->time)) {
      found = &input;
    }
  }
  return found;
}

Outcome outcome_of(Simulation& simulation, const Inputs& inputs) {
  Outcome outcome{.began = simulation.started()};
  if (outcome.began) {
    outcome.stats = simulation.engine().stats();
    outcome.ended = simulation.engine().now().wall;
  }
  for (const Input& input : inputs) {
    outcome.bad_lines += input.bad_lines();
  }
  return outcome;
}

}  // namespace

Result<Outcome, Failure> replay(const std::shared_ptr<const plan::Plan>& plan,
                                const Request& request, Observer& observer) {
  if (std::ranges::count_if(request.inputs, names_standard_input) > 1) {
    return Failure{Failure::Kind::kUsage, "only one input can be standard input"};
  }
  Simulation simulation(plan, observer, request.until);
  simulation.obey_only_set(request.obeys_only_set);
  Inputs inputs;
  for (const std::string& argument : request.inputs) {
    Input& input = inputs.emplace_back(simulation.engine(), observer);
    if (const std::optional<Failure> failure =
            input.open(argument, request, [&] { observer.reading(progress_of(inputs)); })) {
      return *failure;
    }
  }
  for (Input* input = earliest(inputs); input != nullptr; input = earliest(inputs)) {
    if (!simulation.take(*input->head())) {
      if (!simulation.started()) {
        observer.warn("--until is before the first arrival, " + format_time(input->head()->time));
      }
      break;
    }
    if (observer.wants_stop()) {
      return outcome_of(simulation, inputs);
    }
    if (const std::optional<Failure> failure = input->advance()) {
      return *failure;
    }
  }
  simulation.end();
  return outcome_of(simulation, inputs);
}

}  // namespace weir::replay

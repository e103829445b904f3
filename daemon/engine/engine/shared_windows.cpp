#include "engine/shared_windows.h"

#include <algorithm>
#include <optional>
#include <variant>

#include "plan/aggregate_program.h"

namespace weir::engine {
namespace {

// Fewer would spend more memory on sharing than they save.
constexpr std::size_t kLeastSharers = 4;

Fingerprint with_windows(Fingerprint print, const plan::AggregateProgram& program) {
  print = print.with(program.slices.fingerprint);
  for (const plan::AggregateProgram::Column& column : program.columns) {
    print = print.with(column.piece.fingerprint);
  }
  for (std::size_t i = 0; i < program.calls.size(); ++i) {
    const std::size_t column = program.design->outputs()[i].column;
    print = print.with(program.calls[i].text).with(program.columns[column].piece.fingerprint);
  }
  const window::Options& options = program.design->options();
  return print.with(options.lateness)
      .with(options.early)
      .with(options.empty ? "empty" : "")
      .with(options.feeds_alert ? "alert" : "");
}

// `step` is the pipeline's first that keeps state.
std::optional<Fingerprint> sharing_print(const plan::Pipeline& pipeline, const plan::Step& step) {
  const auto* aggregate = std::get_if<plan::Aggregate>(&step.work);
  // A step that needs its records in order has a reorder buffer, which every record changes.
  if (aggregate == nullptr || aggregate->program->design->options().ordered ||
      pipeline.inputs.size() != 1 || pipeline.inputs.front().kind != plan::Input::Kind::kSource) {
    return std::nullopt;
  }
  const auto source = static_cast<std::int64_t>(pipeline.inputs.front().index);
  Fingerprint print =
      pipeline.key_meaning.with(source).with(pipeline.delay).with(pipeline.idle).with(pipeline.ttl);
  for (const plan::Step& earlier : std::span(pipeline.steps.data(), &step)) {
    for (const std::string& line : earlier.description) {
      print = print.with(line);
    }
  }
  return with_windows(print, *aggregate->program);
}

}  // namespace

SharedWindows find_shared_windows(const plan::Plan& plan) {
  SharedWindows found;
  absl::flat_hash_map<std::uint64_t, std::size_t> sharers;
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    const auto step = std::ranges::find_if(pipeline.steps, &plan::Step::keeps_state);
    if (const auto print =
            step == pipeline.steps.end() ? std::nullopt : sharing_print(pipeline, *step)) {
      found.emplace(&*step, *print);
      ++sharers[print->bits()];
    }
  }
  absl::erase_if(found,
                 [&](const auto& each) { return sharers[each.second.bits()] < kLeastSharers; });
  return found;
}

}  // namespace weir::engine

// From a pipeline's plan to its steps and its ties to other pipelines.
#include <algorithm>
#include <variant>

#include "engine/alert_board.h"
#include "engine/pipeline.h"
#include "engine/source.h"
#include "plan/search.h"
#include "steps/make_step.h"
#include "steps/ordered.h"

namespace weir::engine {
namespace {

bool is_passed_on(const plan::Assignment& field) { return field.value.as_slot() == field.slot; }

}  // namespace

Pipeline::Pipeline(const plan::Pipeline& plan, std::size_t rank, World& world, AlertBoard& board)
    : plan_(plan),
      rank_(rank),
      world_(world),
      outlet_(world, "pipeline", plan.name, plan.rejects),
      rules_{plan.delay, plan.idle},
      on_gateway_clock_(!plan.device_time && plan.delay == 0 && plan.idle == 0) {
  build_steps(board);
  for (const plan::Output& output : plan.outputs) {
    const auto covers = [&](const Announcer& earlier) { return earlier.serves(output); };
    if (!output.discovery_prefix.empty() && std::ranges::none_of(announcers_, covers)) {
      announcers_.emplace_back(*this, world, output);
    }
  }
  keeps_state_ = plan::has_keyed_state(plan);
  find_least_reservation();
}

void Pipeline::build_steps(AlertBoard& board) {
  std::vector<Fingerprint> ordered_inputs;
  for (const plan::Step& step : plan_.steps) {
    const steps::Surroundings around{
        plan_, *step.input,
        [&](std::size_t table) -> const Tables::Rows& { return world_.tables.rows(table); },
        [&](const plan::Alerts& alerts) { return board.add(alerts, *this, stages_.size()); }};
    auto made =
        std::visit([&](const auto& work) { return steps::make_step(work, around); }, step.work);
    if (world_.tracer != nullptr) {
      made = make_traced(std::move(made), plan_, stages_.size(), *world_.tracer);
    }
    const steps::Traits traits = made->traits();
    if (traits.ordered) {
      const std::int64_t twins = std::ranges::count(ordered_inputs, step.input_meaning);
      ordered_inputs.push_back(step.input_meaning);
      made = steps::make_ordered(
          std::move(made),
          {*step.input, step.input_meaning.with("order").with(twins), plan_.inputs.size()});
    }
    stages_.push_back({std::move(made), traits, footprint_of(step)});
  }
}

Inlet& Pipeline::add_inlet(std::string_view name, const Layout& layout, bool device_time) {
  const plan::Join* join = nullptr;
  std::size_t first_step = 0;
  for (std::size_t step = 0; step < plan_.steps.size(); ++step) {
    const auto* found = std::get_if<plan::Join>(&plan_.steps[step].work);
    if (found != nullptr && found->input == inlets_.size()) {
      join = found;
      first_step = step;
    }
  }
  const std::span<const plan::Assignment> key = join != nullptr ? join->key : plan_.key;
  return inlets_.emplace_back(
      Inlet{.pipeline = *this,
            .slots = steps::SlotMap(layout, join != nullptr ? *join->entry : *plan_.entry),
            .name = name,
            .index = static_cast<std::uint16_t>(inlets_.size()),
            .device_time = device_time,
            .key = key,
            .computes_key = !std::ranges::all_of(key, is_passed_on),
            .join = join,
            .step = first_step});
}

const Inlet& Pipeline::read_source(Source& source) {
  const plan::Source& from = source.plan();
  if (!from.topics.empty()) {
    brokers_.push_back(from.broker);
  }
  Inlet& inlet = add_inlet(from.name, *from.layout, from.time.has_value());
  inlet.source = &source;
  inlet.zone = from.timezone.value_or(TimeZone());
  choose_sender_tracking();
  return inlet;
}

void Pipeline::read_pipeline(Pipeline& upstream) {
  const plan::Pipeline& from = upstream.plan_;
  Inlet& inlet = add_inlet(from.name, *from.exit, from.device_time);
  inlet.upstream = &upstream;
  inlet.zone = upstream.inlets_.front().zone;
  upstream.readers_.push_back(&inlet);
  for (const std::size_t broker : upstream.brokers_) {
    if (std::ranges::count(brokers_, broker) == 0) {
      brokers_.push_back(broker);
    }
  }
  on_gateway_clock_ = on_gateway_clock_ && upstream.on_gateway_clock_;
  constexpr auto kName = &plan::Assignment::name;
  if (!upstream.on_gateway_clock_ && !inlet.computes_key &&
      std::ranges::equal(inlet.key, from.key, {}, kName, kName)) {
    leaders_.push_back(&upstream);
    upstream.followers_.push_back(this);
  }
  choose_sender_tracking();
}

bool Pipeline::echoes(std::size_t step) const {
  return std::ranges::all_of(std::span(stages_).subspan(step + 1), [](const Stage& stage) {
    return stage.traits.delays_notices ||
           (!stage.traits.ordered && stage.traits.reads == kProvisional);
  });
}

void Pipeline::list_pieces(std::vector<PieceName>& names) const {
  for (const Stage& stage : stages_) {
    stage.step->list_pieces(names);
  }
}

}  // namespace weir::engine

#include <fmt/format.h>

#include <algorithm>

#include "plan/compiler.h"

namespace weir::plan {
namespace {

using Flows = std::span<const Flow* const>;

constexpr Duration kUsualIdle = 5 * kSecond;

// The order of `from` means nothing.
Fingerprint combine_unordered(std::vector<Fingerprint> parts) {
  std::ranges::sort(parts, {}, &Fingerprint::bits);
  Fingerprint combined;
  for (const Fingerprint part : parts) {
    combined = combined.with(part);
  }
  return combined;
}

Fingerprint merged_meaning(const std::string& field, Flows inputs) {
  const Fingerprint first = inputs.front()->stream.layout->meaning(field);
  bool agree = true;
  std::vector<Fingerprint> parts;
  for (const Flow* input : inputs) {
    const Fingerprint meaning = input->stream.layout->meaning(field);
    agree = agree && meaning == first;
    parts.push_back(input->stream.meaning.with(meaning));
  }
  return agree ? first : combine_unordered(std::move(parts));
}

std::shared_ptr<Layout> entry_layout(Flows inputs, bool all_known) {
  const bool closed = all_known && std::ranges::none_of(inputs, [](const Flow* input) {
                        return input->stream.layout->is_open();
                      });
  auto entry = std::make_shared<Layout>(closed ? Layout::Kind::kClosed : Layout::Kind::kOpen);
  for (const Flow* input : inputs) {
    for (const Layout::Field& field : input->stream.layout->fields()) {
      if (field.written && !entry->find(field.name)) {
        entry->carry(field.name, merged_meaning(field.name, inputs));
      }
    }
  }
  return entry;
}

void merge_clocks(Flow& flow, const Flow& input) {
  flow.clocks.insert(input.clocks.begin(), input.clocks.end());
  flow.stream.device_time = flow.stream.device_time || input.stream.device_time;
  flow.punctual = flow.punctual && input.punctual;
  flow.wait = std::max(flow.wait, input.wait);
}

void merge_into(Flow& flow, const Flow& input) {
  merge_clocks(flow, input);
  flow.levels.insert(input.levels.begin(), input.levels.end());
  flow.spanning.insert(input.spanning.begin(), input.spanning.end());
  flow.notices = flow.notices || input.notices;
  flow.alarm_fields.insert(input.alarm_fields.begin(), input.alarm_fields.end());
  flow.lineage.inherit(input.lineage);
  flow.after_alert = flow.after_alert || input.after_alert;
}

Join compile_side(const Flow* side, std::size_t input, const draft::Join& draft,
                  const draft::Fields& own_key, Compiler& compiler) {
  Join join{.input = input, .entry = entry_layout({&side, 1}, true)};
  join.meaning = side->stream.meaning.with(static_cast<std::int64_t>(input));
  for (const draft::Field& field : draft.by ? *draft.by : own_key) {
    join.key.push_back(compiler.assign(field, {.layout = join.entry}));
    join.meaning = draft.by ? join.meaning.with(field.name.text) : join.meaning;
  }
  for (const Layout::Field& field : join.entry->fields()) {
    join.meaning = join.meaning.with(field.meaning);
  }
  return join;
}

// The fields that all the inputs are keyed by.
draft::Fields inherited_key(const draft::Pipeline& draft, Flows inputs, Flow& flow) {
  if (inputs.empty()) {
    return {};
  }
  const std::vector<std::string>& first = inputs.front()->stream.key;
  std::vector<std::string> common = first;
  for (const Flow* input : inputs) {
    std::erase_if(common, [&](const std::string& name) { return !input->keyed_by(name); });
    flow.doubtful = flow.doubtful || input->doubtful;
    if (!std::ranges::is_permutation(first, input->stream.key)) {
      flow.mixed_devices =
          fmt::format("the inputs of `{}` have different keys, {} and {}", draft.settings.name,
                      key_text(first), key_text(input->stream.key));
    } else if (!input->mixed_devices.empty()) {
      flow.mixed_devices = input->mixed_devices;
    }
  }
  draft::Fields key;
  for (const std::string& name : common) {
    key.push_back({{name, draft.origin}, {expr::Node::field(name), draft.origin}});
  }
  return key;
}

void compile_key(const draft::Fields& key, Pipeline& pipeline, Flow& flow, Compiler& compiler) {
  Fingerprint meaning = Fingerprint().with("key");
  for (const draft::Field& field : key) {
    const std::string& name = field.name.text;
    pipeline.key.push_back(compiler.assign(field, flow.stream));
    flow.stream.key.push_back(name);
    meaning = meaning.with(name).with(pipeline.entry->meaning(name));
  }
  for (const std::uint64_t clock : flow.clocks) {
    meaning = meaning.with(Fingerprint(clock));
  }
  pipeline.key_meaning = meaning;
}

// Mixing does no harm until something keeps state. It is reported there, once.
void check_mixing(const draft::Pipeline& draft, Flow& flow, Compiler& compiler) {
  const std::string& name = draft.settings.name;
  if (!flow.mixed_devices.empty()) {
    compiler.error(
        draft.origin,
        fmt::format("`{}` keeps state, but its default key would mix devices: {}", name,
                    flow.mixed_devices),
        "say what tells devices apart, with {name} in the topic or with `by`; `by: []` mixes them "
        "on purpose");
    flow.doubtful = true;
  }
  flow.mixed_devices.clear();
}

template <typename Work>
bool has_step(const draft::Pipeline& draft) {
  return std::ranges::any_of(draft.steps,
                             [](const draft::Step& step) { return step.as<Work>() != nullptr; });
}

// An entity follows one alarm, and only the alert's own pipeline tells its alarms apart.
void check_discovery(const draft::Pipeline& draft, const Flow& flow, Compiler& compiler) {
  const bool has_alert = has_step<draft::Alerts>(draft);
  for (const draft::Output& output : draft.outputs) {
    if (!output.settings.discovery_prefix().empty() && flow.notices && !has_alert) {
      compiler.error(output.topic.origin, "`discovery` cannot announce another pipeline's alerts",
                     "put it on an output of the pipeline that has the alert");
    }
  }
}

}  // namespace

Pipeline compile_pipeline(const draft::Pipeline& draft, std::span<const Flow* const> inputs,
                          std::span<const Flow* const> sides, Flow& flow, Compiler& compiler) {
  Pipeline pipeline = draft.settings;
  const bool all_known = !draft.doubtful && inputs.size() == draft.from.size();
  flow.doubtful = !all_known;
  flow.stream.layout = pipeline.entry = entry_layout(inputs, all_known);
  std::vector<Fingerprint> meanings;
  for (const Flow* input : inputs) {
    merge_into(flow, *input);
    meanings.push_back(input->stream.meaning);
  }
  if (inputs.size() == 1) {
    flow.filters = inputs.front()->filters;
  }

  const draft::Fields key = draft.by ? *draft.by : inherited_key(draft, inputs, flow);
  for (const draft::Step& step : draft.steps) {
    const auto* join = step.as<draft::Join>();
    if (const std::size_t next = flow.sides.size(); join != nullptr && next < sides.size()) {
      merge_clocks(flow, *sides[next]);
      flow.lineage.inherit_nested(join->settings.name, sides[next]->lineage);
      flow.after_alert = flow.after_alert || sides[next]->after_alert;
      flow.sides.push_back(compile_side(sides[next], inputs.size() + next, *join, key, compiler));
    }
  }
  compile_key(key, pipeline, flow, compiler);
  flow.stream.meaning = combine_unordered(std::move(meanings)).with(pipeline.key_meaning);

  pipeline.device_time = flow.stream.device_time;
  pipeline.idle =
      draft.idle.value_or(flow.punctual ? 0 : std::min(kUsualIdle + flow.wait, kLongestDuration));
  pipeline.max_skew = draft.max_skew.value_or(pipeline.max_skew);
  flow.punctual = flow.punctual && pipeline.delay == 0;
  flow.wait = pipeline.delay + pipeline.idle;

  flow.read_by_alert = flow.read_by_alert && has_step<draft::Aggregate>(draft);
  pipeline.steps = compiler.steps(draft.steps, flow);
  if (!flow.doubtful && std::ranges::any_of(pipeline.steps, &Step::keeps_state)) {
    check_mixing(draft, flow, compiler);
  }
  check_discovery(draft, flow, compiler);
  pipeline.gives_notices = flow.notices;
  pipeline.exit = flow.stream.layout;
  pipeline.outputs = compiler.outputs(draft.outputs, flow);
  pipeline.rejects = compiler.rejects(draft.rejects);
  return pipeline;
}

}  // namespace weir::plan

#include <fmt/format.h>

#include <algorithm>

#include "config/step_kind.h"

namespace weir::config {
namespace {

const auto kStepKeys = column_of_keys(kStepKinds, &StepKind::key);
constexpr Keys kStepSection{"step", "a step", kStepKeys};

constexpr auto kPipelineKeys = std::to_array<Key>({
    safe({"from", kTexts, "", "The sources and pipelines to read"}),
    safe({"by", kFieldList, "", "The key; by default that of the inputs"}),
    safe({"sql", kText, "", "A query, in place of `from` and `by`"}),
    safe(nested("steps", kList, kStepSection, "Run in order, separately for each key")),
    safe(nested("to", kSections, kOutputSection, "Where to publish the results")),
    safe(nested("rejects", kSections, kOutputSection, "Where to publish what the pipeline drops")),
    safe({"delay", kDuration, "0", "How long to wait for records out of order"}),
    safe({"idle", kDuration, "", "How long a key is silent before its clock runs on by itself"}),
    safe({"max_skew", kDuration, "2m", "How far the clocks of one key's senders may differ"}),
    safe({"ttl", kPeriod, "7d", "A key that is silent for this long is forgotten"}),
    safe({"max_keys", kCount, "100000", "Records of further keys are dropped"}),
});

void read_step(const Section& section, draft::Pipeline& pipeline) {
  Report& report = section.report();
  if (section.given().empty() && section.understood()) {
    std::vector<std::string_view> names;
    std::ranges::transform(kStepKeys, std::back_inserter(names), &Key::name);
    report.error(section.title(), "this step is empty",
                 fmt::format("write one of: {}", fmt::join(names, ", ")));
  }
  for (const Section::Given& given : section.given()) {
    if (&given != &section.given().front()) {
      report.error(*given.name, fmt::format("`{}` must be a step of its own", given.key->name),
                   "put `- ` before it");
    }
    // With no value, its keys are probably beside it, and have been reported as unknown.
    if (section.understood() || !given.value->is(Node::Kind::kNull)) {
      const StepKind& kind = *kStepKinds.at(static_cast<std::size_t>(given.key - kStepKeys.data()));
      pipeline.steps.push_back(
          {kind.read({section, kind.key.name, pipeline.settings.name}), given.name->id});
    }
  }
  if (!section.understood()) {
    pipeline.steps.push_back({.origin = section.title().id});
  }
}

std::vector<draft::Name> read_inputs(const Section& section) {
  constexpr std::size_t kMostInputs = 10'000;  // A record numbers its input in 16 bits.
  std::vector<draft::Name> inputs;
  for (const Node* name : section.scalars("from")) {
    if (inputs.size() == kMostInputs) {
      section.refuse("from", fmt::format("can have at most {} inputs", kMostInputs));
    } else if (std::ranges::count(inputs, name->text, &draft::Name::text) > 0) {
      section.report().error(*name, fmt::format("the input `{}` is repeated", name->text),
                             "list it once");
    } else {
      inputs.push_back({name->text, name->id});
    }
  }
  return inputs;
}

}  // namespace

constexpr Keys kPipelineSection{.name = "pipeline",
                                .what = "a pipeline",
                                .keys = kPipelineKeys,
                                .required = "from",
                                .instead = "sql"};

std::optional<plan::Step> compile_step(const draft::Step& step, const plan::StepContext& context) {
  const auto kind = std::ranges::find_if(
      kStepKinds, [&](const StepKind* each) { return *each->draft_type == step.work.type(); });
  check(kind != kStepKinds.end(), "a step's draft is of no known kind");
  std::optional<plan::Step> compiled = (*kind)->compile(step, context);
  if (compiled) {
    compiled->kind = (*kind)->key.name;
  }
  return compiled;
}

plan::draft::Pipeline read_pipeline(const Section& section, const plan::draft::Plan& plan) {
  draft::Pipeline pipeline{.origin = section.title().id,
                           .from = read_inputs(section),
                           .by = section.fields("by"),
                           .idle = section.quantity("idle"),
                           .max_skew = section.quantity("max_skew"),
                           .outputs = read_outputs(section, "to", plan),
                           .rejects = read_outputs(section, "rejects", plan)};
  pipeline.settings.name = section.title().text;
  section.read("delay", pipeline.settings.delay);
  section.read("ttl", pipeline.settings.ttl);
  section.read("max_keys", pipeline.settings.max_keys);
  const std::vector<Section> steps = section.sections("steps");
  for (const Section& step : steps) {
    read_step(step, pipeline);
  }
  if (steps.size() != section.items("steps").size()) {
    const Node& unread = *section.find("steps")->value;
    if (!unread.is(Node::Kind::kNull)) {
      pipeline.steps.push_back({.origin = unread.id});
    }
  }
  if (section.has("sql")) {
    section.refuse("from by", "does not go with `sql`", "the query says that itself");
  }
  pipeline.doubtful = !section.understood() || (pipeline.from.empty() && !section.has("sql")) ||
                      pipeline.from.size() != section.items("from").size() ||
                      section.has("by") != pipeline.by.has_value();
  return pipeline;
}

}  // namespace weir::config

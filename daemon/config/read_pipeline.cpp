#include <fmt/format.h>

#include <algorithm>

#include "config/readers.h"

namespace weir::config {
namespace {

namespace draft = plan::draft;

// Without fields that can be read, nothing is known of what the step makes.
template <typename Work>
decltype(draft::Step::work) with_fields(const Section& step, std::string_view key) {
  if (std::optional<draft::Fields> fields = step.fields(key)) {
    return Work{std::move(*fields)};
  }
  return draft::Unreadable();
}

template <typename Work>
decltype(draft::Step::work) or_unreadable(std::optional<Work> work) {
  if (work) {
    return std::move(*work);
  }
  return draft::Unreadable();
}

decltype(draft::Step::work) read_join(const Section& section) {
  const std::optional<std::string> with = section.text("with");
  if (!with) {
    return draft::Unreadable();
  }
  draft::Join join{.with = {*with, section.origin("with")}, .where = section.code("where")};
  plan::Join& settings = join.settings;
  settings.name = section.text("as").value_or(*with);
  settings.before = settings.after = section.quantity("within").value_or(0);
  settings.keeps_unmatched = section.quantity("unmatched") == 1;
  section.read("before", settings.before);
  section.read("after", settings.after);
  section.read("latest", settings.latest);
  if (section.has("latest")) {
    section.refuse("within before after", "does not go with `latest`");
  } else if (section.understood() && !section.has("within") && !section.has("before") &&
             !section.has("after")) {
    section.report().error(section.title(), "a join must say how far apart partners may be",
                           "add `within: 5s`, or `latest: 1h` for the other side's last record");
  }
  return join;
}

decltype(draft::Step::work) read_work(const Section& step, std::string_view kind,
                                      const std::string& pipeline) {
  if (kind == "where") {
    return draft::Where{*step.code(kind)};
  }
  if (kind == "set") {
    return with_fields<draft::Set>(step, kind);
  }
  if (kind == "select") {
    return with_fields<draft::Select>(step, kind);
  }
  if (kind == "throttle") {
    return draft::Throttle{step.quantity(kind).value_or(kSecond)};
  }
  if (kind == "aggregate") {
    return read_aggregate(step.sections(kind).front());
  }
  if (kind == "join") {
    return read_join(step.sections(kind).front());
  }
  if (kind == "lookup") {
    return or_unreadable(read_lookup(step.sections(kind).front()));
  }
  if (kind == "pattern") {
    return or_unreadable(read_pattern(step.sections(kind).front()));
  }
  return read_alerts(step, pipeline);
}

void read_step(const Section& section, draft::Pipeline& pipeline) {
  Report& report = section.report();
  if (section.given().empty() && section.understood()) {
    report.error(section.title(), "this step is empty",
                 "write one of: where, set, select, throttle, aggregate, join, lookup, pattern, "
                 "alert");
  }
  for (const Section::Given& given : section.given()) {
    if (&given != &section.given().front()) {
      report.error(*given.name, fmt::format("`{}` must be a step of its own", given.key->name),
                   "put `- ` before it");
    }
    // With no value, its keys are probably beside it, and have been reported as unknown.
    if (section.understood() || !given.value->is(Node::Kind::kNull)) {
      pipeline.steps.push_back(
          {read_work(section, given.key->name, pipeline.settings.name), given.name->id});
    }
  }
  if (!section.understood()) {
    pipeline.steps.push_back({draft::Unreadable(), section.title().id});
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
      pipeline.steps.push_back({draft::Unreadable(), unread.id});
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

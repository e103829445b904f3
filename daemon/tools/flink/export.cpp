#include "flink/export.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "flink/steps.h"
#include "flink/tables.h"
#include "plan/search.h"

namespace weir::flink {
namespace {

struct KnownKeys {
  std::string_view section;
  std::string_view exported;
  std::string_view
      others;  // The export refuses these itself, warns of them, or has no use for them.
};

// Any other key of these sections is refused, so a new one is never silently left out. The steps
// that are exported are those in `export_step`.
constexpr auto kKnownKeys = std::to_array<KnownKeys>({
    {"file", "sources pipelines",
     "brokers tables schedules contacts notify models state limits failover tests"},
    {"source", "topic fields by time time_unit",
     "exclude broker qos format columns rebirth historical each date_order decimal timezone "
     "max_ahead max_behind retained dedupe dedupe_by dedupe_within rejects"},
    {"pipeline", "from by sql steps to delay", "rejects idle max_skew ttl max_keys"},
    {"output", "",
     "topic broker qos retain payload format expire discovery discovery_prefix units table keep"},
    {"aggregate", "window fields", "lateness early empty hold"},
    {"window", "size every gap", "name offset calendar starts timezone max count while"},
    {"join", "with as within before after where unmatched", "latest"},
    {"pattern", "match define fields within strict overlap", "max_attempts"},
    {"alert", "name when for clear clear_for severity message",
     "levels missing watch clear_after repeat unless internal"},
    {"level", "severity when for clear clear_for", ""},
});

bool is_unknown(const draft::WrittenKey& key) {
  const auto known = std::ranges::find(kKnownKeys, key.section, &KnownKeys::section);
  return known != kKnownKeys.end() &&
         fmt::format(" {} {} ", known->exported, known->others).find(" " + key.name.text + " ") ==
             std::string::npos;
}

bool ignores_time(const draft::Step& step) {
  return step.as<draft::Where>() != nullptr || step.as<draft::Set>() != nullptr ||
         step.as<draft::Select>() != nullptr;
}

// One pass. It translates only what the chosen pipelines need.
class Exporter {
 public:
  Exporter(const draft::Plan& drafted, const plan::Plan& plan, Options& options)
      : draft_(drafted), plan_(plan), options_(options) {}

  Exported run() {
    std::string sinks;
    std::string inserts;
    refuse_unknown_keys("");
    for (const plan::Pipeline& pipeline : plan_.pipelines) {
      if (options_.pipelines.empty() ? !pipeline.outputs.empty()
                                     : std::ranges::count(options_.pipelines, pipeline.name) > 0) {
        const Relation& results = results_of(pipeline);
        check_outputs(*plan::draft_named(draft_.pipelines, pipeline.name), results);
        sinks += sink_table(pipeline.name, results, options_);
        inserts += insert_into(pipeline.name, results, job_);
      }
    }
    return {fmt::format("SET 'table.local-time-zone' = 'UTC';\n\n{}{}"
                        "EXECUTE STATEMENT SET BEGIN\n\n{}END;\n",
                        sources_, sinks, inserts),
            job_.problems()};
  }

  bool has_learned() const { return job_.has_learned(); }

 private:
  void refuse_unknown_keys(const std::string& owner) {
    const auto written = draft_.written_keys.find(owner);
    if (written == draft_.written_keys.end()) {
      return;
    }
    for (const draft::WrittenKey& key : written->second) {
      if (is_unknown(key)) {
        job_.refuse(key.name.origin, fmt::format("`{}`", key.name.text), "keep it on the gateway");
      }
    }
  }

  // The longest wait between a source and any result.
  Duration delay_behind(plan::Input from) const {
    Duration longest = 0;
    for (std::size_t index = 0; index < plan_.pipelines.size(); ++index) {
      const plan::Pipeline& reader = plan_.pipelines[index];
      if (std::ranges::any_of(reader.inputs, [&](plan::Input input) {
            return input.kind == from.kind && input.index == from.index;
          })) {
        longest =
            std::max(longest, reader.delay + delay_behind({plan::Input::Kind::kPipeline, index}));
      }
    }
    return longest;
  }

  const Relation& records_of(plan::Input input, draft::Origin reader) {
    if (input.kind == plan::Input::Kind::kPipeline) {
      return results_of(plan_.pipelines[input.index]);
    }
    const std::string& name = plan_.sources[input.index].name;
    if (!relations_.contains(name)) {
      refuse_unknown_keys(name);
      const draft::Source built_in{.settings = {.name = name}, .origin = reader};
      const draft::Source* source = plan::draft_named(draft_.sources, name);
      Table table =
          source_table(source != nullptr ? *source : built_in, options_.schemas[input.index],
                       delay_behind(input), options_, job_);
      sources_ += table.declaration;
      relations_[name] = std::move(table.records);
    }
    return relations_[name];
  }

  Relation keyed(Relation input, const plan::Pipeline& pipeline,
                 const std::optional<draft::Fields>& by) {
    input = by ? export_set(*by, std::move(input), job_) : input;
    input.key.clear();
    for (const plan::Assignment& field : pipeline.key) {
      input.key.push_back(field.name);
      // Keys are compared as text.
      if (const auto value = job_.read(input, field.name); value && !value->undecided.empty()) {
        job_.convert(*value, SqlType::kText);
      }
    }
    return input;
  }

  // On Flink the alert would never clear.
  void refuse_starving_filters(const plan::Pipeline& pipeline, const draft::Pipeline& drafted) {
    for (std::size_t i = 0; i < pipeline.steps.size(); ++i) {
      const auto* where = std::get_if<plan::Where>(&pipeline.steps[i].work);
      if (where != nullptr && where->starves_alert) {
        job_.refuse(drafted.steps[i].origin,
                    "a filter that rejects every record which could clear an alert",
                    "move the condition into the alert's `when`");
      }
    }
  }

  const Relation& results_of(const plan::Pipeline& pipeline) {
    if (relations_.contains(pipeline.name)) {
      return relations_[pipeline.name];
    }
    const draft::Pipeline& drafted = *plan::draft_named(draft_.pipelines, pipeline.name);
    refuse_unknown_keys(pipeline.name);
    std::vector<Relation> inputs;
    std::vector<Relation> sides;
    for (const plan::Input input : pipeline.inputs) {
      (input.joined ? sides : inputs).push_back(records_of(input, drafted.origin));
    }
    if (std::ranges::count(inputs, inputs.front().time_lag, &Relation::time_lag) !=
        std::ssize(inputs)) {
      job_.refuse(drafted.origin, "a merge of windows' results with other records");
    }
    job_.begin(pipeline.name);
    Relation records = keyed(job_.merge(std::move(inputs)), pipeline, drafted.by);
    auto side = sides.begin();
    for (auto step = drafted.steps.begin(); step != drafted.steps.end(); ++step) {
      const auto* join = step->as<draft::Join>();
      if (join == nullptr) {
        records = export_step(*step, std::move(records));
        continue;
      }
      Relation other = keyed(std::move(*side++), pipeline, join->by ? join->by : drafted.by);
      records = export_join(*join, step->origin, std::move(records), std::move(other), job_);
      if (join->settings.after > 0 && !std::all_of(step + 1, drafted.steps.end(), ignores_time)) {
        job_.warn(step->origin,
                  "on Flink a pair has its first side's time, even if that is the earlier");
      }
    }
    refuse_starving_filters(pipeline, drafted);
    if (drafted.max_skew.value_or(0) > 0) {
      job_.refuse(drafted.origin, "`max_skew`", "set `delay` to more than the clocks differ by");
    }
    if (pipeline.device_time && !std::ranges::all_of(drafted.steps, ignores_time)) {
      job_.warn(drafted.origin,
                "Flink has no clock for each key: one watermark serves them all, and stands still "
                "in silence",
                "a device that is over `delay` behind the others loses its records");
    }
    return relations_[pipeline.name] = std::move(records);
  }

  Relation export_step(const draft::Step& step, Relation input) {
    if (const auto* where = step.as<draft::Where>()) {
      return export_where(*where, std::move(input), job_);
    }
    if (const auto* set = step.as<draft::Set>()) {
      input = export_set(set->fields, std::move(input), job_);
      std::ranges::for_each(set->dropped, [&](const std::string& name) { input.drop(name); });
      return input;
    }
    if (const auto* select = step.as<draft::Select>()) {
      return export_select(*select, std::move(input), job_);
    }
    if (const auto* aggregate = step.as<draft::Aggregate>()) {
      return export_aggregate(*aggregate, step.origin, std::move(input), job_);
    }
    if (const auto* pattern = step.as<draft::Pattern>()) {
      return export_pattern(*pattern, step.origin, std::move(input), job_);
    }
    if (const auto* alerts = step.as<draft::Alerts>()) {
      return export_alerts(*alerts, input, job_);
    }
    job_.refuse(step.origin, "this step", "keep it on the gateway, and send its results on");
    return input;
  }

  void check_outputs(const draft::Pipeline& pipeline, const Relation& results) {
    for (const draft::Output& output : pipeline.outputs) {
      if (output.payload) {
        job_.warn(output.payload->origin, "Flink writes the record as JSON, not this `payload`");
      }
    }
    if (!pipeline.rejects.empty()) {
      job_.warn(pipeline.origin, "Flink drops late records without a word; it has no `rejects`");
    }
    for (const Relation::Opening& opening : results.openings) {
      if (!opening.schema->sampled) {
        job_.warn(pipeline.origin,
                  fmt::format("of `{}`, only the fields that some step reads are passed on",
                              opening.source),
                  "give a capture with --sample, or `select` the fields");
      } else if (!opening.schema->left_out.empty()) {
        job_.warn(pipeline.origin,
                  fmt::format("these fields of `{}` are not passed on: {}", opening.source,
                              fmt::join(opening.schema->left_out, ", ")));
      }
    }
  }

  const draft::Plan& draft_;
  const plan::Plan& plan_;
  Options& options_;
  Job job_;
  std::map<std::string, Relation> relations_;
  std::string sources_;
};

}  // namespace

Exported export_job(const plan::draft::Plan& draft, const plan::Plan& plan, Options options) {
  options.schemas.resize(plan.sources.size());
  // This ends, as each pass but the last adds a column that the file names, or decides one's type.
  while (true) {
    Exporter exporter(draft, plan, options);
    Exported exported = exporter.run();
    if (!exporter.has_learned()) {
      return exported;
    }
  }
}

}  // namespace weir::flink

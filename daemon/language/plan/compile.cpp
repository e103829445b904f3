#include "plan/compile.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>
#include <set>

#include "plan/columns.h"
#include "plan/compiler.h"
#include "plan/table_rows.h"

namespace weir::plan {
namespace {

void supply(const Layout& reader, Layout& supplier) {
  for (const Layout::Field& field : reader.fields()) {
    if (field.wanted) {
      supplier.read(field.name);
    }
  }
}

const Layout& entry_of(const Pipeline& pipeline, std::size_t input) {
  for (const Step& step : pipeline.steps) {
    if (const auto* join = std::get_if<Join>(&step.work); join != nullptr && join->input == input) {
      return *join->entry;
    }
  }
  return *pipeline.entry;
}

// The entries of `from`, then the other side of each join.
std::vector<draft::Name> input_names(const draft::Pipeline& pipeline) {
  std::vector<draft::Name> names = pipeline.from;
  for (const draft::Step& step : pipeline.steps) {
    if (const auto* join = step.as<draft::Join>()) {
      names.push_back(join->with);
    }
  }
  return names;
}

// The sources and pipelines whose records reach an alert or a switch of a later pipeline.
std::set<std::string_view> read_by_alerts(const draft::Plan& plan) {
  std::map<std::string_view, const draft::Pipeline*> named;
  std::vector<const draft::Pipeline*> pending;
  for (const draft::Pipeline& pipeline : plan.pipelines) {
    named.emplace(pipeline.settings.name, &pipeline);
    if (std::ranges::any_of(pipeline.steps, &draft::Step::judges_the_present)) {
      pending.push_back(&pipeline);
    }
  }
  std::set<std::string_view> read;
  while (!pending.empty()) {
    const draft::Pipeline& reader = *pending.back();
    pending.pop_back();
    for (const draft::Name& input : reader.from) {
      if (read.insert(input.text).second && named.contains(input.text)) {
        pending.push_back(named.at(input.text));
      }
    }
  }
  return read;
}

// Compiles the sources, then each pipeline after those that feed it.
class Linker {
 public:
  Linker(const draft::Plan& draft, const Registry& registry, StepCompiler compile_step)
      : draft_(draft),
        compiler_(draft, registry, compile_step),
        plan_(draft.settings),
        placed_(draft.pipelines.size()),
        visited_(draft.pipelines.size()) {
    finished_.reserve(draft.pipelines.size());
  }

  Compiled run() {
    for (const draft::Source& source : draft_.sources) {
      add_source(source);
    }
    for (std::size_t i = 0; i < draft_.pipelines.size(); ++i) {
      const draft::Pipeline& pipeline = draft_.pipelines[i];
      define(pipeline.settings.name, pipeline.origin, {Input::Kind::kPipeline, i});
    }
    for (const draft::Table& table : draft_.tables) {
      add_table(table);
    }
    for (const draft::Schedule& schedule : draft_.schedules) {
      plan_.schedules.push_back(compile_schedule(schedule, compiler_));
    }
    for (std::size_t i = 0; i < draft_.pipelines.size(); ++i) {
      add_with_upstream(i);
    }
    compile_notify(plan_, compiler_);
    pass_wants_upstream();
    tell_alerts_what_is_read();
    mark_starving_filters(plan_);
    tell_tables_what_is_read();
    check_alert_names(finished_, compiler_);
    check_broker_loops(plan_, finished_, compiler_);
    check_shared_topics(plan_, compiler_);
    check_audience(plan_, finished_, compiler_);
    return {std::move(plan_), compiler_.take_problems()};
  }

 private:
  void define(const std::string& name, draft::Origin origin, Input what) {
    if (!defined_.try_emplace(name, what).second) {
      compiler_.error(origin, fmt::format("there is already a source or pipeline named `{}`", name),
                      "rename one of them: sources and pipelines share one name space");
    }
  }

  void add_source(const draft::Source& source) {
    define(source.settings.name, source.origin, {Input::Kind::kSource, plan_.sources.size()});
    plan_.sources.push_back(compile_source(source, source_flows_.emplace_back(), compiler_));
    plan_.sources.back().calls = compiler_.take_calls();
    compiler_.take_reads();
  }

  bool is_table(const std::string& name) const {
    return std::ranges::count(plan_.tables, name, &Table::name) > 0;
  }

  void add_table(const draft::Table& table) {
    const std::string& name = table.settings.name;
    if (defined_.contains(name) || is_table(name)) {
      compiler_.error(table.origin,
                      fmt::format("there is already a source, pipeline or table named `{}`", name),
                      "rename one of them: they share one name space");
    }
    plan_.tables.push_back(table.settings);
  }

  // A pipeline is numbered as in the draft.
  std::optional<Input> look_up(const std::string& name) {
    if (name == kHealthSource && !defined_.contains(name)) {
      add_source({.settings = {.name = name}});
    }
    const auto found = defined_.find(name);
    return found == defined_.end() ? std::nullopt : std::optional(found->second);
  }

  // Depth first, on a stack of its own, since a chain of pipelines may be long.
  void add_with_upstream(std::size_t first) {
    std::vector<std::size_t> path = {first};
    while (!path.empty() && !placed_[path.back()]) {
      const std::size_t pipeline = path.back();
      visited_[pipeline] = true;
      if (const std::optional<std::size_t> input = unplaced_input(pipeline)) {
        path.push_back(*input);
      } else {
        add_pipeline(path);
        path.pop_back();
      }
    }
  }

  std::optional<std::size_t> unplaced_input(std::size_t pipeline) {
    for (const draft::Name& name : input_names(draft_.pipelines[pipeline])) {
      const std::optional<Input> input = look_up(name.text);
      if (input && input->kind == Input::Kind::kPipeline && !visited_[input->index]) {
        return input->index;
      }
    }
    return std::nullopt;
  }

  // Adds the last pipeline of `path`, in which each one feeds the one before it.
  void add_pipeline(std::span<const std::size_t> path) {
    const draft::Pipeline& written = draft_.pipelines[path.back()];
    std::vector<Input> inputs;
    std::vector<const Flow*> flows;
    std::vector<const Flow*> sides;
    std::size_t named = 0;
    for (const draft::Name& name : input_names(written)) {
      const bool joined = ++named > written.from.size();
      const std::optional<Input> input = look_up(name.text);
      if (!input) {
        report_unknown(name);
      } else if (input->kind == Input::Kind::kSource) {
        inputs.push_back({input->kind, input->index, joined});
        (joined ? sides : flows).push_back(&source_flows_[input->index]);
      } else if (const std::optional<std::size_t> index = placed_[input->index]) {
        inputs.push_back({Input::Kind::kPipeline, *index, joined});
        (joined ? sides : flows).push_back(&finished_[*index].flow);
      } else {
        report_cycle(name, {std::ranges::find(path, input->index), path.end()});
      }
    }
    placed_[path.back()] = finished_.size();
    Flow& flow = finished_.emplace_back(Finished{.draft = &written}).flow;
    flow.read_by_alert = read_by_alerts_.contains(written.settings.name);
    plan_.pipelines.push_back(compile_pipeline(written, flows, sides, flow, compiler_));
    plan_.pipelines.back().inputs = std::move(inputs);
    plan_.pipelines.back().calls = compiler_.take_calls();
    insert_paths_below_data(compiler_.take_reads(), finished_.back().read_of_data);
  }

  void report_unknown(const draft::Name& name) {
    if (is_table(name.text)) {
      compiler_.error(name.origin, fmt::format("`{}` is a table, and sends no records", name.text),
                      fmt::format("read it with `lookup: {{table: {}}}`", name.text));
      return;
    }
    if (draft_.doubtful) {
      return;
    }
    std::vector<std::string_view> known;
    known.reserve(defined_.size() + 1);
    for (const auto& [candidate, input] : defined_) {
      known.emplace_back(candidate);
    }
    if (!defined_.contains(kHealthSource)) {
      known.push_back(kHealthSource);
    }
    compiler_.error(name.origin, fmt::format("unknown source or pipeline `{}`", name.text),
                    suggest_among(name.text, known));
  }

  void report_cycle(const draft::Name& name, std::span<const std::size_t> cycle) {
    std::string chain = name.text;
    for (const std::size_t pipeline : std::views::reverse(cycle)) {
      chain += " -> " + draft_.pipelines[pipeline].settings.name;
    }
    compiler_.error(name.origin, "a cycle of pipelines: " + chain,
                    "a pipeline cannot read its own results; let one of these read a source");
  }

  // Only now is it known what each pipeline's readers need from it.
  void pass_wants_upstream() {
    for (const Pipeline& pipeline : std::views::reverse(plan_.pipelines)) {
      for (const Input& input : pipeline.inputs) {
        supply(entry_of(pipeline, static_cast<std::size_t>(&input - pipeline.inputs.data())),
               input.kind == Input::Kind::kSource ? *plan_.sources[input.index].layout
                                                  : *plan_.pipelines[input.index].exit);
      }
    }
  }

  void tell_alerts_what_is_read() {
    for (std::size_t i = plan_.pipelines.size(); i-- > 0;) {
      const FieldPaths& read = finished_[i].read_of_data;
      for (Step& step : plan_.pipelines[i].steps) {
        if (auto* alerts = std::get_if<Alerts>(&step.work)) {
          alerts->needed.insert(read.begin(), read.end());
        }
      }
      for (const Input& input : plan_.pipelines[i].inputs) {
        if (input.kind == Input::Kind::kPipeline && finished_[input.index].flow.after_alert) {
          finished_[input.index].read_of_data.insert(read.begin(), read.end());
        }
      }
    }
  }

  // The rows of a file are checked as they are read. A saved configuration has run, and so stands.
  void tell_tables_what_is_read() {
    for (std::size_t i = 0; i < plan_.tables.size(); ++i) {
      Table& table = plan_.tables[i];
      table.reads = compiler_.columns().take(i);
      check_written_rows(table, table.rows.get(), draft_.tables[i].origin);
    }
    for (const TestCase& test : plan_.tests) {
      for (const TestCase::Rows& given : test.tables) {
        check_written_rows(plan_.tables[given.table], given.rows.get(), given.origin);
      }
    }
  }

  void check_written_rows(const Table& table, const TableRows* rows, draft::Origin origin) {
    if (draft_.saved || rows == nullptr || rows->size() == 0) {
      return;
    }
    if (const Status fits = check_rows(table, *rows, nullptr); !fits) {
      compiler_.error(origin, fits.error().message);
    }
  }

  const draft::Plan& draft_;
  std::set<std::string_view> read_by_alerts_ = read_by_alerts(draft_);
  Compiler compiler_;
  Plan plan_;
  std::map<std::string, Input, std::less<>> defined_;
  std::deque<Flow> source_flows_;
  std::vector<Finished> finished_;  // Never moves: it has room for all.
  // For each pipeline of the draft: its place in the plan, and whether the search has come to it.
  std::vector<std::optional<std::size_t>> placed_;
  std::vector<bool> visited_;
};

}  // namespace

Compiled compile(const draft::Plan& draft, const Registry& registry, StepCompiler compile_step) {
  return Linker(draft, registry, compile_step).run();
}

}  // namespace weir::plan

#include "plan/aggregate.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "plan/aggregate_calls.h"
#include "plan/aggregate_program.h"
#include "plan/aggregate_windows.h"
#include "window/builtin.h"

namespace weir::plan {
namespace {

class AggregateCompiler {
 public:
  AggregateCompiler(const AggregateSpec& spec, const Stream& input, const Registry& registry)
      : spec_(spec),
        names_(aggregate_names(registry)),
        input_(input),
        scratch_(input),
        scope_{input_, registry, &program_->input_memory, names_} {}

  // Returns the stream of results.
  Stream compile() {
    check_names();
    scratch_.reshape();
    program_->scratch = frame_of(scratch_);

    AggregateCalls calls(spec_, scope_, *scratch_.layout, *program_);
    std::vector<std::optional<expr::Node>> trees;
    for (const AggregateSpec::Field& field : spec_.fields) {
      trees.emplace_back(field.value);
      if (std::optional<expr::SyntaxError> error = calls.extract(*trees.back())) {
        problems_.push_back({Part::kFieldValue, trees.size() - 1, std::move(*error)});
        trees.back().reset();
      }
    }
    design(calls);
    check_window_options(spec_, *program_, problems_);

    scratch_.meaning = spec_.empty ? windows_.with("empty") : windows_;
    Stream output = input_;
    output.meaning = scratch_.meaning;
    if (per_record_windows() == 0) {
      output.reshape();
    }
    program_->output = frame_of(output);
    for (std::size_t i = 0; i < trees.size(); ++i) {
      add_field(i, trees[i], *output.layout);
    }
    program_->passes_records = per_record_windows() == spec_.windows.size();
    if (!program_->passes_records) {
      program_->revision = output.layout->write("revision", Fingerprint().with("revision"));
      program_->partial = output.layout->write("partial", Fingerprint().with("partial"));
    }
    return output;
  }

  Result<Aggregate, std::vector<AggregateProblem>> result() {
    if (!problems_.empty()) {
      return std::move(problems_);
    }
    return Aggregate{program_};
  }

 private:
  using Part = AggregateProblem::Part;

  bool named() const { return !spec_.windows.front().name.empty(); }

  std::size_t per_record_windows() const {
    return std::ranges::count_if(spec_.windows, [](const WindowSpec& window) {
      return std::holds_alternative<PerRecordWindow>(window.shape);
    });
  }

  bool reserved(std::string_view name) const {
    return name == "window_start" || name == "window_end" || name == "revision" ||
           name == "partial" || (name == "window" && named());
  }

  void check_names() {
    for (const std::string& name : input_.key) {
      if (reserved(name)) {
        problems_.push_back({Part::kWindow,
                             0,
                             {0, "this would overwrite the key field '" + name + "'",
                              "give the key another name, with a map in 'by'"}});
      }
    }
    for (std::size_t i = 0; i < spec_.fields.size(); ++i) {
      const std::string& name = spec_.fields[i].name;
      const bool keyed = std::ranges::count(input_.key, name) > 0;
      if (keyed || reserved(name)) {
        const std::string what = keyed ? "the key field '" : "the window's own field '";
        problems_.push_back({Part::kFieldName,
                             i,
                             {0, "this would overwrite " + what + printable(name) + "'",
                              "use another name; every result has that field already"}});
      }
    }
  }

  AggregateProgram::Frame frame_of(const Stream& stream) const {
    Layout& layout = *stream.layout;
    AggregateProgram::Frame frame{.layout = stream.layout};
    for (const std::string& name : stream.key) {
      frame.key.push_back(layout.write(name, layout.meaning(name)));
    }
    if (named()) {
      Fingerprint names = windows_;
      for (const WindowSpec& window : spec_.windows) {
        names = names.with(window.name);
      }
      frame.window = layout.write("window", names);
    }
    if (spec_.gives_bounds) {
      frame.bounds = {layout.write("window_start", windows_.with("start")),
                      layout.write("window_end", windows_.with("end"))};
    }
    return frame;
  }

  void design(const AggregateCalls& calls) {
    CompiledWindows windows =
        compile_windows(spec_, scope_, window::RowFormat(calls.functions()).arguments(), problems_);
    windows_ = windows.meaning;
    program_->slices = {windows_.with("slices"), "the open windows"};
    for (AggregateProgram::Column& column : program_->columns) {
      column.piece.fingerprint = windows_.with(column.piece.fingerprint);
    }
    for (const WindowSpec& window : spec_.windows) {
      program_->window_names.push_back(window.name);
    }
    program_->conditions = std::move(windows.conditions);
    program_->design = std::make_unique<window::Design>(
        std::move(windows.kinds), calls.functions(), calls.outputs(),
        window::Options{.lateness = spec_.lateness,
                        .early = spec_.early.value_or(0),
                        .empty = spec_.empty,
                        .feeds_alert = spec_.feeds_alert,
                        .ordered = !program_->input_memory.empty(),
                        .on_arrival = !input_.device_time});
  }

  // A field with a problem is still written, so that later steps can be checked.
  void add_field(std::size_t index, const std::optional<expr::Node>& tree, Layout& output) {
    Assignment field{.name = spec_.fields[index].name};
    Fingerprint meaning;
    if (tree) {
      // The results of a list's windows would share one memory, and mix in it.
      expr::MemoryPlan* memory = spec_.windows.size() == 1 ? &program_->result_memory : nullptr;
      const auto value = expr::compile(*tree, {scratch_, scope_.registry, memory, names_});
      if (value) {
        field.value = *value;
        meaning = windows_.with(value->meaning());
      } else {
        problems_.push_back({Part::kFieldValue, index, value.error()});
      }
    }
    field.slot = output.write(field.name, meaning);
    program_->fields.push_back(std::move(field));
  }

  const AggregateSpec& spec_;
  std::vector<std::string_view> names_;
  std::shared_ptr<AggregateProgram> program_ = std::make_shared<AggregateProgram>();
  Stream input_;
  Stream scratch_;
  expr::Scope scope_;    // Of the input.
  Fingerprint windows_;  // Set by `design`.
  std::vector<AggregateProblem> problems_;
};

}  // namespace

Result<Aggregate, std::vector<AggregateProblem>> compile_aggregate(const AggregateSpec& spec,
                                                                   Stream& stream,
                                                                   const Registry& registry) {
  check(!spec.windows.empty(), "an aggregate has no window");
  AggregateCompiler compiler(spec, stream, registry);
  stream = compiler.compile();
  return compiler.result();
}

std::vector<std::string_view> aggregate_names(const Registry& registry) {
  std::vector<std::string_view> names;
  for (const auto* known : {&window::builtin_aggregates(), &registry.aggregates}) {
    for (const auto& entry : *known) {
      names.push_back(entry.first);
    }
  }
  return names;
}

}  // namespace weir::plan

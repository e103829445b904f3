#include "plan/compiler.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/suggest.h"
#include "expr/compiler.h"

namespace weir::plan {

std::string suggest_among(std::string_view word, std::span<const std::string_view> known) {
  constexpr std::size_t kMostToList = 20;
  if (const std::optional<std::string_view> closest = closest_word(word, known)) {
    return fmt::format("did you mean `{}`?", *closest);
  }
  if (known.empty() || known.size() > kMostToList) {
    return {};
  }
  return fmt::format("choose from: {}", fmt::join(known, ", "));
}

bool is_passed_on(const draft::Field& field) {
  const expr::Node& value = field.value.tree;
  return value.kind == expr::Node::Kind::kField && value.name == field.name.text;
}

std::optional<std::size_t> find_table(const draft::Name& name, Compiler& compiler) {
  std::vector<std::string_view> known;
  for (const draft::Table& table : compiler.draft().tables) {
    if (table.settings.name == name.text) {
      return known.size();
    }
    known.emplace_back(table.settings.name);
  }
  if (!compiler.draft().doubtful) {
    compiler.error(name.origin, fmt::format("unknown table `{}`", name.text),
                   known.empty() ? "define it under `tables`" : suggest_among(name.text, known));
  }
  return std::nullopt;
}

std::string key_text(std::span<const std::string> key) {
  return fmt::format("[{}]", fmt::join(key, ", "));
}

bool Flow::keyed_by(std::string_view name) const {
  return std::ranges::find(stream.key, name) != stream.key.end();
}

void Flow::forget_fields() {
  stream.layout = std::make_shared<Layout>(Layout::Kind::kOpen);
  filters.clear();
}

Compiler::Compiler(const draft::Plan& draft, const Registry& registry, StepCompiler compile_step)
    : draft_(draft),
      registry_(registry),
      compile_step_(compile_step),
      aggregates_(aggregate_names(registry)) {}

void Compiler::error(draft::Origin origin, std::string message, std::string mend) {
  problems_.push_back({.origin = origin, .message = std::move(message), .mend = std::move(mend)});
}

void Compiler::error(draft::Origin origin, const expr::SyntaxError& problem) {
  error(origin, problem.message, problem.mend);
  problems_.back().offset = problem.offset;
}

void Compiler::warn(draft::Origin origin, std::string message, std::string mend) {
  error(origin, std::move(message), std::move(mend));
  problems_.back().warning = true;
}

bool Compiler::has_errors() const { return !std::ranges::all_of(problems_, &Problem::warning); }

void Compiler::note_reads(const expr::Node& tree, const Stream& stream) {
  append_paths_read(tree, reads_);
  insert_calls(tree, calls_);
  columns_.note_reads(tree, *stream.layout);
}

void Compiler::note_reads(const draft::Template& text, const Stream& stream) {
  for (const expr::TemplateSyntax::Hole& hole : text.syntax.holes) {
    note_reads(hole.value, stream);
  }
}

expr::Expression Compiler::or_null(const Result<expr::Expression, expr::SyntaxError>& compiled,
                                   draft::Origin origin, const Stream& stream) {
  if (compiled) {
    return *compiled;
  }
  error(origin, compiled.error());
  return *expr::compile(expr::Node(), {stream, registry_});
}

expr::Expression Compiler::expression(const draft::Code& code, const Stream& stream,
                                      expr::MemoryPlan* memory) {
  note_reads(code.tree, stream);
  return or_null(expr::compile(code.tree, {stream, registry_, memory, aggregates_}), code.origin,
                 stream);
}

expr::Expression Compiler::condition(const draft::Code& code, const Stream& stream,
                                     expr::MemoryPlan& memory) {
  note_reads(code.tree, stream);
  return or_null(expr::compile_condition(code.tree, {stream, registry_, &memory, aggregates_}),
                 code.origin, stream);
}

std::optional<expr::Template> Compiler::text(const draft::Template& text, const Stream& stream) {
  note_reads(text, stream);
  const auto compiled = expr::compile_text(text.syntax, {stream, registry_, nullptr, aggregates_});
  if (!compiled) {
    error(text.origin, compiled.error());
    return std::nullopt;
  }
  return *compiled;
}

Assignment Compiler::assign(const draft::Field& field, const Stream& stream,
                            expr::MemoryPlan* memory) {
  Assignment assignment{.name = field.name.text, .value = expression(field.value, stream, memory)};
  Layout& layout = *stream.layout;
  const std::optional<Slot> slot = layout.find(assignment.name);
  if (is_passed_on(field) && slot) {
    assignment.slot = *slot;
    return assignment;
  }
  // A field under a new name still means the same.
  const expr::Node& value = field.value.tree;
  const bool renames = value.kind == expr::Node::Kind::kField;
  const Fingerprint meaning = renames ? layout.meaning(value.name) : assignment.value.meaning();
  columns_.note_field(meaning, value, layout);
  assignment.slot = layout.write(assignment.name, meaning);
  return assignment;
}

std::vector<Step> Compiler::steps(std::span<const draft::Step> drafts, Flow& flow) {
  const auto is_alert = [](const draft::Step& step) { return step.as<draft::Alerts>() != nullptr; };
  std::vector<Step> compiled;
  for (std::size_t i = 0; i < drafts.size(); ++i) {
    const draft::Step& written = drafts[i];
    if (i > 0 && is_alert(written) && is_alert(drafts[i - 1])) {
      error(written.origin,
            "an alert right after an alert would see only its notices, not the readings",
            "put both in one list under `alert`, each with a `name`");
      flow.forget_fields();
    }
    const Stream input = flow.stream;
    const bool feeds_alert =
        flow.read_by_alert ||
        std::ranges::any_of(drafts.subspan(i + 1), &draft::Step::judges_the_present);
    const StepContext context{written.origin, compiled, feeds_alert, flow, *this};
    std::optional<Step> step =
        written.work.has_value() ? compile_step_(written, context) : std::nullopt;
    // If the key is in error, the step's results may lack fields that the user counts on.
    if (!step || flow.doubtful || (!flow.mixed_devices.empty() && step->keeps_state)) {
      flow.forget_fields();
    }
    if (step) {
      step->input = input.layout;
      step->input_meaning = input.meaning;
      flow.lineage.pass(input.layout, step->in_reach);
      compiled.push_back(std::move(*step));
    }
  }
  return compiled;
}

namespace {

// The payload, or else a cell for each field.
draft::Template csv_row_of(const draft::Output& output, const Flow& flow, Compiler& compiler) {
  if (output.payload) {
    return *output.payload;
  }
  if (flow.stream.layout->is_open() && !flow.doubtful) {
    compiler.error(output.topic.origin,
                   "`format: csv` needs a `payload`, as these records may have any fields",
                   "name the cells, as in `payload: \"{device},{temp}\"`, or `select` them");
  }
  draft::Template row{.origin = output.topic.origin};
  for (const Layout::Field& field : flow.stream.layout->fields()) {
    if (!field.is_reserved()) {
      row.syntax.holes.push_back(
          {row.syntax.holes.empty() ? "" : ",", expr::Node::field(field.name)});
    }
  }
  return row;
}

void check_units(const draft::Output& output, const Flow& flow, Compiler& compiler) {
  if (!output.settings.is_mqtt()) {
    return;
  }
  const Layout& layout = *flow.stream.layout;
  for (const auto& [field, unit] : output.settings.mqtt()->units) {
    if (!layout.is_open() && !flow.doubtful && !layout.find(field)) {
      compiler.error(output.topic.origin, "`units` names `" + field + "`, which the results lack",
                     "name a field that the pipeline's last step gives");
    }
  }
}

}  // namespace

std::vector<Output> Compiler::outputs(std::span<const draft::Output> drafts, const Flow& flow) {
  const std::vector<std::string> spanning(flow.spanning.begin(), flow.spanning.end());
  const expr::Scope scope{flow.stream, registry_, nullptr, aggregates_};
  std::vector<Output> compiled;
  for (const draft::Output& written : drafts) {
    Output& output = compiled.emplace_back(written.settings);
    note_reads(written.topic, flow.stream);
    if (const auto topic = expr::compile_topic(written.topic.syntax, scope, spanning)) {
      output.topic = *topic;
    } else {
      error(written.topic.origin, topic.error());
    }
    check_units(written, flow, *this);
    if (written.is_csv) {
      const draft::Template row = csv_row_of(written, flow, *this);
      note_reads(row, flow.stream);
      if (const auto payload = expr::compile_csv_row(row.syntax, scope)) {
        output.payload = *payload;
      } else {
        error(row.origin, payload.error());
      }
    } else if (written.payload) {
      output.payload = text(*written.payload, flow.stream);
    }
  }
  return compiled;
}

std::vector<Output> Compiler::rejects(std::span<const draft::Output> drafts) {
  Flow flow;
  flow.stream.layout = std::make_shared<Layout>(Layout::Kind::kClosed);
  for (const std::string_view name : kRejectFields) {
    flow.stream.layout->write(name, {});
  }
  return outputs(drafts, flow);
}

}  // namespace weir::plan

#include <fmt/format.h>

#include <algorithm>

#include "plan/compiler.h"
#include "plan/pattern_notes.h"

namespace weir::plan {
namespace {

constexpr auto kMatchBounds = std::to_array<std::string_view>({"match_start", "match_end"});

const Match* first_use(const Match& match, const std::string& symbol) {
  for (const Match& part : match.parts) {
    if (const Match* found = first_use(part, symbol)) {
      return found;
    }
  }
  return match.parts.empty() && match.symbol == symbol ? &match : nullptr;
}

Stream match_frame(const Stream& input, Fingerprint meaning) {
  Stream frame = input;
  frame.reshape();
  for (const std::string_view bound : kMatchBounds) {
    frame.layout->write(bound, meaning.with(bound));
  }
  return frame;
}

class PatternCompiler {
 public:
  PatternCompiler(const draft::Pattern& draft, Automaton automaton, const Flow& flow,
                  Compiler& compiler)
      : draft_(draft), flow_(flow), compiler_(compiler) {
    program_->rules = draft.rules;
    program_->automaton = std::move(automaton);
    program_->device_time = flow.stream.device_time;
    program_->view = match_frame(flow.stream, {}).layout;
  }

  // Returns the stream of matches.
  Stream compile() {
    PatternNotes notes(*program_, flow_.stream, draft_.sql, compiler_);
    const PatternRules& rules = draft_.rules;
    Fingerprint meaning = flow_.stream.meaning.with("pattern").with(to_text(draft_.match));
    meaning = meaning.with(rules.strict ? "strict" : "").with(draft_.sql ? "sql" : "");
    meaning = meaning.with(static_cast<std::int64_t>(rules.skip)).with(draft_.skip_to.text);
    for (const std::string& symbol : program_->automaton.symbols) {
      const auto index = static_cast<Automaton::Index>(program_->symbols.size());
      program_->symbols.push_back(notes.condition(definition_of(symbol), index));
      meaning = meaning.with(program_->symbols.back().condition.meaning());
    }
    program_->attempts = {meaning, "attempts at " + to_text(draft_.match)};
    check_symbols();

    meaning = meaning.with(rules.within.value_or(0));
    Stream output = match_frame(flow_.stream, meaning);
    output.meaning = meaning;
    for (const draft::Field& field : draft_.fields) {
      if (is_own_field(field)) {
        continue;
      }
      Assignment& made = program_->fields.emplace_back();
      made.name = field.name.text;
      made.value = notes.field(field.value);
      made.slot = output.layout->write(made.name, meaning.with(made.value.meaning()));
    }
    program_->output = output.layout;
    return output;
  }

  Step result() const { return {.work = Pattern{program_}, .description = explain()}; }

 private:
  draft::Code definition_of(const std::string& symbol) {
    std::vector<std::string_view> defined;
    for (const draft::Field& field : draft_.define) {
      if (field.name.text == symbol) {
        return field.value;
      }
      defined.emplace_back(field.name.text);
    }
    if (!draft_.sql) {
      compiler_.error(draft_.match_origin,
                      expr::SyntaxError{first_use(draft_.match, symbol)->offset,
                                        fmt::format("`{}` is not in `define`", symbol),
                                        suggest_among(symbol, defined)});
    }
    return {{.value = KeptValue(Value::boolean(true))}, draft_.match_origin};
  }

  void check_symbols() {
    const std::vector<std::string>& symbols = program_->automaton.symbols;
    const auto index_of = [&](const draft::Name& name) {
      const auto found = std::ranges::find(symbols, name.text);
      if (found == symbols.end()) {
        const std::vector<std::string_view> known(symbols.begin(), symbols.end());
        compiler_.error(name.origin, fmt::format("the pattern does not use `{}`", name.text),
                        suggest_among(name.text, known));
      }
      return static_cast<Automaton::Index>(found - symbols.begin());
    };
    for (const draft::Field& field : draft_.define) {
      index_of(field.name);
    }
    if (draft_.rules.skip == Skip::kToFirstOf || draft_.rules.skip == Skip::kToLastOf) {
      program_->skip_to = index_of(draft_.skip_to);
    }
  }

  // Whether every match has a field of that name already.
  bool is_own_field(const draft::Field& field) {
    const std::string& name = field.name.text;
    const bool keyed = flow_.keyed_by(name);
    if (!keyed && std::ranges::count(kMatchBounds, name) == 0) {
      return false;
    }
    if (!is_passed_on(field)) {
      compiler_.error(field.name.origin,
                      fmt::format("this would overwrite the {} field `{}`",
                                  keyed ? "key" : "match's own", name),
                      "use another name; every match has that field already");
    }
    return true;
  }

  std::vector<std::string> explain() const {
    const PatternRules& rules = draft_.rules;
    std::vector<std::string> lines = {to_text(draft_.match)};
    lines.front() += rules.within ? " within " + format_duration(*rules.within) : "";
    for (const draft::Field& field : draft_.define) {
      lines.push_back(fmt::format("  {}: {}", field.name.text, expr::to_text(field.value.tree)));
    }
    const std::array<std::string, 4> skips = {"a match ends the attempts that overlap it",
                                              "each start may match once",
                                              "goes on from a match's first " + draft_.skip_to.text,
                                              "goes on from a match's last " + draft_.skip_to.text};
    lines.push_back(fmt::format("{}; {}; at most {} attempts a key",
                                rules.strict ? "skips no record" : "skips other records",
                                skips.at(static_cast<std::size_t>(rules.skip)),
                                rules.max_attempts));
    for (const draft::Field& field : draft_.fields) {
      lines.push_back(fmt::format("{} = {}", field.name.text, expr::to_text(field.value.tree)));
    }
    return lines;
  }

  const draft::Pattern& draft_;
  const Flow& flow_;
  Compiler& compiler_;
  std::shared_ptr<PatternProgram> program_ = std::make_shared<PatternProgram>();
};

}  // namespace

std::optional<Step> compile_pattern_step(const draft::Pattern& draft, const StepContext& context) {
  Flow& flow = context.flow;
  Compiler& compiler = context.compiler;
  for (const draft::Fields* fields : {&draft.define, &draft.fields}) {
    for (const draft::Field& field : *fields) {
      compiler.note_reads(field.value.tree, flow.stream);
    }
  }
  flow.lineage.replace_fields(draft.fields);
  flow.filters.clear();
  flow.notices = false;
  Result<Automaton, expr::SyntaxError> automaton = build_automaton(draft.match, draft.rules.strict);
  const auto clash = std::ranges::find_first_of(flow.stream.key, kMatchBounds);
  if (!automaton) {
    compiler.error(draft.match_origin, automaton.error());
  } else if (clash != flow.stream.key.end()) {
    compiler.error(context.origin,
                   fmt::format("a match's own `{}` would overwrite the key field", *clash),
                   fmt::format("rename the key field, as in `by: {{my_{0}: {0}}}`", *clash));
  } else {
    PatternCompiler pattern(draft, std::move(*automaton), flow, compiler);
    flow.stream = pattern.compile();
    return pattern.result();
  }
  flow.forget_fields();
  return Step{.work = Pattern()};
}

}  // namespace weir::plan

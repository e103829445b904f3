// A strict pattern, as MATCH_RECOGNIZE. Flink takes only a plain sequence of different symbols.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "expr/trees.h"
#include "flink/steps.h"

namespace weir::flink {
namespace {

using plan::Match;

class PatternText {
 public:
  PatternText(const draft::Pattern& step, const Relation& input, Job& job)
      : step_(step), input_(input), job_(job) {}

  std::string sequence() {
    const bool is_sequence = step_.match.kind == Match::Kind::kSequence;
    const std::span<const Match> parts =
        is_sequence ? std::span(step_.match.parts) : std::span(&step_.match, 1);
    std::vector<std::string> words;
    bool takes_a_record = false;
    for (const Match& part : parts) {
      words.push_back(element(part));
      takes_a_record = takes_a_record || part.kind != Match::Kind::kRepeat || part.least > 0;
    }
    const Match& last = parts.back();
    if (!takes_a_record ||
        (last.kind == Match::Kind::kRepeat && !last.reluctant && last.most != last.least)) {
      job_.refuse(step_.match_origin, "a pattern with a greedy end",
                  "end it with a symbol for the first record that does not belong", last.offset);
    }
    return fmt::format("{}", fmt::join(words, " "));
  }

  // `defining` is empty for a measure.
  Sql translate(const draft::Code& code, const std::string& defining) const {
    const auto special = [&](const Node& node, const Scope& scope) {
      return symbolic(node, scope, defining);
    };
    return Scope{job_, input_, code.origin, special}.translate(code.tree);
  }

  // A value of the first or last record that `symbol` has taken, or that any has.
  static std::string pick(std::string_view end, const std::string& symbol, std::string_view column,
                          std::int64_t depth = 0) {
    return fmt::format("{}({}{}{}, {})", end, symbol.empty() ? "" : name_of(symbol),
                       symbol.empty() ? "" : ".", column, depth);
  }

  Sql time_of(const std::string& value) const {
    Relation at = input_;
    at.time = value;
    return at.time_value();
  }

 private:
  struct Reference {
    std::string symbol;
    std::string path;  // Empty for the symbol itself.
  };

  std::string element(const Match& part) {
    const Match& inner = part.kind == Match::Kind::kRepeat ? part.parts.front() : part;
    if (inner.kind != Match::Kind::kSymbol || is_symbol(inner.symbol)) {
      job_.refuse(step_.match_origin, "a choice, a group, `no` or a symbol written twice", "",
                  part.offset);
    }
    symbols_.push_back(inner.symbol);
    if (part.kind != Match::Kind::kRepeat) {
      return name_of(inner.symbol);
    }
    if (part.most == part.least) {
      return fmt::format("{}{{{}}}", name_of(inner.symbol), part.least);
    }
    return fmt::format("{}{{{},{}}}{}", name_of(inner.symbol), part.least,
                       part.most ? std::to_string(*part.most) : "", part.reluctant ? "?" : "");
  }

  bool is_symbol(std::string_view name) const { return std::ranges::count(symbols_, name) > 0; }

  std::optional<Reference> reference_in(const Node& node) const {
    const bool is_time = node.kind == Node::Kind::kProperty && node.name == "time";
    const std::optional<std::string> path = is_time ? "$time" : expr::path_of(node);
    if (!path) {
      return std::nullopt;
    }
    const std::string head = path->substr(0, path->find('.'));
    return is_symbol(head) ? Reference{head, path->substr(std::min(head.size() + 1, path->size()))}
                           : Reference{"", *path};
  }

  // `spell` is given the column's name.
  template <typename Spell>
  Sql column(const Reference& reference, const Node& node, const Scope& scope,
             const Spell& spell) const {
    if (reference.path.empty() || reference.path == "$time") {
      return time_of(spell(std::string(kTime)));
    }
    std::optional<Sql> value = job_.read(input_, reference.path);
    if (!value) {
      return scope.refuse(node, fmt::format("`{}`, which is no single value,", reference.path));
    }
    value->text = spell(name_of(reference.path));
    return *value;
  }

  std::optional<Sql> symbolic(const Node& node, const Scope& scope,
                              const std::string& defining) const {
    const bool is_pick = node.kind == Node::Kind::kCall && !node.operands.empty() &&
                         (node.name == "first" || node.name == "last");
    const std::optional<Reference> reference = reference_in(is_pick ? node.operands[0] : node);
    if (!reference) {
      return aggregate(node, scope, defining);
    }
    if (!is_pick && (reference->path == "match_start" || reference->path == "match_end")) {
      return time_of(pick(reference->path == "match_end" ? "LAST" : "FIRST", "", kTime));
    }
    const bool from_first = is_pick && node.name == "first";
    if (!step_.sql && from_first && !defining.empty() && reference->symbol == defining) {
      return scope.refuse(node, "an aggregate over the symbol that is being defined");
    }
    const Value written =
        is_pick && node.operands.size() > 1 ? node.operands[1].value.get() : Value();
    std::int64_t depth = written.is(Type::kInt) ? written.as_int() : 0;
    // To Flink, but not to a `pattern` step, the record being tested is already taken.
    if (!step_.sql && !defining.empty() && !from_first &&
        (reference->symbol == defining || (is_pick && reference->symbol.empty()))) {
      ++depth;
    }
    const std::string& symbol =
        reference->symbol.empty() && !is_pick ? defining : reference->symbol;
    return column(*reference, node, scope, [&](const std::string& name) {
      return pick(from_first ? "FIRST" : "LAST", symbol, name, depth);
    });
  }

  std::optional<Sql> aggregate(const Node& node, const Scope& scope,
                               const std::string& defining) const {
    bool sees_own = node.operands.empty();
    const auto plain = [&](const Node& inner, const Scope& own) -> std::optional<Sql> {
      const std::optional<Reference> reference = reference_in(inner);
      if (!reference) {
        return std::nullopt;
      }
      sees_own = sees_own || reference->symbol.empty() || reference->symbol == defining;
      return column(*reference, inner, own, [&](const std::string& name) {
        return reference->symbol.empty() ? name : name_of(reference->symbol) + "." + name;
      });
    };
    std::optional<Sql> value = translate_aggregate(node, {job_, input_, scope.origin, plain});
    if (value && sees_own && !step_.sql && !defining.empty()) {
      return scope.refuse(node, "an aggregate over the symbol that is being defined");
    }
    return value;
  }

  const draft::Pattern& step_;
  const Relation& input_;
  Job& job_;
  std::vector<std::string> symbols_;
};

std::string skip_clause(const draft::Pattern& step) {
  // In the order of plan::Skip.
  constexpr auto kClauses =
      std::to_array<std::string_view>({"PAST LAST ROW", "TO NEXT ROW", "TO FIRST ", "TO LAST "});
  const std::string clause(kClauses.at(static_cast<std::size_t>(step.rules.skip)));
  return clause.ends_with(' ') ? clause + name_of(step.skip_to.text) : clause;
}

// Flink has no PREV. Where it asks for the record before the one being tested, `prev` stands in.
void unqualify_prev(Node& node, const std::string& defining) {
  for (Node& operand : node.operands) {
    unqualify_prev(operand, defining);
  }
  if (expr::is_call(node, "prev") && node.operands.size() == 1) {
    const std::string path = expr::path_of(node.operands[0]).value_or("");
    if (path.starts_with(defining + ".")) {
      node.operands[0] = Node::field(path.substr(defining.size() + 1));
    } else if (path.find('.') != std::string::npos) {
      node.name = "PREV";  // The export refuses a call of this name.
    }
  }
}

}  // namespace

Relation export_pattern(draft::Pattern step, draft::Origin origin, Relation input, Job& job) {
  if (!step.rules.strict) {
    job.refuse(origin, "a pattern that skips records", "add `strict: true`, if that is meant");
  }
  std::vector<std::string> added;
  for (draft::Field& symbol : step.define) {
    if (step.sql) {
      unqualify_prev(symbol.value.tree, symbol.name.text);
    }
    remember(symbol.value, input, added, job);
  }
  if (step.sql && !added.empty()) {
    job.warn(origin, "on Flink this PREV passes over records in which its value is null");
  }
  // Flink fills a match's key in the order of the input's columns, whatever their names.
  for (const std::string& name : input.key) {
    input.put({name, job.read(input, name).value_or(Sql())});
  }
  input = job.settle(input);

  PatternText text(step, input, job);
  const std::string sequence = text.sequence();
  Relation output{.key = input.key, .needs = input.needs, .time_lag = input.time_lag};
  for (const std::string& name : input.key) {
    output.put({name, job.read(input, name).value_or(Sql())});
  }
  std::vector<std::string> measures = {fmt::format("MATCH_ROWTIME() AS {}", kTime)};
  const auto measure = [&](const std::string& name, const draft::Code& code) {
    const Sql value = text.translate(code, "");
    measures.push_back(fmt::format("{} AS {}", value.text, name_of(name)));
    output.put({name, value});
  };
  for (const char* bound : {"match_start", "match_end"}) {
    measure(bound, {Node::field(bound), origin});
  }
  for (const draft::Field& field : step.fields) {
    measure(field.name.text, field.value);
  }
  std::vector<std::string> conditions;
  for (const draft::Field& symbol : step.define) {
    const Sql condition = text.translate(symbol.value, symbol.name.text);
    conditions.push_back(fmt::format("{} AS {} IS TRUE", name_of(symbol.name.text),
                                     job.convert(condition, SqlType::kBool).text));
  }
  const std::optional<Duration> within = step.rules.within;
  return job.define(
      output, fmt::format("SELECT * FROM {} MATCH_RECOGNIZE (\n    {}ORDER BY {}\n"
                          "    MEASURES\n      {}\n    AFTER MATCH SKIP {}\n    PATTERN ({}){}\n"
                          "    DEFINE\n      {})",
                          input.from, input.key_list("PARTITION BY ", " "), kTime,
                          fmt::join(measures, ",\n      "), skip_clause(step), sequence,
                          within ? " WITHIN " + interval_of(*within) : "",
                          fmt::join(conditions, ",\n      ")));
}

}  // namespace weir::flink

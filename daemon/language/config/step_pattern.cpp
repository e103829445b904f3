// The step `pattern`. Its compiler is plan/compile_pattern_step.cpp.
#include "config/step_kind.h"

namespace weir::config {
namespace {

constexpr auto kPatternKeys = std::to_array<Key>({
    safe({"match", kText, "",
          "A regular expression over the symbols, such as `low high+ no(ok, 30s)`"}),
    safe({"define", kFields, "", "Each symbol's condition"}),
    safe({"fields", kFields, "", "The match's fields, as expressions over what the symbols took"}),
    safe({"within", kPeriod, "", "An attempt ends unmatched this long after its first record"}),
    safe({"strict", kBoolean, "false", "Whether an attempt may skip no record"}),
    safe({"overlap", kBoolean, "false", "Whether other attempts go on after a match"}),
    safe({"max_attempts", kCount, "1000", "For each key; beyond it the oldest is given up"}),
});
constexpr Keys kPatternSection{"pattern", "`pattern`", kPatternKeys, "match define"};

std::optional<draft::Pattern> read_pattern(const WrittenStep& written) {
  const Section section = written.section();
  draft::Pattern pattern{.match_origin = section.origin("match")};
  section.read("within", pattern.rules.within);
  section.read("strict", pattern.rules.strict);
  section.read("max_attempts", pattern.rules.max_attempts);
  if (section.quantity("overlap") == 1) {
    pattern.rules.skip = plan::Skip::kToNext;
  }
  std::optional<draft::Fields> define = section.fields("define");
  std::optional<draft::Fields> fields =
      section.has("fields") ? section.fields("fields") : draft::Fields();
  const std::optional<std::string> text = section.text("match");
  if (!text) {
    return std::nullopt;
  }
  Result<plan::Match, expr::SyntaxError> match = plan::parse_match(*text);
  if (!match) {
    section.report().error(*section.find("match")->value, match.error());
  }
  if (!match || !define || !fields || !section.understood()) {
    return std::nullopt;
  }
  pattern.match = std::move(*match);
  pattern.define = std::move(*define);
  pattern.fields = std::move(*fields);
  return pattern;
}

}  // namespace

constexpr StepKind kPatternStep =
    step_kind<draft::Pattern, read_pattern, plan::compile_pattern_step>(
        safe(nested("pattern", kSection, kPatternSection, "Finds sequences of records")));

}  // namespace weir::config

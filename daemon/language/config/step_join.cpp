// The step `join`.
#include <fmt/format.h>

#include "config/step_kind.h"

namespace weir::config {
namespace {

constexpr auto kJoinKeys = std::to_array<Key>({
    safe({"with", kText, "", "The other side: a source or pipeline"}),
    safe({"as", kText, "",
          "The field that a partner is nested under; by default the other side's name"}),
    safe({"within", kDuration, "", "Pairs records that are at most this far apart"}),
    safe({"before", kDuration, "", "How much earlier a partner may be; by default `within`"}),
    safe({"after", kDuration, "", "How much later a partner may be; by default `within`"}),
    safe({"latest", kPeriod, "", "Pairs with the other side's last record, if younger than this"}),
    safe({"where", kExpression, "", "Keeps the pairs for which this is true"}),
    safe({"unmatched", kChoice, "drop", "What becomes of a record with no partner", "drop keep"}),
});
constexpr Keys kJoinSection{"join", "`join`", kJoinKeys, "with"};

std::optional<draft::Join> read_join(const WrittenStep& written) {
  const Section section = written.section();
  const std::optional<std::string> with = section.text("with");
  if (!with) {
    return std::nullopt;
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

std::vector<std::string> describe_join(const plan::Join& join) {
  std::vector<std::string> lines;
  lines.push_back(join.latest ? fmt::format("{} = its last record, if younger than {}", join.name,
                                            format_duration(*join.latest))
                              : fmt::format("{} = each of its records from {} before to {} after",
                                            join.name, format_duration(join.before),
                                            format_duration(join.after)));
  if (join.where) {
    lines.push_back("where " + join.where->text());
  }
  if (join.keeps_unmatched) {
    lines.emplace_back("also passes records with no partner");
  }
  return lines;
}

// The pipeline has compiled the other side's key already, unless that side is unknown.
std::optional<plan::Step> compile_join(const draft::Join& step, const plan::StepContext& context) {
  plan::Flow& flow = context.flow;
  if (flow.sides.empty()) {
    return std::nullopt;
  }
  plan::Join join = step.settings;
  plan::Join& side = flow.sides.front();
  join.input = side.input;
  join.entry = side.entry;
  join.key = side.key;
  Stream& stream = flow.stream;
  if (flow.keyed_by(join.name)) {
    context.compiler.error(context.origin,
                           fmt::format("this would overwrite the key field `{}`", join.name),
                           "nest the other side under another name, with `as`");
  }
  join.slot = stream.layout->write(join.name, side.meaning);
  join.meaning = stream.meaning.with("join").with(join.name).with(side.meaning);
  flow.sides.erase(flow.sides.begin());
  stream.meaning = join.meaning.with(join.before).with(join.after).with(join.latest.value_or(0));
  stream.meaning = stream.meaning.with(join.keeps_unmatched ? "keep" : "drop");
  if (step.where) {
    expr::MemoryPlan memory;
    join.where = context.compiler.condition(*step.where, stream, memory);
    stream.meaning = stream.meaning.with(join.where->meaning());
    if (!memory.empty()) {
      context.compiler.error(step.where->origin,
                             "a join's `where` cannot use a remembering function",
                             "compute it in a `set` before the join");
    }
  }
  return plan::Step{.work = join, .description = describe_join(join)};
}

}  // namespace

constexpr StepKind kJoinStep = step_kind<draft::Join, read_join, compile_join>(
    safe(nested("join", kSection, kJoinSection, "Pairs records with those of another input")));

}  // namespace weir::config

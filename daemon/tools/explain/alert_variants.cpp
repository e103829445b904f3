#include "explain/alert_variants.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/scanner.h"
#include "base/text.h"
#include "base/value_text.h"
#include "config/plugins.h"
#include "expr/compiler.h"
#include "expr/parse.h"
#include "expr/trees.h"
#include "plan/compile.h"
#include "plan/search.h"

namespace weir::explain {
namespace {

namespace draft = plan::draft;

// No alert of a user's can have such a name.
constexpr std::string_view kVariantMark = "#";

std::vector<TunedAlert> all_alerts(const plan::Plan& plan) {
  std::vector<TunedAlert> found;
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    for (std::size_t step = 0; step < pipeline.steps.size(); ++step) {
      for (const plan::Alert& alert : plan::alerts_of(pipeline.steps[step])) {
        found.push_back({&plan, &pipeline, &alert, step});
      }
    }
  }
  return found;
}

// A condition as `reading > limit` or `reading < limit`.
struct LimitTest {
  static std::optional<LimitTest> of(const TunedAlert& tuned) {
    const auto when = expr::parse_expression(tuned.level().when.text());
    if (!when || when->kind != expr::Node::Kind::kOperator || !tuned.alert->memory.empty() ||
        (!when->name.starts_with('<') && !when->name.starts_with('>'))) {
      return std::nullopt;
    }
    const bool is_turned = expr::fields_read(when->operands[0]).empty();
    return LimitTest{when->operands[is_turned ? 1 : 0], when->operands[is_turned ? 0 : 1],
                     when->name.starts_with('>') != is_turned};
  }

  expr::Node reading;
  expr::Node limit;
  bool is_upper = true;
};

// The sources, pipelines and other alerts on which an alert's notices depend.
class AlertCauses {
 public:
  explicit AlertCauses(const TunedAlert& tuned) : tuned_(tuned), all_(all_alerts(*tuned.plan)) {
    add_pipeline(*tuned.pipeline);
    add_inhibitors(*tuned.alert);
  }

  bool has_stream(const std::string& name) const { return streams_.contains(name); }
  bool has_alert(const std::string& name) const { return alerts_.contains(name); }

 private:
  void add_pipeline(const plan::Pipeline& pipeline) {
    if (!streams_.insert(pipeline.name).second) {
      return;
    }
    for (const plan::Input& input : pipeline.inputs) {
      if (input.kind == plan::Input::Kind::kSource) {
        streams_.insert(tuned_.plan->sources[input.index].name);
      } else {
        add_pipeline(tuned_.plan->pipelines[input.index]);
      }
    }
    for (const TunedAlert& each : all_) {
      if (each.pipeline == &pipeline && (&pipeline != tuned_.pipeline || each.step < tuned_.step)) {
        add_inhibitors(*each.alert);
      }
    }
  }

  void add_inhibitors(const plan::Alert& alert) {
    for (const TunedAlert& each : all_) {
      if (std::ranges::count(alert.unless, each.alert->name) > 0 &&
          alerts_.insert(each.alert->name).second) {
        add_pipeline(*each.pipeline);
        add_inhibitors(*each.alert);
      }
    }
  }

  const TunedAlert& tuned_;
  std::vector<TunedAlert> all_;
  std::set<std::string> streams_;
  std::set<std::string> alerts_;
};

draft::Alert variant_of(draft::Alert alert, const TunedAlert& tuned, const AlertVariant& variant,
                        std::size_t number) {
  using Kind = plan::AlertSetting::Kind;
  draft::AlertLevel level = alert.levels[tuned.level_index];
  std::erase_if(alert.computed, [&](const draft::AlertSetting& setting) {
    const bool stays = (setting.kind == Kind::kFor && !variant.raise_after) ||
                       (setting.kind == Kind::kClearFor && !variant.clear_for);
    return !stays || setting.level != tuned.level_index;
  });
  for (draft::AlertSetting& setting : alert.computed) {
    setting.level = 0;
  }
  level.settings.raise_after = variant.raise_after.value_or(level.settings.raise_after);
  level.settings.clear_for = variant.clear_for.value_or(level.settings.clear_for);
  if (variant.clear) {
    level.clear = {*expr::parse_expression(*variant.clear), level.when.origin};
  }
  alert.message.reset();
  if (variant.is_bare) {
    level.clear.reset();
    if (const std::optional<LimitTest> test = LimitTest::of(tuned)) {
      alert.message = {
          {.holes = {{.value = expr::operator_node("-", {test->reading, test->limit})}}},
          level.when.origin};
    }
  }
  alert.levels = {std::move(level)};
  alert.watch.clear();
  alert.watched_table.reset();
  alert.settings.name = fmt::format("{}{}", kVariantMark, number);
  alert.settings.missing.reset();
  alert.settings.repeat.reset();
  alert.settings.internal = false;
  return alert;
}

// Whether a record can matter to the step's alerts only by changing the answer of a condition.
bool heeds_only_changes(const TunedAlert& tuned, const AlertCauses& causes) {
  // A command that sets a limit has the last record judged again, so none may be left out.
  const auto takes_commands = [](const plan::Broker& each) { return !each.command_topic.empty(); };
  if (!tuned.alert->causes.tables.empty() &&
      std::ranges::any_of(tuned.plan->brokers, takes_commands)) {
    return false;
  }
  for (const plan::Pipeline& pipeline : tuned.plan->pipelines) {
    // Results of windows are revised, and schedules have a kept record judged again.
    const bool has_windows = std::ranges::any_of(pipeline.steps, [](const plan::Step& step) {
      return std::holds_alternative<plan::Aggregate>(step.work);
    });
    if (causes.has_stream(pipeline.name) && (has_windows || pipeline.calls.contains("during"))) {
      return false;
    }
  }
  return std::ranges::all_of(
      plan::alerts_of(tuned.pipeline->steps[tuned.step]), [&](const plan::Alert& alert) {
        const bool is_plain = alert.memory.empty() && !alert.clear_after && !alert.causes.time &&
                              alert.starved_by.empty();
        return &alert == tuned.alert
                   ? is_plain
                   : !causes.has_alert(alert.name) || (is_plain && !alert.minds_silence());
      });
}

// `where: changed([...])`, of all that the alerts work out and the tables' rows that they read.
draft::Step filter_of_changes(const draft::Alerts& step, const TunedAlert& tuned,
                              draft::Origin origin) {
  std::vector<expr::Node> terms;
  std::set<std::string> known;
  const auto add = [&](const expr::Node& term) {
    if (known.insert(expr::to_text(term)).second) {
      terms.push_back(term);
    }
  };
  for (const draft::Alert& alert : step.alerts) {
    for (const draft::AlertLevel& level : alert.levels) {
      add(level.when.tree);
      add(level.clear.value_or(level.when).tree);
    }
    for (const draft::AlertSetting& setting : alert.computed) {
      add(setting.code.tree);
    }
  }
  for (const plan::Step& earlier : std::span(tuned.pipeline->steps).first(tuned.step)) {
    const auto* lookup = std::get_if<plan::Lookup>(&earlier.work);
    if (lookup != nullptr && std::ranges::count(tuned.level().when.fields(), lookup->name) > 0) {
      add(expr::Node::field(lookup->name));
    }
  }
  const expr::Node call = expr::make_node(expr::Node::Kind::kCall, "changed",
                                          {expr::operator_node("list", std::move(terms))});
  return {draft::Where{{call, origin}}, origin};
}

void put_variants(draft::Pipeline& pipeline, const TunedAlert& tuned, const AlertCauses& causes,
                  std::span<const AlertVariant> variants) {
  const auto is_tuned = [&](const draft::Alert& alert) {
    return alert.settings.name == tuned.alert->name;
  };
  pipeline.steps.resize(tuned.step + 1);
  auto& step = std::any_cast<draft::Alerts&>(pipeline.steps.back().work);
  const draft::Alert written = *std::ranges::find_if(step.alerts, is_tuned);
  std::erase_if(step.alerts,
                [&](const draft::Alert& alert) { return !causes.has_alert(alert.settings.name); });
  for (std::size_t i = 0; i < variants.size(); ++i) {
    step.alerts.push_back(variant_of(written, tuned, variants[i], i));
  }
  if (variants.size() > 1 && heeds_only_changes(tuned, causes)) {
    draft::Step filter = filter_of_changes(step, tuned, written.origin);
    pipeline.steps.insert(pipeline.steps.end() - 1, std::move(filter));
  }
}

// It is added to the compiled plan, since a source may match any topic and a loop through the
// broker would be refused.
plan::Output output_of_notices(const plan::Pipeline& pipeline) {
  const Stream stream{.layout = pipeline.exit};
  const Registry none;
  return {.topic = *expr::compile_topic({.text_after = "variants"}, {stream, none}),
          .payload = *expr::compile_text(*expr::parse_template("{alert} {state} {message}"),
                                         {stream, none}),
          .to = plan::MqttTopic{.retain = false}};
}

}  // namespace

Result<TunedAlert> TunedAlert::find(const plan::Plan& plan, std::string_view name,
                                    const std::optional<std::string>& severity) {
  std::vector<std::string_view> names;
  for (TunedAlert& each : all_alerts(plan)) {
    names.emplace_back(each.alert->name);
    if (each.alert->name != name) {
      continue;
    }
    for (; each.level_index < each.alert->levels.size(); ++each.level_index) {
      if (!severity ||
          *severity == plan::kSeverityNames.at(static_cast<std::size_t>(each.level().severity))) {
        return each;
      }
    }
    return Error{
        each.alert->levels.empty()
            ? fmt::format("the alert `{}` has no `when`, so there is nothing to tune", name)
            : fmt::format("the alert `{}` has no level `{}`", name, printable(*severity))};
  }
  const std::string mend = plan::suggest_among(name, names);
  return Error{
      fmt::format("there is no alert `{}`{}{}", printable(name), mend.empty() ? "" : "; ", mend)};
}

std::optional<std::string> TunedAlert::clear_with_band(double width) const {
  std::optional<LimitTest> test = LimitTest::of(*this);
  if (!test) {
    return std::nullopt;
  }
  const auto rounded = [](double number) {
    return *expr::parse_expression(fmt::format("{:.12g}", number));
  };
  const Value limit = parse_number(expr::to_text(test->limit));
  const expr::Node moved =
      limit.is_number()
          ? rounded(limit.number() + (test->is_upper ? -width : width))
          : expr::operator_node(test->is_upper ? "-" : "+", {test->limit, rounded(width)});
  return expr::to_text(expr::operator_node(test->is_upper ? "<" : ">", {test->reading, moved}));
}

Result<std::shared_ptr<const plan::Plan>> plan_of_variants(const TunedAlert& tuned,
                                                           std::span<const AlertVariant> variants) {
  const AlertCauses causes(tuned);
  const config::Loaded loaded = config::load_revised(*tuned.plan, [&](draft::Plan& revised) {
    const auto is_needless = [&](const auto& each) {
      return !causes.has_stream(each.settings.name);
    };
    std::erase_if(revised.sources, is_needless);
    std::erase_if(revised.pipelines, is_needless);
    for (draft::Source& source : revised.sources) {
      source.rejects.clear();
    }
    for (draft::Pipeline& pipeline : revised.pipelines) {
      pipeline.outputs.clear();
      pipeline.rejects.clear();
      if (pipeline.settings.name == tuned.pipeline->name) {
        put_variants(pipeline, tuned, causes, variants);
      }
    }
    // Each variant has as much room as the alert has by itself.
    revised.settings.limits.memory *= variants.size();
  });
  if (!loaded.plan) {
    const auto error = std::ranges::find(loaded.diagnostics, config::Diagnostic::Level::kError,
                                         &config::Diagnostic::level);
    return Error{"the alert cannot be tried with other settings: " + error->message};
  }
  auto trial = std::make_shared<plan::Plan>(*loaded.plan);
  trial->brokers = tuned.plan->brokers;  // The saved text lacks their `command_topic`.
  for (std::size_t i = 0; i < trial->tables.size(); ++i) {
    trial->tables[i].rows = tuned.plan->tables[i].rows;
    trial->tables[i].overrides = tuned.plan->tables[i].overrides;
  }
  plan::Pipeline& pipeline =
      *std::ranges::find(trial->pipelines, tuned.pipeline->name, &plan::Pipeline::name);
  pipeline.outputs.push_back(output_of_notices(pipeline));
  return std::shared_ptr<const plan::Plan>(std::move(trial));
}

std::optional<VariantNotice> VariantNotice::read(const engine::Publication& publication) {
  Scanner in(publication.payload);
  const std::optional<int> number = in.skip(kVariantMark) ? in.number(1, 4) : std::nullopt;
  if (!number) {
    return std::nullopt;
  }
  in.skip_spaces();
  VariantNotice notice{static_cast<std::size_t>(*number), in.letters() == "raised"};
  in.skip_spaces();
  if (const Value difference = parse_number(in.take(in.left())); difference.is_number()) {
    notice.margin = std::abs(difference.number());
  }
  return notice;
}

}  // namespace weir::explain

#include "retained/notice_shapes.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/json_parser.h"
#include "base/value_text.h"
#include "mqtt/filters.h"
#include "plan/search.h"

namespace weir::retained {
namespace {

// A notice holds its record in `data`, which can be as deep as `limits.depth`.
constexpr std::size_t kDeepestNotice = 1024;

// Of the alerts whose notices leave the pipeline.
std::vector<std::string> alert_names(const plan::Plan& plan, const plan::Pipeline& pipeline) {
  std::set<std::string> names;
  std::set<const plan::Pipeline*> visited;
  for (std::vector<const plan::Pipeline*> next = {&pipeline}; !next.empty();) {
    const plan::Pipeline* each = next.back();
    next.pop_back();
    if (!each->gives_notices || !visited.insert(each).second) {
      continue;
    }
    for (const plan::Step& step : each->steps) {
      for (const plan::Alert& alert : plan::alerts_of(step)) {
        names.insert(alert.name);
      }
    }
    for (const plan::Input input : each->inputs) {
      if (input.kind == plan::Input::Kind::kPipeline) {
        next.push_back(&plan.pipelines[input.index]);
      }
    }
  }
  return {names.begin(), names.end()};
}

std::string filter_of(const expr::Template& topic, std::string_view alert) {
  std::string outline;
  for (const expr::Template::Gap& gap : topic.gaps()) {
    outline += gap.text_before;
    const std::string_view wildcard = gap.spans_levels ? "#" : "+";
    outline += gap.field == "alert" ? alert : wildcard;
  }
  outline += topic.text_after();
  std::vector<std::string_view> levels;
  for (const std::string_view level : topic_levels(outline)) {
    if (level.find('#') != std::string_view::npos) {
      levels.emplace_back("#");
      break;
    }
    levels.push_back(level.find('+') == std::string_view::npos ? level : "+");
  }
  return fmt::format("{}", fmt::join(levels, "/"));
}

std::shared_ptr<const RE2> compile_pattern(const std::string& text) {
  RE2::Options options(RE2::Latin1);
  options.set_dot_nl(true);
  options.set_log_errors(false);
  return std::make_shared<const RE2>(text, options);
}

std::string literally(std::string_view text) { return RE2::QuoteMeta(std::string(text)); }

// Matches whatever the template can give. Its first group, if any, is the state.
std::shared_ptr<const RE2> pattern_of(const expr::Template& text, bool is_topic,
                                      std::span<const std::string> alerts) {
  std::vector<std::string> names(alerts.size());
  std::ranges::transform(alerts, names.begin(), literally);
  std::string pattern;
  for (const expr::Template::Gap& gap : text.gaps()) {
    pattern += literally(gap.text_before);
    if (gap.field == "alert" && !alerts.empty()) {
      pattern += fmt::format("(?:{})", fmt::join(names, "|"));
    } else if (gap.field == "state" && !alerts.empty()) {
      pattern += "(raised|cleared)";
    } else {
      pattern += is_topic && !gap.spans_levels ? "[^/]*" : ".*";
    }
  }
  return compile_pattern(pattern + literally(text.text_after()));
}

re2::StringPiece piece_of(std::string_view text) { return {text.data(), text.size()}; }

}  // namespace

std::vector<std::string> notice_filters(const plan::Plan& plan, std::size_t broker) {
  std::vector<mqtt::Subscription> wanted;
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    for (const plan::Output& output : pipeline.outputs) {
      if (output.broker() != broker || !pipeline.retains_notices_on(output)) {
        continue;
      }
      for (const std::string& alert : alert_names(plan, pipeline)) {
        wanted.push_back({filter_of(output.topic, alert)});
      }
    }
  }
  std::vector<std::string> filters;
  for (const mqtt::Subscription& subscription : mqtt::without_overlap(std::move(wanted))) {
    filters.push_back(subscription.filter);
  }
  return filters;
}

NoticeShapes::NoticeShapes(const plan::Plan& plan, std::size_t broker) {
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    for (const plan::Output& output : pipeline.outputs) {
      if (output.broker() != broker || !output.is_mqtt()) {
        continue;
      }
      if (pipeline.retains_notices_on(output)) {
        const std::vector<std::string> alerts = alert_names(plan, pipeline);
        shapes_.push_back({pattern_of(output.topic, true, alerts),
                           output.payload ? pattern_of(*output.payload, false, alerts) : nullptr,
                           pipeline.exit->find("alert") ? alerts : std::vector<std::string>()});
      } else if (output.retain().value_or(false)) {
        other_topics_.push_back(pattern_of(output.topic, true, {}));
      }
      if (!output.discovery_prefix().empty()) {
        other_topics_.push_back(compile_pattern(literally(output.discovery_prefix()) + "/.*"));
      }
    }
  }
  other_topics_.push_back(compile_pattern(literally(plan.brokers[broker].status_topic)));
}

NoticeShapes::Likeness NoticeShapes::likeness(std::string_view topic,
                                              std::string_view payload) const {
  const auto takes = [&](const Pattern& pattern) {
    return RE2::FullMatch(piece_of(topic), *pattern);
  };
  for (const Shape& shape : shapes_) {
    const bool names_its_alert = !shape.payload && !shape.alerts.empty();
    if (!takes(shape.topic) || (!names_its_alert && std::ranges::any_of(other_topics_, takes))) {
      continue;
    }
    Likeness likeness = shape.payload ? read_text(shape, payload) : read_json(shape, payload);
    if (likeness.kind != Likeness::Kind::kNoNotice) {
      return likeness;
    }
  }
  return {};
}

NoticeShapes::Likeness NoticeShapes::read_json(const Shape& shape, std::string_view payload) {
  Arena arena;
  const auto fields = JsonParser(kDeepestNotice).parse(payload, arena);
  if (!fields || !fields->is(Type::kMap) ||
      (!shape.alerts.empty() &&
       std::ranges::count(shape.alerts, to_text(fields->member("alert"))) == 0)) {
    return {};
  }
  const bool cleared = fields->member("state") == Value::text("cleared");
  const Value id = fields->member("alert_id");
  return {cleared ? Likeness::Kind::kCleared : Likeness::Kind::kMayBeRaised,
          std::string(id.is(Type::kText) ? id.as_text() : "")};
}

NoticeShapes::Likeness NoticeShapes::read_text(const Shape& shape, std::string_view payload) {
  if (!RE2::FullMatch(piece_of(payload), *shape.payload)) {
    return {};
  }
  std::string state;
  const bool cleared =
      RE2::FullMatch(piece_of(payload), *shape.payload, &state) && state == "cleared";
  return {cleared ? Likeness::Kind::kCleared : Likeness::Kind::kMayBeRaised};
}

}  // namespace weir::retained

#include "explain/why.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/suggest.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/value_text.h"
#include "control/client.h"
#include "explain/alarm_periods.h"
#include "explain/sentences.h"
#include "explain/verdict.h"
#include "plan/search.h"

namespace weir::explain {
namespace {

constexpr std::size_t kKeysListed = 5;

// Whether no limit has made one key's admission depend on the others'.
bool keys_stand_alone(const control::Answer& status, const Focus& focus) {
  return status && std::ranges::none_of(items_of((*status)["result"].member("pipelines")),
                                        [&](Value pipeline) {
                                          const Value drops = pipeline.member("drops");
                                          return focus.depends_on(text_in(pipeline, "name")) &&
                                                 (!drops.member("too_many_keys").is_null() ||
                                                  !drops.member("memory").is_null());
                                        });
}

Result<std::string> look_up(const std::string& state_folder, const std::string& request) {
  const control::Answer answer = ask_or_recall(state_folder, request);
  if (!answer) {
    return Error{answer.error().message};
  }
  return to_json((*answer)["result"]);
}

Result<control::Document> state_as_kept(const Question& question) {
  const Result<std::string> state =
      look_up(question.state_folder,
              control::request_line(
                  "state", {{"pipeline", Value::text(question.pipeline)},
                            {"key", question.key ? Value::text(*question.key) : Value::absent()},
                            {"limit", Value::integer(kKeysListed)}}));
  return state ? control::Document::parse(*state) : state.error();
}

// As `weir state` gives it. That of the copy, if it is exact, agrees with the trace to the input.
Result<control::Document> present_state(const Question& question, const Relived& past, bool running,
                                        bool journal_lags) {
  std::string text;
  JsonWriter json(text);
  const Duration later = running ? os::wall_now() - past.reach.until : 0;
  if (!journal_lags && past.exact_from &&
      past.machine->engine().describe_keys(question.pipeline, question.key, kKeysListed, json,
                                           later)) {
    return control::Document::parse(text);
  }
  return state_as_kept(question);
}

// When each alarm of the key began to hold, and when it last gave notice.
std::vector<Time> turning_points(const Question& question) {
  std::vector<Time> moments;
  const Result<control::Document> kept = state_as_kept(question);
  const std::span<const Value> states = items_of(kept ? (*kept)["keys"] : Value());
  for (const Value step : items_of(states.empty() ? Value() : states.front().member("steps"))) {
    for (const Value alarm : items_of(step.member("state").member("alerts"))) {
      for (const std::string_view name : {"since", "time"}) {
        if (const std::optional<TimeReading> reading = read_time(alarm.member(name))) {
          moments.push_back(reading->time);
        }
      }
    }
  }
  return moments;
}

Relived relive_for(const Question& question, const std::shared_ptr<const plan::Plan>& plan,
                   const control::Answer& status, Focus& focus, engine::Sink& sink) {
  const SpanFinder finder(question.state_folder);
  const bool wants_all = question.since > kFirstTime || question.with_chart;
  const JournalSpan last = finder.latest(wants_all ? std::optional(question.since) : std::nullopt);
  const std::vector<JournalSpan> spans =
      finder.with_moments(last.from > 0 ? turning_points(question) : std::vector<Time>(), last);
  const bool narrow = keys_stand_alone(
      status ? status
             : control::ask_snapshot(question.state_folder, control::request_line("status")),
      focus);
  return relive(question.state_folder, plan, spans, focus, narrow, sink);
}

Result<std::string> sole_key(const Question& question, std::span<const Value> states,
                             const TraceDigest& digest) {
  std::set<std::string> keys = states.empty() ? digest.keys : std::set<std::string>();
  for (const Value state : states) {
    keys.insert(key_text(state.member("key")));
  }
  if (keys.size() > 1) {
    return Error{printable(
        fmt::format("name one key of {}, such as {}", question.pipeline, fmt::join(keys, ", ")),
        1000)};
  }
  return keys.empty() ? question.key.value_or("") : *keys.begin();
}

std::string absence_text(const Question& question, const TraceDigest& digest) {
  if (digest.readings > 0) {
    return question.pipeline + " has forgotten this key, by its `ttl`, a command or a reload.";
  }
  std::string text = "No record with this key has been taken by " + question.pipeline + ".";
  const Result<std::string> listed = look_up(
      question.state_folder,
      control::request_line(
          "keys", {{"pipeline", Value::text(question.pipeline)}, {"limit", Value::integer(1000)}}));
  const auto keys = listed ? control::Document::parse(*listed) : listed.error();
  std::vector<std::string_view> labels;
  for (const Value key : items_of(keys ? (*keys)["keys"] : Value())) {
    labels.push_back(key.member("label").as_text());
  }
  if (const auto near = closest_word(question.key.value_or(""), labels)) {
    return fmt::format("{} Did you mean `{}`?", text, *near);
  }
  return labels.empty() ? text : fmt::format("{} Its keys look like `{}`.", text, labels.front());
}

std::vector<std::string> notes_on(const Question& question, const TraceDigest& digest, Value state,
                                  const Relived& past, bool disk_fails) {
  std::vector<std::string> notes = obstacles(digest);
  if (past.machine && past.machine->started()) {
    for (const input::QuarantineStatus& each : past.machine->quarantines()) {
      if (std::ranges::count(each.pipelines, question.pipeline) > 0) {
        notes.insert(
            notes.begin(),
            fmt::format("{} is quarantined, and judges nothing: at {} the {} {}.",
                        question.pipeline, instant_text(each.since), each.title, each.cause));
      }
    }
    for (const engine::PipelineStats& each : past.machine->engine().stats().pipelines) {
      if (each.paused && each.name == question.pipeline) {
        notes.insert(notes.begin(), fmt::format("{} is {}, and judges nothing.", each.name,
                                                each.pause ? each.pause->text()
                                                           : "paused with all that feeds it"));
      }
    }
  }
  if (disk_fails) {
    notes.emplace_back("The disk is failing, so the journal lacks the latest events.");
  }
  if (state.is_null()) {
    notes.insert(notes.begin(), absence_text(question, digest));
  }
  return notes;
}

// The first rows that agree with the key as far as it goes.
Result<control::Document> rows_of_key(const Question& question, const plan::Table& table,
                                      Value state, bool only_changed) {
  std::vector<Member> shared;
  std::ranges::copy_if(
      members_of(state.member("key")), std::back_inserter(shared),
      [&](const Member& field) { return std::ranges::count(table.key, field.name) > 0; });
  const Result<std::string> listed =
      look_up(question.state_folder,
              control::request_line("table", {{"table", Value::text(table.name)},
                                              {"key", Value::map(shared)},
                                              {"changed", Value::boolean(only_changed)},
                                              {"limit", Value::integer(kKeysListed)}}));
  return listed ? control::Document::parse(*listed) : listed.error();
}

void confirm_limits(const Question& question, const plan::Plan& plan,
                    const plan::Pipeline& pipeline, Value state, TraceChart& chart) {
  const Time clock = read_time(state.member("clock")).value_or(TimeReading()).time;
  for (const AlertLimit& each : limits_of(plan, pipeline)) {
    const std::optional<Limit::Cell>& cell = each.limit.cell;
    if (!cell) {
      chart.confirm_limit(each, {}, clock);
      continue;
    }
    const auto answer = rows_of_key(question, plan.tables[cell->table], state, false);
    const std::span<const Value> rows = items_of(answer ? (*answer)["rows"] : Value());
    chart.confirm_limit(
        each, rows.size() == 1 ? rows[0].member("cells").member(cell->column) : Value::absent(),
        clock);
  }
}

// Tells of the cells that an operator has set.
void note_overrides(const Question& question, const plan::Table& table, Value state,
                    std::vector<std::string>& notes) {
  if (state.is_null() || std::ranges::none_of(table.columns, &plan::Column::editable)) {
    return;
  }
  const auto answer = rows_of_key(question, table, state, true);
  for (const Value row : items_of(answer ? (*answer)["rows"] : Value())) {
    for (const auto& [column, change] : members_of(row.member("changed"))) {
      const std::string why = text_in(change, "why");
      notes.push_back(fmt::format(
          "`{}` of {} in the table {} is {} in place of {}: {} set it at {}{}.", column,
          text_in(row, "key"), table.name, value_text(row.member("cells").member(column)),
          value_text(change.member("original")), text_in(change, "by"),
          instant_text(read_time(change.member("at")).value_or(TimeReading()).time),
          why.empty() ? "" : " (" + why + ")"));
    }
  }
}

void write_sentences(const std::vector<std::string>& sentences, JsonWriter& json) {
  json.begin_list();
  for (const std::string& sentence : sentences) {
    json.text(sentence);
  }
  json.end_list();
}

Value alarm_named(Value state, const std::string& name) {
  for (const Value step : items_of(state.member("steps"))) {
    for (const Value alarm : items_of(step.member("state").member("alerts"))) {
      if (text_in(alarm, "alert") == name) {
        return alarm;
      }
    }
  }
  return {};
}

// The copy cannot say this: it may have run one key alone, and a message is a whole group's.
void write_told(const Question& question, const plan::Plan& plan, const plan::Alert& alert,
                const std::string& key, JsonWriter& json) {
  if (plan.policies.empty() || alert.internal) {
    write_sentences({}, json);
    return;
  }
  const Result<std::string> text = look_up(
      question.state_folder, control::request_line("notify", {{"alert", Value::text(alert.name)},
                                                              {"key", Value::text(key)}}));
  const auto answer = text ? control::Document::parse(*text) : text.error();
  if (answer) {
    json.value((*answer)["told"]);
  } else {
    write_sentences({"Who was told is not known: " + answer.error().message}, json);
  }
}

void write_verdicts(const Question& question, const plan::Plan& plan, const std::string& key,
                    Value state, const TraceDigest& digest, JsonWriter& json) {
  const plan::Pipeline& pipeline = **plan::pipeline_named(plan, question.pipeline);
  json.begin_list();
  for (const plan::Step& step : pipeline.steps) {
    for (const plan::Alert& alert : plan::alerts_of(step)) {
      const Value alarm = alarm_named(state, alert.name);
      json.begin_object();
      json.key("alert").text(alert.name);
      json.key("state").text(alarm.is_null() ? "quiet" : text_in(alarm, "state"));
      json.key("summary").text(alert.name + " " + alarm_text(alarm) + ".");
      write_sentences(reasons_for(alert, alarm, digest), json.key("reasons"));
      write_told(question, plan, alert, key, json.key("told"));
      json.end_object();
    }
  }
  json.end_list();
}

// Null if the pipeline has none.
void write_switch(const plan::Pipeline& pipeline, Value state, const TraceDigest& digest,
                  JsonWriter& json) {
  const auto step = std::ranges::find(pipeline.steps, "switch", &plan::Step::kind);
  if (step == pipeline.steps.end()) {
    json.value(Value());
    return;
  }
  const auto index = static_cast<std::size_t>(step - pipeline.steps.begin());
  const std::span<const Value> states = items_of(state.member("steps"));
  const Value own = index < states.size() ? states[index].member("state") : Value();
  json.begin_object();
  json.key("position").text(own.is_null() ? "none" : text_in(own, "position"));
  json.key("summary").text("The switch " + switch_text(own) + ".");
  write_sentences(reasons_for_switch(digest), json.key("reasons"));
  json.end_object();
}

void write_past(const TraceDigest& digest, JsonWriter& json) {
  json.key("steps").begin_list();
  for (const auto& [step, flow] : digest.flows) {
    json.begin_object();
    json.key("pipeline").text(step.first);
    json.key("step").text(fmt::format("{} {}", step.second + 1, flow.kind));
    control::write_count(json, "took", flow.took);
    control::write_count(json, "gave", flow.gave);
    json.end_object();
  }
  json.end_list();
  json.key("entries").begin_list();
  for (const auto& entry : digest.entries()) {
    json.begin_object();
    write_entry(*entry, json);
    json.end_object();
  }
  json.end_list();
}

// Hands the digest the trace, and keeps the periods of the key's alarms.
class WhySink final : public engine::Sink {
 public:
  WhySink(TraceDigest& digest, const Focus& focus, const plan::Pipeline& pipeline)
      : digest_(digest), focus_(focus), pipeline_(pipeline) {}

  void publish(const engine::Publication& publication) override { digest_.published(publication); }
  void warn(std::string_view /*message*/) override {}
  engine::Tracer* tracer() override { return &digest_; }
  void log(const engine::LogEvent& event) override {
    const Value fields = Value::map(event.fields);
    if (fields.member("pipeline") != Value::text(pipeline_.name)) {
      return;
    }
    std::vector<Value> key;
    std::ranges::transform(members_of(fields.member("key")), std::back_inserter(key),
                           &Member::value);
    if (key.size() == pipeline_.key.size() && focus_.covers(pipeline_, key)) {
      periods.take(event);
    }
  }

  AlarmPeriods periods;

 private:
  engine::Tracer& digest_;
  const Focus& focus_;
  const plan::Pipeline& pipeline_;
};

}  // namespace

Result<std::string> why(const Question& question) {
  const auto plan = running_plan(question.state_folder);
  if (!plan) {
    return plan.error();
  }
  Result<Focus> focus = Focus::on(**plan, question.pipeline, question.key);
  if (!focus) {
    return focus.error();
  }
  const control::Answer status =
      control::Client().ask(question.state_folder, control::request_line("status"));
  const plan::Pipeline& pipeline = **plan::pipeline_named(**plan, question.pipeline);
  const plan::Plan& holder = plan::holder_of(**plan, question.pipeline);
  TraceDigest digest(*focus, question.pipeline, question.since, question.latest);
  if (question.with_chart) {
    digest.chart.emplace(question.pipeline, row_fields_of(holder, pipeline));
  }
  WhySink sink(digest, *focus, pipeline);
  const Relived past = relive_for(question, *plan, status, *focus, sink);
  digest.close();

  const bool disk_fails =
      status && (*status)["result"].member("disk").member("ok") == Value::boolean(false);
  const Result<control::Document> present = present_state(
      question, past, static_cast<bool>(status), disk_fails || (*plan)->state.journal == 0);
  if (!present) {
    return present.error();
  }
  const std::span<const Value> states = items_of((*present)["keys"]);
  const Result<std::string> key = sole_key(question, states, digest);
  if (!key) {
    return key.error();
  }
  const Value state = states.empty() ? Value() : states.front();

  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("pipeline").text(question.pipeline);
  json.key("key").text(*key);
  json.key("running").boolean(static_cast<bool>(status));
  write_verdicts(question, **plan, *key, state, digest, json.key("alerts"));
  write_switch(pipeline, state, digest, json.key("switch"));
  std::vector<std::string> notes = notes_on(question, digest, state, past, disk_fails);
  for (const std::size_t table : tables_behind(**plan, *focus)) {
    note_overrides(question, (*plan)->tables[table], state, notes);
  }
  write_sentences(notes, json.key("notes"));
  write_past(digest, json);
  json.key("from").value(past.reach.from ? Value::time(*past.reach.from) : Value());
  json.key("until").value(past.reach.from ? Value::time(past.reach.until) : Value());
  write_sentences(horizon(past, question.since), json.key("horizon"));
  json.key("state").value(state);
  if (digest.chart) {
    confirm_limits(question, holder, pipeline, state, *digest.chart);
    digest.chart->write(json.key("series"));
    sink.periods.write(state, json.key("periods"));
  }
  json.end_object();
  return text;
}

}  // namespace weir::explain

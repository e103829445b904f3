#include "steps/occurrence.h"

#include <fmt/core.h>

#include "base/hash.h"

namespace weir::steps {
namespace {

void write_standing(ByteWriter& out, Standing standing) {
  out.flag(standing.raised);
  out.flag(standing.no_data);
  out.choice(standing.severity);
}

Standing read_standing(ByteReader& in) {
  return {in.flag(), in.flag(), in.choice(plan::Severity::kCritical)};
}

void write_action(ByteWriter& out, const std::optional<OperatorAction>& action) {
  out.flag(action.has_value());
  if (action) {
    action->save(out);
  }
}

std::optional<OperatorAction> read_action(ByteReader& in) {
  return in.flag() ? std::optional(OperatorAction::read(in)) : std::nullopt;
}

}  // namespace

std::string Occurrence::id_text() const { return fmt::format("{:016x}", id); }

void Occurrence::begin(std::uint64_t identity, Time began, Time time) {
  id = Fingerprint(identity).with(time).with(static_cast<std::int64_t>(++number)).bits();
  since = began;
  announced.reset();
  acknowledged.reset();
  ending = Ending::kNone;
}

void Occurrence::change_to(Standing next) {
  // Whoever acknowledged it has not seen this.
  if (next.raised && (next.severity > standing.severity || next.no_data != standing.no_data)) {
    acknowledged.reset();
  }
  standing = next;
}

void Occurrence::shift(Duration step) {
  since += step;
  remind_from += step;
  announced_at = shifted(announced_at, step);
  schedule_edge = shifted(schedule_edge, step);
}

void Occurrence::save(ByteWriter& out) const {
  out.u64(number);
  out.u64(id);
  for (const Time time : {since, announced_at, remind_from, shelved_until}) {
    out.i64(time);
  }
  write_standing(out, standing);
  out.flag(announced.has_value());
  if (announced) {
    write_standing(out, *announced);
  }
  out.choice(ending);
  out.u32(reminders);
  out.flag(inhibited);
  write_action(out, acknowledged);
  write_action(out, shelved);
}

void Occurrence::restore(ByteReader& in) {
  number = in.u64();
  id = in.u64();
  for (Time* time : {&since, &announced_at, &remind_from, &shelved_until}) {
    *time = in.time();
  }
  standing = read_standing(in);
  if (in.flag()) {
    announced = read_standing(in);
  }
  ending = in.choice(Ending::kForgotten);
  reminders = in.u32();
  inhibited = in.flag();
  acknowledged = read_action(in);
  shelved = read_action(in);
  if (since == kNever || remind_from == kNever || (announced && announced_at == kNever)) {
    in.fail();
  }
}

void Occurrence::save_timed_holds(ByteWriter& out) const {
  out.flag(in_schedule);
  out.i64(schedule_edge);
  planned.save(out);
}

void Occurrence::restore_timed_holds(ByteReader& in) {
  in_schedule = in.flag();
  schedule_edge = in.time();
  planned.restore(in);
  if (!standing.raised && schedule_edge != kNever) {
    in.fail();
  }
}

void Occurrence::describe(JsonWriter& json, Stamp now) const {
  if (standing.raised || announced) {
    const Standing shown = standing.raised ? standing : *announced;
    json.key("severity").text(plan::kSeverityNames[static_cast<std::size_t>(shown.severity)]);
    json.key("alert_id").text(id_text());
    json.key("since").time(since);
    json.key("announced").boolean(announced == shown);
  }
  if (announced) {
    json.key("time").time(announced_at);
  }
  if (standing.no_data) {
    json.key("reason").text("no_data");
  }
  if (inhibited) {
    json.key("inhibited").boolean(true);
  }
  if (acknowledged) {
    json.key("acknowledged").begin_object();
    acknowledged->describe(json);
    json.end_object();
  }
  if (shelved) {
    json.key("shelved").begin_object();
    shelved->describe(json);
    json.key("until").time(now.wall + (shelved_until - now.steady));
    json.end_object();
  }
  if (!planned.empty()) {
    planned.describe(json.key("planned_shelves"));
  }
}

}  // namespace weir::steps

#include "steps/alarm_refresh.h"

#include <algorithm>

#include "expr/condition_listener.h"
#include "steps/excerpt.h"

namespace weir::steps {
namespace {

std::optional<Record> rework(const AlarmConditions& conditions, const KeptRecord& kept, Time time,
                             const Context& context) {
  const std::optional<Record> record =
      kept.empty() ? std::nullopt : conditions.rule().rework.again(kept, time, context);
  return record && fills_all(*record, conditions.rule().alert.answers) ? record : std::nullopt;
}

// Leaves nothing in a trace.
Judgement judge_unseen(AlarmConditions& conditions, const Record& record, Time time, Arena& arena) {
  const expr::ConditionScope nobody(nullptr);
  return conditions.judge_again(record, time, arena);
}

// Those of the level's conditions that read the set at `place`, and come out differently.
Conditions turns_of(const AlarmConditions& conditions, std::size_t place, std::size_t level,
                    Verdict verdict) {
  const plan::AlertLevel& own = conditions.rule().alert.levels[level];
  const Verdict was = conditions.triggers()[level].standing_verdict();
  return {own.when_readings == place && verdict.when != was.when,
          own.clear_readings == place && verdict.clear != was.clear};
}

void reconsider(AlarmConditions& conditions, std::size_t place, std::span<const Verdict> verdicts,
                const RecordHeader& header, Time time) {
  for (std::size_t i = 0; i < conditions.triggers().size(); ++i) {
    // As when it came, a partial result can only raise.
    if (!header.has(kPartial) || verdicts[i].meets()) {
      conditions.triggers()[i].reconsider(verdicts[i], turns_of(conditions, place, i, verdicts[i]),
                                          time, header.time(), conditions.waits(i));
    }
  }
}

void keep_reworked(AlarmConditions& conditions, const Record& record, std::size_t place, bool shown,
                   Arena& arena) {
  const std::size_t count = conditions.rule().alert.readings.size();
  KeptRecord copy;
  copy.assign(record);
  const bool replaces_data = shown && !conditions.records().is_apart(place);
  conditions.records().keep(copy.view(arena),
                            replaces_data ? conditions.records().together(count) : only(place),
                            count, shown);
}

bool refresh_readings(AlarmConditions& conditions, std::size_t place, const Occasion& occasion,
                      Context& context) {
  Arena& arena = context.arena();
  const KeptRecord& kept = conditions.records().with_readings(place);
  const std::optional<Record> record = rework(conditions, kept, occasion.time, context);
  if (!record) {
    return false;
  }
  const Judgement judgement = judge_unseen(conditions, *record, occasion.time, arena);
  const Record excerpt =
      excerpt_of(*record, conditions.rule().input, conditions.rule().step.needed, arena);
  const bool differs = !std::ranges::equal(excerpt.slots, kept.view(arena).slots);
  bool turns = false;
  for (std::size_t i = 0; i < conditions.triggers().size(); ++i) {
    turns = turns || turns_of(conditions, place, i, judgement.verdicts[i]).any();
  }
  if (!differs && !(turns && occasion.certain)) {
    return false;
  }
  const bool shown =
      judgement.known() && (turns || place == 0 || !conditions.records().is_apart(place));
  if (shown) {
    conditions.take_settings(judgement);
  }
  if (turns) {
    context.note_refresh(conditions.rule().alert.name, occasion.text, *record);
    // Once more, so that a trace shows the conditions with their values.
    conditions.judge_again(*record, occasion.time, arena);
    reconsider(conditions, place, judgement.verdicts, record->header, occasion.time);
  }
  keep_reworked(conditions, excerpt, place, shown, arena);
  for (std::size_t i = 0;
       shown && i < conditions.triggers().size() && !record->header.has(kPartial); ++i) {
    conditions.triggers()[i].remember(judgement.verdicts[i]);
  }
  if (judgement.known()) {
    conditions.regain_sight();
  }
  return true;
}

}  // namespace

bool refresh_settings(AlarmConditions& conditions, const Occasion& occasion, Context& context) {
  if (conditions.rule().alert.computed.empty()) {
    return false;
  }
  const LastRecords& records = conditions.records();
  const KeptRecord& kept = records.data().empty() ? records.with_readings(0) : records.data();
  const bool had_values = !conditions.settings().lacks_values(conditions.rule().alert);
  std::optional<Record> record = kept.empty() ? conditions.rule().rework.of_key(context)
                                              : rework(conditions, kept, occasion.time, context);
  if (!record && had_values) {
    return false;
  }
  record = record ? record : kept.view(context.arena());
  const bool changed =
      conditions.take_settings(judge_unseen(conditions, *record, occasion.time, context.arena()));
  if (changed && had_values) {
    context.note_refresh(conditions.rule().alert.name, occasion.text, *record);
  }
  return changed;
}

bool refresh_conditions(AlarmConditions& conditions, const Occasion& occasion, Context& context) {
  const std::size_t places = conditions.silent() ? 0 : conditions.rule().alert.readings.size();
  bool changed = false;
  for (std::size_t place = 0; place < places; ++place) {
    changed = refresh_readings(conditions, place, occasion, context) || changed;
  }
  return changed;
}

}  // namespace weir::steps

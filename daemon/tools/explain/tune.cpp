#include "explain/tune.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/json_writer.h"
#include "base/plural.h"
#include "base/time_text.h"
#include "control/protocol.h"
#include "engine/key.h"
#include "explain/tune_candidates.h"

namespace weir::explain {
namespace {

constexpr Duration kUsualLong = 15 * kMinute;
constexpr std::size_t kMostCrossings = 4'000'000;
constexpr std::size_t kMostExcursionsListed = 100;

// Pairs each variant's raises with their clears.
class AlarmPairing final : public engine::Sink {
 public:
  using Take =
      std::function<void(const std::string& key, const VariantNotice& clear, Period alarm)>;

  AlarmPairing(const TunedAlert& tuned, const Focus& focus, Take take)
      : tuned_(tuned), focus_(focus), take_(std::move(take)) {}

  void publish(const engine::Publication& publication) override {
    const std::optional<VariantNotice> notice = VariantNotice::read(publication);
    if (!notice || !focus_.covers(*tuned_.pipeline, publication.key)) {
      return;
    }
    std::pair alarm(engine::key_label(publication.key), notice->variant);
    const Time time = publication.record.time();
    if (notice->is_raise) {
      raised_.try_emplace(std::move(alarm), time);
    } else if (const auto raise = raised_.extract(alarm)) {
      take_(alarm.first, *notice, {raise.mapped(), std::max(time, raise.mapped())});
    }
  }

  void warn(std::string_view /*message*/) override {}

  // What is still raised lasts to the end.
  void end(Time time) {
    for (const auto& [alarm, raise] : raised_) {
      take_(alarm.first, {alarm.second}, {raise, std::max(time, raise)});
    }
  }

 private:
  const TunedAlert& tuned_;
  const Focus& focus_;
  Take take_;
  std::map<std::pair<std::string, std::size_t>, Time> raised_;  // By key and variant.
};

class Tuning {
 public:
  Tuning(const TunedAlert& tuned, Focus focus, Duration long_from, const Recording& recording)
      : tuned_(tuned), focus_(std::move(focus)), long_from_(long_from), recording_(recording) {}

  Status find_crossings() {
    std::map<std::string, std::vector<Period>> crossings;
    const AlertVariant bare{.raise_after = 0, .clear_for = 0, .is_bare = true};
    const auto take = [&](const std::string& key, const VariantNotice& clear, Period crossing) {
      if (++crossings_ <= kMostCrossings) {
        crossings[key].push_back(crossing);
        margins_.push_back(clear.margin.value_or(0));
      }
    };
    if (Status played = play({&bare, 1}, take); !played) {
      return played;
    }
    // The samples of `$health` are no messages.
    if (played_.messages == 0 && crossings_ == 0) {
      return Error{fmt::format("no message feeds the alert `{}`", tuned_.alert->name)};
    }
    if (crossings_ > kMostCrossings) {
      return Error{fmt::format("`when` became true over {} times; take a shorter time, or one key",
                               kMostCrossings)};
    }
    for (auto& [key, periods] : crossings) {
      std::ranges::stable_sort(periods, {}, &Period::from);
      excursions_ += keys_.try_emplace(key, std::move(periods), long_from_, excursions_)
                         .first->second.excursions()
                         .size();
    }
    return {};
  }

  Status try_candidates() {
    candidates_ = list_candidates(tuned_, long_from_, std::move(margins_));
    std::vector<AlertVariant> variants;
    for (Candidate& candidate : candidates_) {
      variants.push_back(candidate.variant);
      candidate.score.delays.resize(excursions_);
    }
    const auto take = [&](const std::string& key, const VariantNotice& clear, Period alarm) {
      const KeyConduct& conduct =
          keys_.try_emplace(key, std::vector<Period>(), long_from_, 0).first->second;
      conduct.judge(alarm, played_.until, candidates_[clear.variant].score);
    };
    return crossings_ > 0 ? play(variants, take) : Status();
  }

  void write(JsonWriter& json) const {
    const Candidate* chosen = choose_candidate(tuned_, candidates_);
    const std::string_view severity =
        plan::kSeverityNames.at(static_cast<std::size_t>(tuned_.level().severity));
    json.begin_object();
    json.key("alert").text(tuned_.alert->name);
    json.key("pipeline").text(tuned_.pipeline->name);
    json.key("level").value(tuned_.alert->has_named_levels ? Value::text(severity) : Value());
    json.key("when").text(tuned_.level().when.text());
    json.key("from").time(played_.from);
    json.key("until").time(played_.until);
    control::write_count(json, "messages", played_.messages);
    control::write_count(json, "crossings", crossings_);
    json.key("long_seconds").real(to_seconds(long_from_));
    control::write_count(json, "excursion_count", excursions_);
    write_excursions(json.key("excursions"));
    write_candidate(candidates_.front(), chosen, json.key("current"));
    json.key("candidates").begin_list();
    for (const Candidate& candidate : candidates_) {
      write_candidate(candidate, chosen, json);
    }
    json.end_list();
    write_suggestion(chosen, json.key("suggestion"));
    json.key("verdict").text(verdict(chosen));
    json.end_object();
  }

 private:
  using Kind = plan::AlertSetting::Kind;

  Status play(std::span<const AlertVariant> variants, const AlarmPairing::Take& take) {
    const auto plan = plan_of_variants(tuned_, variants);
    if (!plan) {
      return plan.error();
    }
    AlarmPairing pairing(tuned_, focus_, take);
    const Result<Played> played = recording_(*plan, focus_, pairing);
    if (!played) {
      return played.error();
    }
    played_ = *played;
    pairing.end(played_.until);
    return {};
  }

  static Value seconds_or_null(std::optional<Duration> duration) {
    return duration ? Value::real(to_seconds(*duration)) : Value();
  }

  void write_excursions(JsonWriter& json) const {
    std::size_t listed = 0;
    json.begin_list();
    for (const auto& [key, conduct] : keys_) {
      for (const Period& excursion : conduct.excursions()) {
        if (listed++ < kMostExcursionsListed) {
          json.begin_object();
          json.key("key").text(key);
          json.key("from").time(excursion.from);
          json.key("until").time(excursion.until);
          json.end_object();
        }
      }
    }
    json.end_list();
  }

  void write_wait(Kind kind, std::optional<Duration> tried, Duration written,
                  JsonWriter& json) const {
    const std::string name(plan::kAlertSettingKeys.at(static_cast<std::size_t>(kind)));
    const plan::AlertSetting* computed =
        tried ? nullptr : tuned_.alert->find_computed(kind, tuned_.level_index);
    const Duration wait = tried.value_or(written);
    json.key(name).text(computed != nullptr ? computed->value.text() : format_duration(wait));
    json.key(name + "_seconds").value(computed != nullptr ? Value() : seconds_or_null(wait));
  }

  void write_candidate(const Candidate& candidate, const Candidate* chosen,
                       JsonWriter& json) const {
    const auto& [variant, score] = candidate;
    const plan::AlertLevel& level = tuned_.level();
    const std::string clear = variant.clear.value_or(level.clear ? level.clear->text() : "");
    json.begin_object();
    write_wait(Kind::kFor, variant.raise_after, level.raise_after, json);
    write_wait(Kind::kClearFor, variant.clear_for, level.clear_for, json);
    json.key("clear").value(clear.empty() ? Value() : Value::text(clear));
    control::write_count(json, "alarms", score.alarms);
    control::write_count(json, "chatter", score.chatter);
    control::write_count(json, "stale", score.stale);
    control::write_count(json, "missed", score.missed());
    json.key("missed_excursions").begin_list();
    for (std::size_t i = 0; i < std::min(excursions_, kMostExcursionsListed); ++i) {
      if (!score.delays[i]) {
        json.integer(static_cast<std::int64_t>(i));
      }
    }
    json.end_list();
    json.key("delay_seconds").value(seconds_or_null(score.worst_delay()));
    json.key("added_delay_seconds")
        .value(seconds_or_null(score.worst_delay_added_to(candidates_.front().score)));
    json.key("current").boolean(&candidate == &candidates_.front());
    json.key("best").boolean(is_best_of_its_wait(candidate, candidates_));
    json.key("suggested").boolean(&candidate == chosen);
    json.end_object();
  }

  static void write_suggestion(const Candidate* chosen, JsonWriter& json) {
    if (chosen == nullptr) {
      json.value({});
      return;
    }
    json.begin_object();
    if (chosen->variant.raise_after) {
      json.key("for").text(format_duration(*chosen->variant.raise_after));
    }
    if (chosen->variant.clear) {
      json.key("clear").text(*chosen->variant.clear);
    }
    if (chosen->variant.clear_for) {
      json.key("clear_for").text(format_duration(*chosen->variant.clear_for));
    }
    json.end_object();
  }

  std::string verdict(const Candidate* chosen) const {
    const AlarmScore& present = candidates_.front().score;
    if (crossings_ == 0) {
      return "No suggestion: `when` was never true, or the alert was held back whenever it was.";
    }
    if (present.chatter == 0) {
      return "No suggestion: the alert does not chatter.";
    }
    if (chosen == nullptr) {
      return "No suggestion: each setting that was tried leaves chatter, misses a long excursion "
             "or keeps an alarm raised long after its cause. The limit may be too near the usual "
             "readings.";
    }
    return fmt::format("These settings give {} in place of {}, with no chatter. {}",
                       counted(chosen->score.alarms, "alarm"), present.alarms,
                       excursions_ > 0 ? "They miss no long excursion."
                                       : "There was no long excursion to try them on.");
  }

  const TunedAlert& tuned_;
  Focus focus_;
  Duration long_from_;
  const Recording& recording_;
  Played played_;
  std::size_t crossings_ = 0;
  std::size_t excursions_ = 0;
  std::vector<double> margins_;
  std::map<std::string, KeyConduct> keys_;
  std::vector<Candidate> candidates_;
};

}  // namespace

Result<std::string> tune(const TunedAlert& tuned, const TuneRequest& request,
                         const Recording& recording) {
  Result<Focus> focus = Focus::on(*tuned.plan, tuned.pipeline->name, request.key);
  if (!focus) {
    return focus.error();
  }
  const Duration long_from =
      request.long_from.value_or(std::max(kUsualLong, 2 * tuned.level().raise_after));
  Tuning tuning(tuned, std::move(*focus), long_from, recording);
  if (const Status found = tuning.find_crossings(); !found) {
    return found.error();
  }
  if (const Status tried = tuning.try_candidates(); !tried) {
    return tried.error();
  }
  std::string text;
  JsonWriter json(text);
  tuning.write(json);
  return text;
}

}  // namespace weir::explain

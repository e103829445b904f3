// Operators' commands: acknowledge, shelve and forget. Setting cells is in table_change.cpp.
#include "base/text.h"
#include "base/time_text.h"
#include "engine/graph.h"
#include "engine/pause_command.h"
#include "engine/table_change.h"

namespace weir::engine {
namespace {

class CommandRun {
 public:
  CommandRun(Graph& graph, const Command& command)
      : graph_(graph),
        command_(command),
        named_(graph.board.find(command.target)),
        action_{printable(command.who), printable(command.why), graph.world.stamp().wall} {}

  Result<std::size_t> change_alarms() {
    bool target_exists = command_.target.empty();
    if (target_exists && command_.alert_id.empty()) {
      return Error{"name an alert, a pipeline or an alert_id"};
    }
    if (named_ != nullptr && named_->alert().internal) {
      return Error{"the alert '" + printable(command_.target) +
                   "' is internal, and gives no notice"};
    }
    if (const Status fits = check_plan(); !fits) {
      return fits.error();
    }
    std::size_t matched = 0;
    std::size_t changed = 0;
    for (AlertHandle& handle : graph_.board.handles()) {
      if (!is_target(handle) || handle.alert().internal) {
        continue;
      }
      target_exists = true;
      for (Key& key : handle.pipeline().keys()) {
        if (selects(handle.pipeline(), key) && has_id(handle.alarm(key).occurrence())) {
          ++matched;
          changed += apply(handle, key) ? 1 : 0;
        }
      }
    }
    if (!target_exists) {
      return Error{"there is no alert, or pipeline with one, named '" + printable(command_.target) +
                   "'"};
    }
    return changed > 0 ? Result<std::size_t>(changed) : nothing_done(matched);
  }

  Result<std::size_t> forget_keys() {
    if (!command_.alert_id.empty()) {
      return forget_occurrence();
    }
    Pipeline* pipeline =
        named_ != nullptr ? &named_->pipeline() : graph_.find_pipeline(command_.target);
    if (pipeline == nullptr) {
      return Error{"there is no pipeline named '" + printable(command_.target) + "'"};
    }
    if (!command_.key && !pipeline->plan().key.empty()) {
      return Error{"name the key to forget"};
    }
    std::size_t forgotten = 0;
    for (auto next = pipeline->keys().begin(); next != pipeline->keys().end();) {
      if (Key& key = *next++; selects(*pipeline, key)) {
        forget(*pipeline, key);
        ++forgotten;
      }
    }
    return forgotten > 0 ? Result<std::size_t>(forgotten) : nothing_done(0);
  }

 private:
  Result<std::size_t> forget_occurrence() {
    for (AlertHandle& handle : graph_.board.handles()) {
      for (Key& key : handle.pipeline().keys()) {
        if (is_target(handle) && selects(handle.pipeline(), key) &&
            has_id(handle.alarm(key).occurrence())) {
          forget(handle.pipeline(), key);
          return std::size_t{1};
        }
      }
    }
    return nothing_done(0);
  }

  bool is_target(const AlertHandle& handle) const {
    if (named_ != nullptr) {
      return &handle == named_;
    }
    return command_.target.empty() || handle.pipeline().plan().name == command_.target;
  }

  bool selects(const Pipeline& pipeline, const Key& key) const {
    return !command_.key || key_matches(pipeline.plan().key, key.values.values(), *command_.key);
  }

  bool has_id(const steps::Occurrence* occurrence) const {
    return command_.alert_id.empty() ||
           (occurrence != nullptr && occurrence->id_text() == command_.alert_id &&
            (occurrence->standing.raised || occurrence->awaits_acknowledgement()));
  }

  bool apply(AlertHandle& handle, Key& key) {
    const steps::Occurrence* occurrence = handle.alarm(key).occurrence();
    if (command_.verb == Command::Verb::kAcknowledge) {
      if (occurrence == nullptr || !occurrence->awaits_acknowledgement()) {
        return false;
      }
      log(handle, key, "acknowledged");
      handle.change(key, [&](steps::Alarm& alarm, Run& /*run*/) { alarm.acknowledge(action_); });
      return true;
    }
    if (command_.length == 0) {
      return unshelve(handle, key);
    }
    return command_.at ? plan_shelve(handle, key) : shelve(handle, key);
  }

  bool shelve(AlertHandle& handle, Key& key) {
    log(handle, key, "shelved");
    handle.change(
        key, [&](steps::Alarm& alarm, Run& run) { alarm.shelve(action_, command_.length, run); });
    return true;
  }

  // One whose time has come begins as the key is settled.
  bool plan_shelve(AlertHandle& handle, Key& key) {
    const Time from = *command_.at;
    log(handle, key, "shelve_planned");
    handle.change(key, [&](steps::Alarm& alarm, Run& run) {
      alarm.plan_shelve({action_, from, from + command_.length}, run);
    });
    return true;
  }

  bool unshelve(AlertHandle& handle, Key& key) {
    const steps::Occurrence* occurrence = handle.alarm(key).occurrence();
    if (occurrence == nullptr) {
      return false;
    }
    const bool cancels =
        command_.at ? occurrence->planned.has(*command_.at) : !occurrence->planned.empty();
    if (cancels) {
      log(handle, key, "shelve_cancelled");
      handle.change(key, [&](steps::Alarm& alarm, Run& run) {
        alarm.cancel_planned_shelves(command_.at, run);
      });
    }
    const bool ends = !command_.at && occurrence->shelved;
    if (ends) {
      log(handle, key, "unshelved");
      handle.change(key, [&](steps::Alarm& alarm, Run& run) { alarm.shelve(action_, 0, run); });
    }
    return cancels || ends;
  }

  // A plan is made for all the alarms that it names, or for none.
  Status check_plan() const {
    if (!command_.at || command_.length == 0) {
      return {};
    }
    if (*command_.at + command_.length <= action_.at) {
      return Error{"that time is over: it ended at " + format_time(*command_.at + command_.length)};
    }
    for (AlertHandle& handle : graph_.board.handles()) {
      for (Key& key : handle.pipeline().keys()) {
        const steps::Occurrence* occurrence = handle.alarm(key).occurrence();
        if (occurrence != nullptr && !occurrence->planned.has_room_for(*command_.at) &&
            is_target(handle) && selects(handle.pipeline(), key) && has_id(occurrence)) {
          return Error{"an alarm can have at most " + std::to_string(steps::ShelvePlans::kMost) +
                       " planned shelves; put more in a schedule"};
        }
      }
    }
    return {};
  }

  void forget(Pipeline& pipeline, Key& key) {
    for (AlertHandle& handle : graph_.board.handles()) {
      if (&handle.pipeline() == &pipeline) {
        log(handle, key, "forgotten");
        handle.change(key, [](steps::Alarm& alarm, Run& run) {
          alarm.end(steps::Ending::kForgotten, run);
          run.release_notices();
        });
        handle.resend(key, Resend::kErase);
      }
    }
    pipeline.forget(key);
  }

  void log(AlertHandle& handle, const Key& key, std::string_view event) const {
    if (handle.alert().internal) {
      return;
    }
    // The state keeps only the start of a long reason, but the log is the record of it.
    const std::string why = printable(command_.why, command_.why.size());
    std::vector<Member> details = {{"by", Value::text(action_.who)}, {"why", Value::text(why)}};
    const steps::Occurrence* occurrence = handle.alarm(key).occurrence();
    const std::string id =
        occurrence != nullptr && occurrence->announced ? occurrence->id_text() : "";
    if (!id.empty()) {
      details.push_back({"alert_id", Value::text(id)});
    }
    if (command_.at) {
      details.push_back({"from", Value::time(*command_.at)});
    }
    if (command_.length > 0) {
      details.push_back({"until", Value::time(command_.at.value_or(action_.at) + command_.length)});
    }
    handle.log(key.values.values(), event, details);
  }

  Error nothing_done(std::size_t matched) const {
    if (matched > 0) {
      return {command_.verb == Command::Verb::kAcknowledge ? "nothing there awaits acknowledgement"
                                                           : "nothing there is shelved"};
    }
    if (!command_.alert_id.empty()) {
      return {"the alert_id '" + printable(command_.alert_id) + "' is stale or unknown"};
    }
    return {"'" + printable(command_.target) + "' has no key" +
            (command_.key ? " '" + printable(*command_.key) + "'" : "s yet")};
  }

  Graph& graph_;
  const Command& command_;
  const AlertHandle* named_;  // An alert's name wins over a pipeline's.
  steps::OperatorAction action_;
};

}  // namespace

Result<std::size_t> Engine::command(Stamp now, const Command& command) {
  graph_->move_to(now);
  if (command.verb == Command::Verb::kSet) {
    return change_cells(*graph_, command);
  }
  if (command.verb == Command::Verb::kPause || command.verb == Command::Verb::kResume) {
    Result<std::size_t> changed = pause_or_resume(*graph_, command);
    graph_->settle();
    return changed;
  }
  CommandRun run(*graph_, command);
  Result<std::size_t> outcome =
      command.verb == Command::Verb::kForget ? run.forget_keys() : run.change_alarms();
  graph_->notifications.look_at_all();
  graph_->settle();
  return outcome;
}

}  // namespace weir::engine

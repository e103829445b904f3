#include "console/simulate.h"

#include <fmt/core.h>

#include <algorithm>

#include "console/stepper.h"
#include "control/client.h"
#include "control/protocol.h"
#include "explain/episodes.h"
#include "explain/past.h"
#include "os/clocks.h"
#include "replay/summary.h"

namespace weir::console {
namespace {

constexpr std::size_t kMostAlertsListed = 2000;

class StepperFeed final : public input::Observer {
 public:
  explicit StepperFeed(Stepper& stepper) : stepper_(stepper) {}

  void tapped(std::string_view /*name*/, std::string_view /*json*/) override {}
  void received(Stamp now, const input::MessageInput& message) override {
    stepper_.received(
        {now.wall, std::string(message.topic), std::string(message.payload), message.retained});
  }

 private:
  Stepper& stepper_;
};

// The draft runs twice over: narrated for its first steps, and silently for all its alerts.
class Simulator {
 public:
  Simulator(const Trial& trial, JsonWriter& json)
      : trial_(trial), json_(json), stepper_(*trial.plan) {}

  Status on_capture(std::string_view capture) {
    const Result<std::vector<Arrived>> messages = read_capture(capture, trial_.topic_part);
    if (!messages) {
      return messages.error();
    }
    const explain::Reach reach{.from = messages->front().time,
                               .until = std::min(messages->back().time + trial_.run_on, kLastTime),
                               .messages = messages->size()};
    json_.key("last_message").time(messages->back().time);
    run_capture(trial_.plan, *messages, *reach.from, reach.until, stepper_,
                [&](const Arrived& message) { stepper_.received(message); });
    write(reach, run_capture(trial_.plan, *messages, *reach.from, reach.until, alerts_sink_));
    return {};
  }

  Status on_journal(const std::string& state_folder) {
    const plan::Plan& running = *trial_.running;
    explain::EpisodeLog present_alerts;
    engine::TracingSink present_sink(present_alerts);
    explain::StandIn present(running, running, present_sink);
    explain::StandIn silent(*trial_.plan, running, alerts_sink_);
    explain::StandIn narrated(*trial_.plan, running, stepper_);
    narrated.machine().observe(std::make_shared<StepperFeed>(stepper_));
    const auto wanted = [&](const input::MessageInput& message) {
      return message.topic.find(trial_.topic_part) != std::string_view::npos;
    };
    explain::Stretch stretch{.since = trial_.since, .wanted = wanted};
    if (control::Client().ask(state_folder, control::request_line("plan"))) {
      stretch.until = os::wall_now();
    }
    const Result<explain::Reach> reach =
        explain::rerun(state_folder, stretch, {&present, &silent, &narrated});
    if (!reach) {
      return reach.error();
    }
    if (reach->messages == 0) {
      return Error{
          trial_.topic_part.empty()
              ? "the journal has no message from that time; try a longer one, or a capture"
              : fmt::format("no message from that time has `{}` in its topic", trial_.topic_part)};
    }
    write(*reach, silent.machine().engine().stats());
    explain::write_comparison(present_alerts, alerts_, kMostAlertsListed, json_.key("comparison"));
    return {};
  }

 private:
  void write(const explain::Reach& reach, const engine::Stats& stats) {
    const std::span<const explain::Episode> episodes = alerts_.episodes();
    json_.key("from").time(reach.from.value_or(reach.until));
    json_.key("until").time(reach.until);
    control::write_count(json_, "messages", reach.messages);
    control::write_count(json_, "published", stats.published);
    control::write_count(json_, "raised", episodes.size() + alerts_.left_out());
    json_.key("summary").begin_list();
    for (const std::string& line : replay::describe(stats)) {
      json_.text(line);
    }
    json_.end_list();
    json_.key("silent_sources").begin_list();
    for (const engine::SourceStats& source : stats.sources) {
      if (source.messages == 0 && source.name != plan::kHealthSource) {
        json_.text(source.name);
      }
    }
    json_.end_list();
    json_.key("alerts").begin_list();
    for (const auto& episode : episodes.first(std::min(episodes.size(), kMostAlertsListed))) {
      explain::write_episode(episode, json_);
    }
    json_.end_list();
    stepper_.write(json_);
  }

  const Trial& trial_;
  JsonWriter& json_;
  Stepper stepper_;
  explain::EpisodeLog alerts_;
  engine::TracingSink alerts_sink_{alerts_};
};

}  // namespace

Result<std::string> simulate(const Trial& trial, const std::string& state_folder) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  Simulator simulator(trial, json);
  const Status done =
      trial.capture ? simulator.on_capture(*trial.capture) : simulator.on_journal(state_folder);
  if (!done) {
    return done.error();
  }
  json.end_object();
  return text;
}

}  // namespace weir::console

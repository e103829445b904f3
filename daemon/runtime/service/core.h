// The whole daemon except its threads, clocks and sockets, which a Host lends it, so that the
// simulator can run the same code on one thread.
//
//   broker -> BrokerLink -> DurableMachine -> outbox -> Publisher -> sinks
//
// The three workers may step at the same time, each on one thread. Timers are on the host's
// monotonic clock, because steady time is set when a node joins a failover pair.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "delivery/publisher.h"
#include "durability/alarm_log_writer.h"
#include "durability/durable_machine.h"
#include "failover/pair.h"
#include "ingress/inputs.h"
#include "input/plugin_watch.h"
#include "input/table_watch.h"
#include "retained/audit.h"
#include "retained/read_back.h"
#include "service/contact_watch.h"
#include "service/problem_watch.h"
#include "service/status.h"

namespace weir::service {

class Core {
 public:
  static constexpr Duration kHealthEvery = 10 * kSecond;
  static constexpr Duration kSubscribeWithin = 10 * kSecond;

  // Takes the state folder and recovers, then applies `plan` as a reload if it is another. Fails
  // only if the folder is unusable, in use, or from a newer release.
  static Result<std::unique_ptr<Core>> open(std::shared_ptr<const plan::Plan> plan,
                                            const std::string& state_folder,
                                            store::FileSystem& files, host::Host& host);

  // Does that worker's work, and returns how long it may sleep unless the host is asked to wake
  // it; kNever for as long as it likes. Each worker steps once at the start.
  Duration step(host::Worker worker);

  // For any one thread, while the engine's rests. Applies the readings that wait, if they are all
  // that the engine has to do and should be quick. Returns how long the engine may sleep for their
  // sake: 0 if they are left to it.
  Duration apply_readings();

  // Once no worker steps any more: disconnects, and saves a snapshot. Input that cannot be applied
  // within a second stays in the journal for the next start.
  Status stop();
  // From any thread, when a stop takes too long. If the journal holds everything, this takes no
  // more input and calls `end_process`; else it does nothing.
  void abandon(const std::function<void()>& end_process) { state_->abandon(end_process); }

  // The rest is for the engine's thread, between two steps.

  // Journals the input. Returns whether it has been applied too, which takes at most a second; else
  // it waits its turn behind the backlog. The same goes for `reload` and `command`.
  bool apply(const input::Input& input);
  // Fails if the plan differs in what only a restart can change.
  Status may_reload(const plan::Plan& plan) const;
  // Says how the configuration was found when it was last read.
  void set_file_is_refused(bool refused) { file_is_refused_ = refused; }
  // Swaps pipelines, brokers, subscriptions and settings between two inputs.
  void reload(const std::shared_ptr<const plan::Plan>& plan);
  // Calls `done` once the engine has the new plan and each broker has answered for its
  // subscriptions or is down, or else after kSubscribeWithin.
  void when_subscribed(std::function<void()> done);
  // The result is that of Engine::command, or nothing while the command waits.
  Result<std::optional<std::size_t>> command(const engine::Command& command);
  void request_snapshot(durability::SnapshotScheduler::Done done = nullptr);
  // Swaps the roles of a failover pair.
  void hand_over(const failover::Pair::Done& done);

  void observe(std::shared_ptr<input::Observer> observer) {
    state_->machine().observe(std::move(observer));
  }
  // Whether the observer gets the records of a source or pipeline. Says whether there is one.
  bool set_tapped(std::string_view name, bool tapped) {
    return state_->machine().set_tapped(name, tapped);
  }

  const plan::Plan& plan() const { return *state_->plan(); }
  const input::Machine& machine() const { return state_->machine(); }
  const store::Folder& folder() const { return state_->folder(); }
  bool ready() const { return publisher_.ready(); }
  // How far the engine is behind.
  Duration backlog_age() const;
  // Visits every key.
  DaemonStatus status();
  // That of 30 to 60 seconds ago, or of the start. Rates and recent counts run from it.
  const DaemonStatus& earlier_status() const { return earlier_status_; }

 private:
  // What the log has been told so far.
  struct Reported {
    std::uint64_t overloads = 0;
    bool input_paused = false;
    store::Outbox::Counts outputs;
    durability::MissedLimits missed;
  };

  Core(host::Host& host, std::unique_ptr<durability::DurableMachine> state);

  std::unique_ptr<host::Transport> connect(const plan::Broker& broker, mqtt::Session session,
                                           mqtt::Listener& link);
  // Whether it takes input and sends outputs, which only a standby does not.
  bool is_serving() const { return !pair_ || pair_->serving(); }
  bool has_only_readings_to_apply() const;
  void pass_on_log_entries();
  // These return how long the engine's thread may sleep.
  Duration step_engine();
  Duration step_pair();
  Duration tick(bool is_behind);
  // These return the monotonic time at which to call them again.
  Time follow_plugins();
  Time sample_health();
  Time watch_problems();
  Time release_waiters();
  void report_trouble();

  host::Host& host_;
  std::unique_ptr<durability::DurableMachine> state_;
  input::Intake& intake_ = state_->intake();
  input::PluginWatch plugin_watch_{host_};
  input::TableWatch table_watch_;
  durability::AlarmLogWriter log_writer_{host_, *state_};
  ingress::Inputs inputs_{host_, intake_};
  retained::Surveys surveys_{host_, state_->journal()};
  retained::ReadBacks read_backs_{host_, state_->folder(), surveys_};
  retained::Audit audit_{host_, surveys_, state_->machine(), state_->folder(), intake_};
  std::unique_ptr<failover::Pair> pair_;  // Null without `failover`.
  delivery::Publisher publisher_;         // Its links call the members above until it is destroyed.
  ContactWatch contact_watch_{publisher_, intake_};

  const Time started_ = host_.monotonic();
  Time next_sample_ = started_ + kHealthEvery;
  Time next_tick_ = started_;
  Reported reported_;
  bool file_is_refused_ = false;
  ProblemWatch problem_watch_{
      [this](const engine::OwnProblem& problem) { intake_.submit(input::ProblemInput{problem}); }};
  Time next_look_ = started_;
  std::uint64_t looks_ = 0;
  DaemonStatus earlier_status_;
  DaemonStatus next_earlier_status_;
  std::vector<std::function<void()>> waiters_;  // Of `when_subscribed`.
  Time waiters_leave_at_ = kNever;
};

}  // namespace weir::service

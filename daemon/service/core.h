// The whole daemon but its threads, clocks and sockets, which a Host lends it. The simulator runs
// this very code on one thread.
//
//   broker -> Link -> Intake -> journal
//                       '-> Backlog -> Machine (engine) -> outbox -> Publisher -> Link -> broker
//                                         '-> Saver -> Keeper -> snapshots
//
// The three workers may step at the same time, each on one thread.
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
#include "service/applier.h"
#include "service/backlog.h"
#include "service/host.h"
#include "service/intake.h"
#include "service/keeper.h"
#include "service/machine.h"
#include "service/pair.h"
#include "service/plugin_copies.h"
#include "service/plugin_watch.h"
#include "service/publisher.h"
#include "service/read_back.h"
#include "service/recovery.h"
#include "service/retained_audit.h"
#include "service/saver.h"
#include "service/status.h"
#include "service/table_watch.h"
#include "service/timeline.h"
#include "store/folder.h"
#include "store/journal.h"

namespace weir::service {

class Core final : private Applier::Listener {
 public:
  static constexpr Duration kHealthEvery = 10 * kSecond;
  static constexpr Duration kSubscribeWithin = 10 * kSecond;

  // Takes the state folder and recovers, then applies `plan` as a reload if it is another. Fails
  // only if the folder is unusable, in use, or from a newer release.
  static Result<std::unique_ptr<Core>> open(std::shared_ptr<const plan::Plan> plan,
                                            const std::string& state_folder,
                                            store::FileSystem& files, Host& host);

  // Does that worker's work, and returns how long it may sleep unless the host is asked to wake
  // it; kNever for as long as it likes. Each worker steps once at the start.
  Duration step(Worker worker);

  // Once no worker steps any more: disconnects, and saves a snapshot. Input that cannot be applied
  // within a second stays in the journal for the next start.
  Status stop();
  // From any thread, when a stop takes too long. If the journal holds everything, this takes no
  // more input and calls `end_process`; else it does nothing.
  void abandon(const std::function<void()>& end_process);

  // The rest is for the engine's thread, between two steps.

  // Journals the input. Returns whether it has been applied too, which takes at most a second; else
  // it waits its turn behind the backlog. The same goes for `reload` and `command`.
  bool apply(const Input& input);
  // Fails if the plan differs in what only a restart can change.
  Status may_reload(const plan::Plan& plan) const;
  // Swaps pipelines, brokers, subscriptions and settings between two inputs.
  void reload(std::shared_ptr<const plan::Plan> plan);
  // Whether the engine has come as far as the last reload.
  bool is_reloaded() const { return machine_->position() >= reloaded_at_; }
  // Calls `done` once that is so and each broker has answered for its subscriptions or is down, or
  // after kSubscribeWithin.
  void when_subscribed(std::function<void()> done);
  // The result is that of Engine::command, or nothing while the command waits.
  Result<std::optional<std::size_t>> command(const engine::Command& command);
  void request_snapshot(Saver::Done done = nullptr);
  // Swaps the roles of a failover pair.
  void hand_over(const failover::Node::Done& done);

  void observe(std::shared_ptr<Observer> observer) { machine_->observe(std::move(observer)); }
  // Whether the observer gets the records of a source or pipeline. Says whether there is one.
  bool set_tapped(std::string_view name, bool tapped) { return machine_->set_tapped(name, tapped); }

  const plan::Plan& plan() const { return *plan_; }
  const Machine& machine() const { return *machine_; }
  bool ready() const { return publisher_.ready(); }
  // How far the engine is behind.
  Duration backlog_age() const;
  // Visits every key.
  DaemonStatus status();

 private:
  // What the log has been told so far.
  struct Reported {
    std::uint64_t overloads = 0;
    bool input_paused = false;
    store::Outbox::Counts outputs;
    MissedLimits missed;
  };

  Core(std::shared_ptr<const plan::Plan> plan, Host& host, store::Folder folder,
       std::unique_ptr<Machine> machine, const Recovery& recovery);

  void start(const Recovery& recovery, const LastRun& last_run);
  void record_losses(const LastRun& last_run, const Recovery& recovery);
  void form_pair();
  void configure();
  Duration step_engine();
  Duration step_pair();
  Time follow_plugins();
  Time keep_time(bool is_behind);
  void shift_timers(Duration by);
  bool catch_up(Duration timeout);
  bool is_serving() const { return !switchboard_ || (pair_ && pair_->serving()); }
  void on_applied(const store::JournalRecord& record) override;
  void on_slice(std::uint64_t inputs, Duration took) override;
  void on_inputs_lost(std::uint64_t inputs) override;
  Time release_waiters();
  void take_pulse();
  void report_trouble();

  Host& host_;
  std::shared_ptr<const plan::Plan> plan_;
  store::Folder folder_;
  std::unique_ptr<Machine> machine_;
  Timeline timeline_;
  store::Journal journal_;
  Backlog backlog_;
  Intake intake_;
  Applier applier_;
  Keeper keeper_;
  Saver saver_;
  PluginCopies plugin_copies_;
  PluginWatch plugin_watch_;
  TableWatch table_watch_;
  Surveys surveys_{host_, journal_};
  ReadBacks read_backs_{host_, folder_, surveys_};
  RetainedAudit audit_{host_, surveys_, *machine_, intake_};
  std::unique_ptr<Switchboard> switchboard_;  // Null without `failover`.
  Publisher publisher_;                       // After all that its links call until they are gone.
  std::unique_ptr<Pair> pair_;  // Likewise, and until the last run's input has been applied.

  store::Position reloaded_at_ = 0;
  bool has_new_plan_ = true;
  Time started_;
  Time next_pulse_;
  Time next_tick_;
  Reported reported_;
  std::vector<std::function<void()>> waiters_;  // For the subscriptions,
  Time waiters_leave_at_ = kNever;              // until then at most.
};

}  // namespace weir::service

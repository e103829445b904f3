// The whole daemon but its threads, clocks and sockets, which a Host lends it. The simulator runs
// this very code on one thread.
//
//   broker -> BrokerLink -> Intake -> journal
//                       '-> Backlog -> Machine (engine) -> outbox -> Publisher -> BrokerLink ->
//                       broker
//                                         '-> SnapshotScheduler -> DiskWorker -> snapshots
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
#include "delivery/publisher.h"
#include "durability/disk_worker.h"
#include "durability/plugin_copies.h"
#include "durability/recovery.h"
#include "durability/snapshot_scheduler.h"
#include "failover/pair.h"
#include "host/host.h"
#include "input/applier.h"
#include "input/backlog.h"
#include "input/intake.h"
#include "input/machine.h"
#include "input/plugin_watch.h"
#include "input/stamp_clock.h"
#include "input/table_watch.h"
#include "retained/audit.h"
#include "retained/read_back.h"
#include "service/status.h"
#include "store/folder.h"
#include "store/journal.h"

namespace weir::service {

class Core final : private input::Applier::Listener {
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

  // Once no worker steps any more: disconnects, and saves a snapshot. Input that cannot be applied
  // within a second stays in the journal for the next start.
  Status stop();
  // From any thread, when a stop takes too long. If the journal holds everything, this takes no
  // more input and calls `end_process`; else it does nothing.
  void abandon(const std::function<void()>& end_process);

  // The rest is for the engine's thread, between two steps.

  // Journals the input. Returns whether it has been applied too, which takes at most a second; else
  // it waits its turn behind the backlog. The same goes for `reload` and `command`.
  bool apply(const input::Input& input);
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
  void request_snapshot(durability::SnapshotScheduler::Done done = nullptr);
  // Swaps the roles of a failover pair.
  void hand_over(const failover::Node::Done& done);

  void observe(std::shared_ptr<input::Observer> observer) {
    machine_->observe(std::move(observer));
  }
  // Whether the observer gets the records of a source or pipeline. Says whether there is one.
  bool set_tapped(std::string_view name, bool tapped) { return machine_->set_tapped(name, tapped); }

  const plan::Plan& plan() const { return *plan_; }
  const input::Machine& machine() const { return *machine_; }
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
    durability::MissedLimits missed;
  };

  Core(std::shared_ptr<const plan::Plan> plan, host::Host& host, store::Folder folder,
       std::unique_ptr<input::Machine> machine, const durability::Recovery& recovery);

  void start(const durability::Recovery& recovery, const durability::LastRun& last_run);
  void record_losses(const durability::LastRun& last_run, const durability::Recovery& recovery);
  void form_pair();
  std::unique_ptr<host::Transport> connect(const plan::Broker& broker, mqtt::Session session,
                                           mqtt::Listener& link);
  void configure();
  Duration step_engine();
  Duration step_pair();
  Time follow_plugins();
  Time keep_time(bool is_behind);
  void shift_timers(Duration by);
  bool catch_up(Duration timeout);
  bool is_serving() const { return !connections_ || (pair_ && pair_->serving()); }
  void on_applied(const store::JournalRecord& record) override;
  void on_slice(std::uint64_t inputs, Duration took) override;
  void on_inputs_lost(std::uint64_t inputs) override;
  Time release_waiters();
  void sample_health();
  void report_trouble();

  host::Host& host_;
  std::shared_ptr<const plan::Plan> plan_;
  store::Folder folder_;
  std::unique_ptr<input::Machine> machine_;
  input::StampClock clock_;
  store::Journal journal_;
  input::Backlog backlog_;
  input::Intake intake_;
  input::Applier applier_;
  durability::DiskWorker disk_worker_;
  durability::SnapshotScheduler scheduler_;
  durability::PluginCopies plugin_copies_;
  input::PluginWatch plugin_watch_;
  input::TableWatch table_watch_;
  retained::Surveys surveys_{host_, journal_};
  retained::ReadBacks read_backs_{host_, folder_, surveys_};
  retained::Audit audit_{host_, surveys_, *machine_, intake_};
  std::unique_ptr<failover::Connections> connections_;  // Null without `failover`.
  delivery::Publisher publisher_;  // After all that its links call until they are gone.
  std::unique_ptr<failover::Pair>
      pair_;  // Likewise, and until the last run's input has been applied.

  store::Position reloaded_at_ = 0;
  bool has_new_plan_ = true;
  Time started_;
  Time next_sample_;
  Time next_tick_;
  Reported reported_;
  std::vector<std::function<void()>> waiters_;  // For the subscriptions,
  Time waiters_leave_at_ = kNever;              // until then at most.
};

}  // namespace weir::service

// A machine together with all that makes it outlast the process: the journal before it, and the
// snapshots behind it.
//
//   Intake -> journal
//      '----> Backlog -> Applier -> Machine -> SnapshotScheduler -> DiskWorker -> snapshots
//
// It is for the engine's thread, unless a method says otherwise.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "durability/disk_worker.h"
#include "durability/intact_marker.h"
#include "durability/plugin_copies.h"
#include "durability/snapshot_scheduler.h"
#include "durability/status.h"
#include "input/applier.h"
#include "input/intake.h"

namespace weir::durability {

class DurableMachine final : private input::Applier::Listener {
 public:
  using OnApplied = std::function<void(const store::JournalRecord&)>;

  // Takes the state folder and recovers. Fails only if the folder is unusable, in use, or from a
  // newer release.
  static Result<std::unique_ptr<DurableMachine>> open(std::shared_ptr<const plan::Plan> plan,
                                                      const std::string& state_folder,
                                                      store::FileSystem& files, host::Host& host);
  // Journals the start, with a reload if the plan is not the saved one, and any losses.
  void start();
  // Journals the plan, which the engine takes after the input that waits.
  void reload(std::shared_ptr<const plan::Plan> plan);
  // Saves a last snapshot. Input that has not been applied stays in the journal.
  Status stop();
  // From any thread. If the journal holds everything, this takes no more input and calls
  // `end_process`; else it does nothing.
  void abandon(const std::function<void()>& end_process);

  // Takes a snapshot if one is due, and returns how long it may sleep.
  Duration step_snapshots();
  Time snapshot_due() const { return scheduler_.due(); }
  void request_snapshot(SnapshotScheduler::Done done) { scheduler_.request(std::move(done)); }
  // Applies the input that waits, for up to `timeout`. Returns whether none is left.
  bool catch_up(Duration timeout) { return applier_.catch_up(journal_.next(), timeout); }
  // True once after inputs that waited were lost, as a table's rows may have been among them.
  bool take_need_for_tables() { return std::exchange(wants_tables_, false); }
  // `listener` is called for each input that is applied from the backlog, before the next.
  void listen(OnApplied listener) { on_applied_ = std::move(listener); }

  // These four make it a copy of another machine, while the intake is shut. The first two return
  // whether all of their argument could be used.
  bool replace(const store::Snapshot& snapshot);
  bool apply_copied(const store::JournalRecord& record);
  // Whether the state that `replace` brought is on the disk.
  bool is_replacement_saved() const { return scheduler_.snapshots() >= replacement_saved_by_; }
  // Makes `steady` the present steady time, unless the machine is already past it.
  void set_clock(Time steady);

  // The latest plan, which the engine runs once it `is_reloaded`.
  const std::shared_ptr<const plan::Plan>& plan() const { return plan_; }
  bool is_reloaded() const { return machine_->position() >= reloaded_at_; }
  input::Machine& machine() { return *machine_; }
  input::Applier& applier() { return applier_; }
  MissedLimits missed() const { return scheduler_.missed(); }
  DiskStatus disk_status() const;

  // Each of these says which threads may use it.
  store::Folder& folder() { return folder_; }
  const store::Journal& journal() const { return journal_; }
  const input::StampClock& clock() const { return clock_; }
  const input::Backlog& backlog() const { return backlog_; }
  input::Intake& intake() { return intake_; }
  DiskWorker& disk_worker() { return disk_worker_; }

 private:
  DurableMachine(std::shared_ptr<const plan::Plan> plan, host::Host& host, store::Folder folder,
                 std::unique_ptr<input::Machine> machine, Recovery recovery);

  void adopt_plan();
  void record_losses();
  void restate_present();
  void on_applied(const store::JournalRecord& record) override;
  void on_slice(std::uint64_t inputs, Duration took) override;
  void on_inputs_lost(std::uint64_t inputs) override;

  host::Host& host_;
  std::shared_ptr<const plan::Plan> plan_;
  store::Folder folder_;
  std::unique_ptr<input::Machine> machine_;
  const Recovery recovery_;
  const LastRun last_run_;  // It is examined before the journal changes the folder.
  input::StampClock clock_;
  store::Journal journal_;
  input::Backlog backlog_;
  input::Intake intake_;
  input::Applier applier_;
  DiskWorker disk_worker_;
  SnapshotScheduler scheduler_;
  PluginCopies plugin_copies_;
  OnApplied on_applied_;
  store::Position reloaded_at_ = 0;
  bool has_new_plan_ = true;
  bool has_gap_ = false;  // Inputs were lost since the last that was applied.
  bool wants_tables_ = false;
  std::uint64_t replacement_saved_by_ = 0;  // A count of snapshots.
};

}  // namespace weir::durability

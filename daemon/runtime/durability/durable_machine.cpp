#include "durability/durable_machine.h"

#include <fmt/core.h>

#include <algorithm>

#include "input/table_watch.h"

namespace weir::durability {

Result<std::unique_ptr<DurableMachine>> DurableMachine::open(std::shared_ptr<const plan::Plan> plan,
                                                             const std::string& state_folder,
                                                             store::FileSystem& files,
                                                             host::Host& host) {
  Result<store::Folder> folder = store::Folder::open(files, state_folder, host.random());
  if (!folder) {
    return folder.error();
  }
  auto machine = std::make_unique<input::Machine>(plan, folder->path(), host);
  // A replay meets the marks later than the deliveries took place, so its queue needs more room.
  machine->outbox().set_limit(std::max(2 * plan->limits.queue, plan::Limits().queue));
  Result<Recovery> recovery = recover(*folder, *machine, host);
  if (!recovery) {
    return recovery.error();
  }
  if (machine->started()) {
    plan = input::without_refused_rows(plan, machine->engine());
  }
  return std::unique_ptr<DurableMachine>(new DurableMachine(
      std::move(plan), host, std::move(*folder), std::move(machine), std::move(*recovery)));
}

DurableMachine::DurableMachine(std::shared_ptr<const plan::Plan> plan, host::Host& host,
                               store::Folder folder, std::unique_ptr<input::Machine> machine,
                               Recovery recovery)
    : host_(host),
      plan_(std::move(plan)),
      folder_(std::move(folder)),
      machine_(std::move(machine)),
      recovery_(std::move(recovery)),
      last_run_(examine_last_run(folder_, recovery_, host)),
      clock_(host, recovery_.tail.last),
      journal_(folder_.files(), folder_.path(), plan_->state.journal, recovery_.covered,
               recovery_.tail.end),
      backlog_(folder_.files(), folder_.path(), journal_),
      intake_(host, clock_, journal_, backlog_),
      applier_(host, backlog_, *machine_, *this),
      disk_worker_(host, clock_, folder_, journal_, recovery_),
      scheduler_(host, *machine_, journal_, disk_worker_, plan_->state, recovery_.restore_time),
      plugin_copies_(folder_, host) {}

void DurableMachine::start() {
  const bool resumed = machine_->started();
  const bool same_plan = resumed && !recovery_.tail.has_reload &&
                         machine_->engine().plan().expanded == plan_->expanded;
  adopt_plan();
  intake_.configure(*plan_);
  for (const input::InputSpan& span : recovery_.tail.unapplied) {
    backlog_.add(span);
  }
  if (recovery_.unjournalled) {
    intake_.submit(recovery_.unjournalled->fault(), recovery_.tail.last);
    scheduler_.request();  // The last snapshot may hold what the plugin cannot restore.
  }
  intake_.submit(input::StartInput{}, recovery_.tail.last);
  // A new folder gets one too, so that its journal is whole without any snapshot.
  if (!same_plan) {
    intake_.reload(*plan_);
    reloaded_at_ = journal_.next();
  } else {
    intake_.submit_tables(*plan_);
  }
  record_losses();
  if (recovery_.tail.unapplied.empty()) {
    catch_up(kNever);
  }
  journal_.sync();  // Includes what a killed run left in the page cache.
  disk_worker_.step();
  host_.log(host::Severity::kInfo,
            resumed ? fmt::format("recovered {} in {} ms, replaying {} inputs", folder_.path(),
                                  (recovery_.restore_time + recovery_.replay_time) / kMillisecond,
                                  recovery_.tail.replayed)
                    : fmt::format("starting with empty state in {}", folder_.path()));
  for (const input::QuarantineStatus& each : machine_->quarantines()) {
    host_.log(host::Severity::kError, fmt::format("the {} {}", each.title, each.text()));
  }
}

void DurableMachine::record_losses() {
  for (const input::Loss::Kind kind : last_run_.losses) {
    intake_.submit(
        input::LossInput{kind, recovery_.tail.last ? recovery_.tail.last->wall : kNever});
    scheduler_.request();
  }
  // A disk that takes no writes now may not have let the last run say that it lost input.
  const bool may_hide_loss = recovery_.tail.last && !journal_.condition().fault.empty();
  if (last_run_.losses.empty() && (last_run_.may_have_lost_input || may_hide_loss)) {
    host_.log(host::Severity::kWarning, "the last run may have lost its latest input");
    intake_.submit(input::DoubtInput{});
  }
}

void DurableMachine::reload(std::shared_ptr<const plan::Plan> plan) {
  plan_ = std::move(plan);
  adopt_plan();
  machine_->offer(plan_);
  intake_.reload(*plan_);
  reloaded_at_ = journal_.next();
  has_new_plan_ = true;
}

void DurableMachine::adopt_plan() {
  plugin_copies_.keep(*plan_);
  machine_->outbox().set_limit(plan_->limits.queue);
  disk_worker_.configure(plan_->state);
  scheduler_.configure(plan_->state);
}

Duration DurableMachine::step_snapshots() {
  if (is_reloaded()) {
    // The snapshots so far are of the plan before. Without a journal, only a new one can record it.
    if (std::exchange(has_new_plan_, false) &&
        (plugin_copies_.release_unused(*plan_, scheduler_.snapshots()) ||
         plan_->state.journal == 0)) {
      scheduler_.request();
    }
    plugin_copies_.prune(scheduler_.snapshots());
  }
  return scheduler_.step();
}

void DurableMachine::on_applied(const store::JournalRecord& record) {
  if (on_applied_) {
    on_applied_(record);
  }
}

void DurableMachine::on_slice(std::uint64_t inputs, Duration took) {
  intake_.note_room();
  if (std::exchange(has_gap_, false)) {
    restate_present();
  }
  scheduler_.applied(inputs, took);
}

void DurableMachine::on_inputs_lost(std::uint64_t inputs) {
  host_.log(host::Severity::kError,
            fmt::format("{} inputs that were waiting in the journal cannot be read, and are lost",
                        inputs));
  intake_.submit(input::LossInput{input::Loss::Kind::kJournalDamaged, machine_->now().wall});
  scheduler_.request();
  has_gap_ = true;
}

// Lost readings are gone for good, but what the engine was to learn of the present can be said
// again. That waits until inputs are applied again, or it might be lost in turn, without end.
void DurableMachine::restate_present() {
  if (!is_reloaded() || machine_->engine().plan().expanded != plan_->expanded) {
    intake_.submit(input::ReloadInput{plan_->expanded});
    reloaded_at_ = journal_.next();
  }
  intake_.restate_connections();
  wants_tables_ = true;
}

bool DurableMachine::replace(const store::Snapshot& snapshot) {
  replacement_saved_by_ = scheduler_.snapshots() + (scheduler_.busy() ? 2 : 1);
  reloaded_at_ = 0;  // It was a position of the old journal.
  journal_.restart(snapshot.position);
  disk_worker_.forget_snapshots();
  scheduler_.request();
  const bool sound = machine_->replace(snapshot);
  if (!machine_->started()) {
    std::string body;
    input::encode_input(input::StartInput{}, body);
    apply_copied({snapshot.position, intake_.now(), body});
  }
  return sound;
}

bool DurableMachine::apply_copied(const store::JournalRecord& record) {
  if (journal_.append(record.stamp, record.body).wakes_worker) {
    host_.wake(host::Worker::kStore);
  }
  const Time began = host_.monotonic();
  machine_->set_replaying(true);
  const bool used = machine_->apply(record);
  machine_->set_replaying(false);
  machine_->alarm_log().confirm(machine_->position());
  scheduler_.applied(1, host_.monotonic() - began);
  return used;
}

// The wall clock stays the other machine's, unless this host's is far enough off to count as a
// step.
void DurableMachine::set_clock(Time steady) {
  const Stamp last = machine_->now();
  const Time now = std::max(steady, last.steady);
  clock_.set({now, now + (last.wall - last.steady)});
  host_.wake(host::Worker::kStore);  // The next sync is due by the age of a stamp.
}

Status DurableMachine::stop() {
  disk_worker_.step();  // Ends any snapshot that is under way.
  scheduler_.request();
  scheduler_.step();
  disk_worker_.step();
  scheduler_.collect();
  if (scheduler_.failing()) {
    return Error{"the last snapshot could not be saved: " + disk_worker_.problem()};
  }
  if (const Status saved = backlog_.save_unjournalled(); !saved) {
    return Error{"the input that waits could not be saved: " + saved.error().message};
  }
  disk_worker_.mark_stopped();
  return {};
}

void DurableMachine::abandon(const std::function<void()>& end_process) {
  intake_.while_held([&] {
    journal_.sync();
    if (disk_worker_.journal_is_whole()) {
      disk_worker_.mark_stopped();
      end_process();
    }
  });
}

DiskStatus DurableMachine::disk_status() const {
  return {.problem = disk_worker_.problem(),
          .free_bytes = folder_.files().free_bytes(folder_.path()),
          .journal_bytes = journal_.condition().size,
          .bytes_written = scheduler_.bytes_written(),
          .snapshots = scheduler_.snapshots(),
          .snapshot_age = scheduler_.snapshot_age(),
          .missed = missed()};
}

}  // namespace weir::durability

#include "service/core.h"
#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace weir::service {
namespace {

// Each tick is journalled, so timers that follow each other closely share one.
constexpr Duration kShortestTickGap = kMillisecond;
// How long an operator's command, a reload or a stop waits for the backlog ahead of it.
constexpr Duration kCatchUpWithin = kSecond;

bool reads_health(const plan::Plan& plan) {
  return std::ranges::find(plan.sources, plan::kHealthSource, &plan::Source::name) !=
         plan.sources.end();
}

}  // namespace

Result<std::unique_ptr<Core>> Core::open(std::shared_ptr<const plan::Plan> plan,
                                         const std::string& state_folder, store::FileSystem& files,
                                         host::Host& host) {
  Result<store::Folder> folder = store::Folder::open(files, state_folder, host.random());
  if (!folder) {
    return folder.error();
  }
  auto machine = std::make_unique<input::Machine>(plan, folder->path(), host);
  // A replay meets the marks later than the deliveries took place, so its queue needs more room.
  machine->outbox().set_limit(std::max(2 * plan->limits.queue, plan::Limits().queue));
  const Result<durability::Recovery> recovery = durability::recover(*folder, *machine, host);
  if (!recovery) {
    return recovery.error();
  }
  const durability::LastRun last_run = durability::examine_last_run(*folder, *recovery, host);
  std::unique_ptr<Core> core(
      new Core(std::move(plan), host, std::move(*folder), std::move(machine), *recovery));
  core->start(*recovery, last_run);
  return core;
}

Core::Core(std::shared_ptr<const plan::Plan> plan, host::Host& host, store::Folder folder,
           std::unique_ptr<input::Machine> machine, const durability::Recovery& recovery)
    : host_(host),
      plan_(std::move(plan)),
      folder_(std::move(folder)),
      machine_(std::move(machine)),
      clock_(host, recovery.tail.last),
      journal_(folder_.files(), folder_.path(), plan_->state.journal, recovery.covered,
               recovery.tail.end),
      backlog_(folder_.files(), folder_.path(), journal_),
      intake_(host, clock_, journal_, backlog_),
      applier_(host, backlog_, *machine_, *this),
      disk_worker_(host, clock_, folder_, journal_, recovery),
      scheduler_(clock_, *machine_, journal_, disk_worker_, plan_->state, recovery),
      plugin_copies_(folder_, host),
      plugin_watch_(host),
      table_watch_(host, [this](const input::TableInput& rows) { intake_.submit(rows); }),
      connections_(plan_->failover ? std::make_unique<failover::Connections>(
                                         host, journal_, *plan_->failover, folder_.own_id())
                                   : nullptr),
      publisher_({host, clock_, folder_, intake_, disk_worker_, machine_->outbox(),
                  std::bind_front(&Core::connect, this)}),
      started_(clock_.steady()),
      next_sample_(started_ + kHealthEvery),
      next_tick_(started_) {}

void Core::start(const durability::Recovery& recovery, const durability::LastRun& last_run) {
  const bool resumed = machine_->started();
  const bool same_plan =
      resumed && !recovery.tail.has_reload && machine_->engine().plan().expanded == plan_->expanded;
  if (resumed) {
    plan_ = input::without_refused_rows(plan_, machine_->engine());
  }
  plugin_copies_.keep(*plan_);
  configure();
  intake_.configure(*plan_);
  for (const input::InputSpan& span : recovery.tail.unapplied) {
    backlog_.add(span);
  }
  if (recovery.unjournalled) {
    intake_.submit(recovery.unjournalled->fault(), recovery.tail.last);
    scheduler_.request();  // The last snapshot may hold what the plugin cannot restore.
  }
  intake_.submit(input::StartInput{}, recovery.tail.last);
  // A new folder gets one too, so that its journal is whole without any snapshot.
  if (!same_plan) {
    intake_.reload(*plan_);
    reloaded_at_ = journal_.next();
  } else {
    intake_.submit_tables(*plan_);
  }
  record_losses(last_run, recovery);
  table_watch_.configure(*plan_, resumed ? &machine_->engine() : nullptr);
  if (recovery.tail.unapplied.empty()) {
    catch_up(kNever);
  }
  journal_.sync();  // Includes what a killed run left in the page cache.
  disk_worker_.step();
  host_.log(host::Severity::kInfo,
            resumed ? fmt::format("recovered {} in {} ms, replaying {} inputs", folder_.path(),
                                  (recovery.restore_time + recovery.replay_time) / kMillisecond,
                                  recovery.tail.replayed)
                    : fmt::format("starting with empty state in {}", folder_.path()));
  for (const input::QuarantineStatus& each : machine_->quarantines()) {
    host_.log(host::Severity::kError, fmt::format("the {} {}", each.title, each.text()));
  }
  publisher_.configure(plan_);
  if (connections_) {
    intake_.set_mode(input::Intake::Mode::kShut);
    publisher_.confine(delivery::Publisher::Reach::kNone);
    form_pair();
  }
}

void Core::record_losses(const durability::LastRun& last_run,
                         const durability::Recovery& recovery) {
  for (const input::Loss::Kind kind : last_run.losses) {
    intake_.submit(input::LossInput{kind, recovery.tail.last ? recovery.tail.last->wall : kNever});
    scheduler_.request();
  }
  // A disk that takes no writes now may not have let the last run say that it lost input.
  const bool may_hide_loss = recovery.tail.last && !journal_.condition().fault.empty();
  if (last_run.losses.empty() && (last_run.may_have_lost_input || may_hide_loss)) {
    host_.log(host::Severity::kWarning, "the last run may have lost its latest input");
    intake_.submit(input::DoubtInput{});
  }
}

// An election goes by how far each node has come, so it waits for the backlog.
void Core::form_pair() {
  if (!backlog_.empty()) {
    return;
  }
  reloaded_at_ = 0;
  pair_ = std::make_unique<failover::Pair>(
      failover::CoreParts{host_, folder_, clock_, journal_, intake_, disk_worker_, scheduler_,
                          *machine_, plan_, [this](Duration timeout) { return catch_up(timeout); },
                          [this](Duration by) { shift_timers(by); }},
      publisher_, *connections_);
}

std::unique_ptr<host::Transport> Core::connect(const plan::Broker& broker, mqtt::Session session,
                                               mqtt::Listener& link) {
  const auto dial = [&](mqtt::Session wanted, mqtt::Listener& listener) {
    return connections_ ? connections_->connect(broker, std::move(wanted), listener)
                        : host_.connect(broker, std::move(wanted), listener);
  };
  // A standby publishes nothing, and so has nothing to put right.
  return connections_ && !connections_->serving()
             ? dial(std::move(session), link)
             : read_backs_.connect(broker.name, std::move(session), link, dial);
}

void Core::configure() {
  machine_->outbox().set_limit(plan_->limits.queue);
  read_backs_.configure(*plan_);
  disk_worker_.configure(plan_->state);
  scheduler_.configure(plan_->state);
}

Status Core::may_reload(const plan::Plan& plan) const {
  return plan.failover == plan_->failover ? input::check_table_changes(plan, machine_->engine())
                                          : Error{"a change of `failover` takes a restart"};
}

void Core::reload(std::shared_ptr<const plan::Plan> plan) {
  plan_ = std::move(plan);
  if (pair_) {
    pair_->reload();
  }
  plugin_copies_.keep(*plan_);
  machine_->offer(plan_);
  table_watch_.configure({});  // No rows may reach the plan that they were not read for.
  intake_.reload(*plan_);
  reloaded_at_ = is_serving() ? journal_.next() : 0;
  has_new_plan_ = true;
  table_watch_.configure(*plan_);
  host_.wake(host::Worker::kStore);
  host_.wake(host::Worker::kEngine);
  configure();
  catch_up(kCatchUpWithin);
  publisher_.configure(plan_);
  host_.log(host::Severity::kInfo, is_reloaded()
                                       ? "reloaded the configuration"
                                       : "reloaded the configuration; the pipelines take it "
                                         "after the input that waits");
}

void Core::when_subscribed(std::function<void()> done) {
  waiters_.push_back(std::move(done));
  waiters_leave_at_ = std::min(waiters_leave_at_, clock_.steady() + kSubscribeWithin);
  host_.wake(host::Worker::kEngine);
}

// Returns when to call again.
Time Core::release_waiters() {
  if ((is_reloaded() && publisher_.settled()) || clock_.steady() >= waiters_leave_at_) {
    waiters_leave_at_ = kNever;
    for (const std::function<void()>& done : std::exchange(waiters_, {})) {
      done();
    }
  }
  return waiters_leave_at_;
}

Result<std::optional<std::size_t>> Core::command(const engine::Command& command) {
  if (!is_serving()) {
    return Error{"this node is not the active one; give the command there"};
  }
  if (!apply(input::CommandInput::of(command))) {
    return std::optional<std::size_t>();
  }
  const Result<std::size_t>& outcome = machine_->command_outcome();
  if (!outcome) {
    return outcome.error();
  }
  return std::optional(*outcome);
}

void Core::request_snapshot(durability::SnapshotScheduler::Done done) {
  scheduler_.request(std::move(done));
  host_.wake(host::Worker::kEngine);
}

void Core::hand_over(const failover::Node::Done& done) {
  if (pair_) {
    pair_->hand_over(done);
  } else {
    done(Error{"the configuration has no `failover`"});
  }
}

bool Core::apply(const input::Input& input) {
  const input::Receipt receipt = intake_.submit(input);
  return receipt.outcome != input::Receipt::Outcome::kShut &&
         applier_.catch_up(receipt.position + 1, kCatchUpWithin);
}

bool Core::catch_up(Duration timeout) { return applier_.catch_up(journal_.next(), timeout); }

Duration Core::step(host::Worker worker) {
  switch (worker) {
    case host::Worker::kEngine:
      return step_engine();
    case host::Worker::kStore:
      return std::min(table_watch_.step(host_.monotonic()), disk_worker_.step());
    case host::Worker::kPublisher:
      return std::min(read_backs_.step(), publisher_.step());
  }
  bug("no such worker");
}

Duration Core::step_engine() {
  const Duration backlog_wait = applier_.step();
  const Time plugins_due = is_reloaded() ? follow_plugins() : kNever;
  // A standby's ticks and samples are those of the active node.
  const Time input_due = is_serving() ? keep_time(backlog_wait != kNever) : kNever;
  const Duration pair_wait = connections_ ? step_pair() : kNever;
  const Time audit_due = is_serving() ? audit_.step(clock_.steady()) : kNever;
  const Time snapshot_due = scheduler_.step();
  const Time due = std::min({input_due, audit_due, snapshot_due, release_waiters(), plugins_due});
  return std::min({host::wait_until(due, clock_.steady()), pair_wait, backlog_wait});
}

// Once the engine has the plan. Returns when to call again.
Time Core::follow_plugins() {
  // The snapshots so far are of the plan before. Without a journal, nothing else tells of this one.
  if (std::exchange(has_new_plan_, false) &&
      (plugin_copies_.release_unused(*plan_, scheduler_.snapshots()) ||
       plan_->state.journal == 0)) {
    scheduler_.request();
  }
  plugin_copies_.prune(scheduler_.snapshots());
  if (auto swapped = plugin_watch_.step(*plan_, machine_->engine(), clock_.steady())) {
    reload(std::move(swapped));
  }
  return plugin_watch_.due(*plan_);
}

Duration Core::step_pair() {
  if (!pair_) {
    form_pair();
    return pair_ ? 0 : kNever;
  }
  const bool was_serving = pair_->serving();
  const Duration wait = pair_->step();
  if (!was_serving && pair_->serving()) {
    table_watch_.read_again();  // What it handed on meanwhile was ignored.
    host_.wake(host::Worker::kStore);
  } else if (was_serving && !pair_->serving()) {
    reloaded_at_ = 0;  // Its positions are now the other node's.
  }
  return wait;
}

// Returns when to call again. An engine that is behind needs no ticks, as each input moves it on.
Time Core::keep_time(bool is_behind) {
  const auto tick_due = [&] {
    return is_behind ? kNever : std::max(machine_->next_due(), next_tick_);
  };
  if (const Time now = clock_.steady(); now >= tick_due()) {
    next_tick_ = now + kShortestTickGap;
    applier_.step(intake_.submit(input::TickInput{}).position + 1);
  }
  if (const Time now = clock_.steady(); now >= next_sample_) {
    next_sample_ += kHealthEvery * (1 + ((now - next_sample_) / kHealthEvery));
    sample_health();
  }
  return std::min(tick_due(), next_sample_);
}

// The clock has been set to another node's.
void Core::shift_timers(Duration by) {
  for (Time* time : {&started_, &next_sample_, &next_tick_, &waiters_leave_at_}) {
    *time = shifted(*time, by);
  }
  scheduler_.shift(by);
  plugin_watch_.shift(by);
  host_.wake(host::Worker::kStore);
}

void Core::on_applied(const store::JournalRecord& record) {
  if (pair_) {
    pair_->applied(record);
  }
}

void Core::on_slice(std::uint64_t inputs, Duration took) { scheduler_.applied(inputs, took); }

void Core::on_inputs_lost(std::uint64_t inputs) {
  host_.log(host::Severity::kError,
            fmt::format("{} inputs that were waiting in the journal cannot be read, and are lost",
                        inputs));
  intake_.submit(input::LossInput{input::Loss::Kind::kJournalDamaged, machine_->now().wall});
  scheduler_.request();
}

void Core::sample_health() {
  const Stamp now = intake_.now();
  const Stamp last = machine_->now();
  if (reads_health(*plan_)) {
    intake_.submit(input::HealthInput{health_json(status())});
  } else if (now.wall - now.steady != last.wall - last.steady) {
    intake_.submit(input::TickInput{});  // Else a restart would take the step for time away.
  }
  report_trouble();
}

void Core::report_trouble() {
  const Reported now{intake_.overloads(), intake_.is_pausing(), machine_->outbox().total(),
                     scheduler_.missed()};
  const Reported before = std::exchange(reported_, now);
  const auto dropped = [&](std::uint64_t count, std::string_view what) {
    if (count > 0) {
      host_.log(host::Severity::kWarning, fmt::format("dropped {} {}", count, what));
    }
  };
  dropped(now.overloads - before.overloads,
          "messages as overload: they arrive faster than the pipelines take them, and at QoS 0, "
          "which no broker keeps");
  if (now.input_paused != before.input_paused) {
    host_.log(now.input_paused ? host::Severity::kWarning : host::Severity::kInfo,
              now.input_paused ? "the pipelines are far behind, so input waits at its brokers"
                               : "input no longer waits at its brokers");
  }
  for (const auto& [sink, loss] : machine_->outbox().take_new_losses()) {
    dropped(loss.results + loss.notices,
            fmt::format("outputs as queue_full: limits.queue is reached, and {} has the largest "
                        "backlog; it loses {}",
                        printable(sink), store::describe(loss)));
  }
  dropped(now.outputs.expired - before.outputs.expired,
          "outputs as expired: they waited for longer than their `expire`");
  if (now.missed.write_budget && !before.missed.write_budget) {
    host_.log(
        host::Severity::kWarning,
        "state.write_budget is exceeded; a longer state.sync or `journal: false` writes less");
  }
  if (now.missed.recover_within && !before.missed.recover_within) {
    host_.log(host::Severity::kWarning,
              "a recovery would now take longer than state.recover_within");
  }
}

Status Core::stop() {
  catch_up(kCatchUpWithin / 2);
  publisher_.step();
  publisher_.close();
  catch_up(kCatchUpWithin / 2);
  if (pair_) {
    pair_->stop();
  }
  report_trouble();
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

void Core::abandon(const std::function<void()>& end_process) {
  const auto no_input = intake_.hold();
  journal_.sync();
  if (disk_worker_.journal_is_whole()) {
    disk_worker_.mark_stopped();
    end_process();
  }
}

Duration Core::backlog_age() const {
  return backlog_.empty() ? 0 : clock_.steady() - backlog_.front_time();
}

DaemonStatus Core::status() {
  const Stamp now = intake_.now();
  const std::optional<Time> saved = scheduler_.last_saved();
  return {.now = now,
          .uptime = now.steady - started_,
          .ready = ready(),
          .sinks = publisher_.status(),
          .backlog_bytes = backlog_.bytes(),
          .backlog_age = backlog_age(),
          .input_paused = intake_.is_pausing(),
          .overloads = intake_.overloads(),
          .redeliveries = machine_->counts().redeliveries,
          .commands_done = machine_->counts().commands_done,
          .commands_refused = machine_->counts().commands_refused,
          .outputs = machine_->outbox().total(),
          .disk = {.problem = disk_worker_.problem(),
                   .free_bytes = folder_.files().free_bytes(folder_.path()),
                   .journal_bytes = journal_.condition().size,
                   .bytes_written = scheduler_.bytes_written(),
                   .snapshots = scheduler_.snapshots(),
                   .snapshot_age = saved ? std::optional(now.steady - *saved) : std::nullopt,
                   .missed = scheduler_.missed()},
          .losses = machine_->losses().all(),
          .table_problems = table_watch_.problems(),
          .quarantines = machine_->quarantines(),
          .plugin_refusals = plugin_watch_.refusals(),
          .failover = pair_ ? std::optional(pair_->status()) : std::nullopt,
          .engine = machine_->engine().stats()};
}

}  // namespace weir::service

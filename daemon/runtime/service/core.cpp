#include "service/core.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/text.h"
#include "plugin/plugin.h"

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

// Such code may take seconds or hang, and only the engine's own thread is watched for that.
bool computes_in_plugins(const plan::Plan& plan) {
  const auto computes = [](const plugin::Offer& offer) {
    return offer.kind != plugin::Kind::kOutput && offer.kind != plugin::Kind::kInput;
  };
  return std::ranges::any_of(plan.plugins, [&](const plugin::PluginPtr& each) {
    return std::ranges::any_of(each->library->manifest().offers, computes);
  });
}

}  // namespace

Result<std::unique_ptr<Core>> Core::open(std::shared_ptr<const plan::Plan> plan,
                                         const std::string& state_folder, store::FileSystem& files,
                                         host::Host& host) {
  auto state = durability::DurableMachine::open(std::move(plan), state_folder, files, host);
  if (!state) {
    return state.error();
  }
  return std::unique_ptr<Core>(new Core(host, std::move(*state)));
}

Core::Core(host::Host& host, std::unique_ptr<durability::DurableMachine> state)
    : host_(host),
      state_(std::move(state)),
      table_watch_(host, [this](const input::TableInput& rows) { intake_.submit(rows); }),
      publisher_({host, state_->clock(), state_->folder(), intake_, state_->disk_worker(),
                  state_->machine().outbox(), std::bind_front(&Core::connect, this)}) {
  table_watch_.configure(plan(), machine().started() ? &machine().engine() : nullptr);
  state_->start();
  read_backs_.configure(plan());
  publisher_.configure(state_->plan());
  inputs_.configure(plan());
  if (plan().failover) {
    pair_ = std::make_unique<failover::Pair>(host, *state_, publisher_);
  } else {
    inputs_.start_and_settle();  // So that a listener is open when Weir says that it is ready.
  }
  watch_problems();
}

std::unique_ptr<host::Transport> Core::connect(const plan::Broker& broker, mqtt::Session session,
                                               mqtt::Listener& link) {
  const auto open_transport = [&](mqtt::Session wanted, mqtt::Listener& listener) {
    return pair_ ? pair_->connect(broker, std::move(wanted), listener)
                 : host_.connect(broker, std::move(wanted), listener);
  };
  // A standby publishes nothing, so it has no retained notices to put right.
  return is_serving() ? read_backs_.connect(broker.name, std::move(session), link, open_transport)
                      : open_transport(std::move(session), link);
}

Status Core::may_reload(const plan::Plan& plan) const {
  return plan.failover == state_->plan()->failover
             ? input::check_table_changes(plan, machine().engine())
             : Error{"a change of `failover` takes a restart"};
}

void Core::reload(const std::shared_ptr<const plan::Plan>& plan) {
  if (pair_) {
    pair_->reload(*plan);
  }
  table_watch_.configure({});  // Rows that were read for the old plan must not reach the new one.
  inputs_.configure(*plan);
  state_->reload(plan);
  table_watch_.configure(*plan);
  read_backs_.configure(*plan);
  host_.wake(host::Worker::kStore);
  host_.wake(host::Worker::kEngine);
  state_->catch_up(kCatchUpWithin);
  publisher_.configure(plan);
  host_.log(host::Severity::kInfo,
            state_->is_reloaded()
                ? "reloaded the configuration"
                : "reloaded the configuration; the pipelines take it after the input that waits");
}

void Core::when_subscribed(std::function<void()> done) {
  waiters_.push_back(std::move(done));
  waiters_leave_at_ = std::min(waiters_leave_at_, host_.monotonic() + kSubscribeWithin);
  host_.wake(host::Worker::kEngine);
}

Time Core::release_waiters() {
  if ((state_->is_reloaded() && publisher_.settled() && inputs_.settled()) ||
      host_.monotonic() >= waiters_leave_at_) {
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
  const Result<std::size_t>& outcome = machine().command_outcome();
  if (!outcome) {
    return outcome.error();
  }
  return std::optional(*outcome);
}

void Core::request_snapshot(durability::SnapshotScheduler::Done done) {
  state_->request_snapshot(std::move(done));
  host_.wake(host::Worker::kEngine);
}

void Core::hand_over(const failover::Pair::Done& done) {
  if (pair_) {
    pair_->hand_over(done);
  } else {
    done(Error{"the configuration has no `failover`"});
  }
}

bool Core::apply(const input::Input& input) {
  const input::Receipt receipt = intake_.submit(input);
  return receipt.outcome != input::Receipt::Outcome::kShut &&
         state_->applier().catch_up(receipt.position + 1, kCatchUpWithin);
}

Duration Core::step(host::Worker worker) {
  switch (worker) {
    case host::Worker::kEngine:
      return step_engine();
    case host::Worker::kStore:
      return std::min(
          {table_watch_.step(host_.monotonic()), state_->disk_worker().step(), log_writer_.step()});
    case host::Worker::kPublisher: {
      // This comes first, so that outputs which are due at the same time wait for its answer.
      const Duration read_back_wait = read_backs_.step();
      return std::min(read_back_wait, publisher_.step());
    }
  }
  bug("no such worker");
}

Duration Core::step_engine() {
  const Duration backlog_wait = state_->applier().step();
  if (state_->take_need_for_tables()) {
    table_watch_.read_again();
    host_.wake(host::Worker::kStore);
  }
  const Time plugins_due = state_->is_reloaded() ? follow_plugins() : kNever;
  // A standby gets its ticks and samples from the active node.
  const Duration tick_wait = is_serving() ? tick(backlog_wait != kNever) : kNever;
  const Time sample_due = is_serving() ? sample_health() : kNever;
  const Time look_due = watch_problems();
  const Duration pair_wait = pair_ ? step_pair() : kNever;
  const Time inputs_due = inputs_.step(is_serving());
  const Time audit_due = is_serving() ? audit_.step(host_.monotonic()) : kNever;
  const Time contacts_due =
      is_serving() ? contact_watch_.step(machine().engine(), host_.monotonic()) : kNever;
  const Duration snapshot_wait = state_->step_snapshots();
  pass_on_log_entries();
  const Time due = std::min(
      {plugins_due, sample_due, look_due, inputs_due, audit_due, contacts_due, release_waiters()});
  return std::min({host::wait_until(due, host_.monotonic()), backlog_wait, tick_wait, pair_wait,
                   snapshot_wait});
}

void Core::pass_on_log_entries() {
  if (state_->machine().alarm_log().take_news()) {
    host_.wake(host::Worker::kStore);
  }
}

// A pair, a reload and the audit each follow the inputs from `step_engine`. And a reading that came
// after a timer was due would run the timers of all keys.
bool Core::has_only_readings_to_apply() const {
  return !pair_ && state_->is_reloaded() && waiters_.empty() && !surveys_.has_news() &&
         machine().losses().empty() && !computes_in_plugins(plan()) &&
         machine().next_due() > state_->clock().steady();
}

Duration Core::apply_readings() {
  if (!has_only_readings_to_apply() || !state_->applier().step_lightly()) {
    return 0;
  }
  pass_on_log_entries();
  return std::min(host::wait_until(machine().next_due(), state_->clock().steady()),
                  host::wait_until(state_->snapshot_due(), host_.monotonic()));
}

Time Core::follow_plugins() {
  if (const auto swapped = plugin_watch_.step(plan(), machine().engine(), host_.monotonic())) {
    reload(swapped);
  }
  return plugin_watch_.due(plan());
}

Duration Core::step_pair() {
  const bool was_serving = is_serving();
  const Duration wait = pair_->step();
  inputs_.set_safe(pair_->permit().before, pair_->permit().until);
  if (!was_serving && is_serving()) {
    table_watch_.read_again();  // The shut intake has ignored the rows that it read meanwhile.
    host_.wake(host::Worker::kStore);
  }
  return wait;
}

// An engine that is behind needs no ticks, because each input moves its time on.
Duration Core::tick(bool is_behind) {
  const auto wait = [&] {
    return std::max(host::wait_until(machine().next_due(), state_->clock().steady()),
                    host::wait_until(next_tick_, host_.monotonic()));
  };
  if (is_behind) {
    return kNever;
  }
  if (wait() == 0) {
    next_tick_ = host_.monotonic() + kShortestTickGap;
    state_->applier().step(intake_.submit(input::TickInput{}).position + 1);
  }
  return wait();
}

Time Core::sample_health() {
  const Duration overdue = host_.monotonic() - next_sample_;
  if (overdue < 0) {
    return next_sample_;
  }
  next_sample_ += kHealthEvery * (1 + (overdue / kHealthEvery));
  const Stamp now = intake_.now();
  const Stamp last = machine().now();
  if (reads_health(plan())) {
    intake_.submit(input::HealthInput{health_json(status())});
  } else if (now.wall - now.steady != last.wall - last.steady) {
    // The wall clock was stepped. Unless that is journalled, a restart takes it for downtime.
    intake_.submit(input::TickInput{});
  }
  report_trouble();
  return next_sample_;
}

Time Core::watch_problems() {
  constexpr std::uint64_t kLooksBetweenSamples = 30 * kSecond / ProblemWatch::kLookEvery;
  const Duration overdue = host_.monotonic() - next_look_;
  if (overdue < 0) {
    return next_look_;
  }
  next_look_ += ProblemWatch::kLookEvery * (1 + (overdue / ProblemWatch::kLookEvery));
  const DaemonStatus now = status();
  if (looks_ % kLooksBetweenSamples == 0) {
    earlier_status_ = looks_ == 0 ? now : next_earlier_status_;
    next_earlier_status_ = now;
  }
  ++looks_;
  if (is_serving()) {
    problem_watch_.look(find_problems(now, earlier_status_), machine().engine().raised_problems());
  } else {
    problem_watch_.stand_by();
  }
  return next_look_;
}

void Core::report_trouble() {
  const Reported now{intake_.overloads(), intake_.is_pausing(), state_->machine().outbox().total(),
                     state_->missed()};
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
  for (const auto& [sink, loss] : state_->machine().outbox().take_new_losses()) {
    dropped(loss.results + loss.notices,
            fmt::format("outputs as queue_full: limits.queue is reached, and {} has the largest "
                        "backlog; it loses {}",
                        printable(sink), store::describe(loss)));
  }
  dropped(now.outputs.expired - before.outputs.expired,
          "outputs as expired: they waited for longer than their `expire`");
  if (now.missed.write_budget && !before.missed.write_budget) {
    host_.log(host::Severity::kWarning,
              "state.write_budget is exceeded at this hour's pace; a longer state.sync or "
              "`journal: false` writes less");
  }
  if (now.missed.recover_within && !before.missed.recover_within) {
    host_.log(host::Severity::kWarning,
              "a recovery would now take longer than state.recover_within");
  }
}

Status Core::stop() {
  inputs_.stop();
  state_->catch_up(kCatchUpWithin / 2);
  publisher_.step();
  publisher_.close();
  state_->catch_up(kCatchUpWithin / 2);
  if (pair_) {
    pair_->stop();
  }
  report_trouble();
  log_writer_.flush();
  return state_->stop();
}

Duration Core::backlog_age() const {
  const input::Backlog& backlog = state_->backlog();
  return backlog.empty() ? 0 : state_->clock().steady() - backlog.front_time();
}

DaemonStatus Core::status() {
  std::vector<delivery::SinkStatus> sinks = publisher_.status();
  std::ranges::move(inputs_.status(), std::back_inserter(sinks));
  return {.now = intake_.now(),
          .uptime = host_.monotonic() - started_,
          .ready = ready(),
          .sinks = std::move(sinks),
          .backlog_bytes = state_->backlog().bytes(),
          .backlog_age = backlog_age(),
          .input_paused = intake_.is_pausing(),
          .overloads = intake_.overloads(),
          .redeliveries = machine().counts().redeliveries,
          .ids_evicted = machine().ids_evicted(),
          .commands_done = machine().counts().commands_done,
          .commands_refused = machine().counts().commands_refused,
          .outputs = machine().outbox().total(),
          .disk = state_->disk_status(),
          .alarm_log = log_writer_.status(),
          .losses = machine().losses().all(),
          .table_problems = table_watch_.problems(),
          .quarantines = machine().quarantines(),
          .plugin_refusals = plugin_watch_.refusals(),
          .file_is_refused = file_is_refused_,
          .failover = pair_ ? std::optional(pair_->status()) : std::nullopt,
          .engine = machine().engine().stats()};
}

}  // namespace weir::service

// All the state that outlives the daemon, as a function of its inputs: the engine, the redelivery
// filters, the outbox and the alarm log. Running live and recovering are the same calls. One thread
// uses it, except for those last two.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "engine/engine.h"
#include "host/host.h"
#include "host/rationed_log.h"
#include "input/alarm_log.h"
#include "input/crash.h"
#include "input/downtime.h"
#include "input/first_deliveries.h"
#include "input/input.h"
#include "input/losses.h"
#include "input/quarantine.h"
#include "store/outbox.h"
#include "store/snapshots.h"

namespace weir::input {

// Names the rows of the history that a revision may replace.
std::string history_series(std::string_view pipeline, std::span<const Value> key);

// Sees what passes through a machine, and changes nothing. Its arguments live until it returns.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void tapped(std::string_view name, std::string_view json) = 0;
  // A message for the pipelines: no redelivery, and no command.
  virtual void received(Stamp now, const MessageInput& message) = 0;
};

class Machine final : private engine::Sink {
 public:
  struct Counts {
    std::uint64_t results = 0;
    std::uint64_t notices = 0;
    std::uint64_t redeliveries = 0;
    std::uint64_t commands_done = 0;
    std::uint64_t commands_refused = 0;  // On a `command_topic`.
  };

  // It runs `plan` unless a snapshot or an input names another. That may be null if `restore`
  // comes first and leaves it `started`. The state folder has copies of saved plans' plugins.
  Machine(std::shared_ptr<const plan::Plan> plan, std::string state_folder, host::Log& log);

  // Keeps the machine from running into that crash again, even if the journal does not have the
  // fault yet. Call it before the snapshot and the first input.
  void foresee(const Crash& crash);
  // Before any input. Whatever is damaged is logged and left out, and the result is then false.
  // A `configuration` stands in for the snapshot's own.
  bool restore(const store::Snapshot& snapshot,
               std::optional<std::string_view> configuration = std::nullopt);
  store::Snapshot save(bool full);
  // `copy` makes a full snapshot for another machine, and `replace` restores one in place of all
  // that this machine has.
  store::Snapshot copy();
  bool replace(const store::Snapshot& snapshot);

  // False, and logged, if the input could not be used. `after_gap` if those before it are lost.
  bool apply(const store::JournalRecord& record, bool after_gap = false) noexcept;
  // Whether an input with this stamp can be applied.
  static bool is_plausible(Stamp stamp);

  // When an input or snapshot holds the text of this plan, the plan is used and the text is not
  // loaded again.
  void offer(std::shared_ptr<const plan::Plan> plan) { offered_ = std::move(plan); }
  // While replaying it applies delivery marks, and holds back warnings that were logged before.
  void set_replaying(bool replaying) { replaying_ = replaying; }
  // Before the snapshot and the first input. Makes it a copy, whose engine works for `sink` and
  // not for the outbox.
  void divert(engine::Sink& sink) { sink_ = &sink; }
  // Null for none.
  void observe(std::shared_ptr<Observer> observer) { observer_ = std::move(observer); }
  bool set_tapped(std::string_view name, bool tapped);

  // Whether it has had a snapshot or an input. `engine` and `now` require that.
  bool started() const { return engine_ != nullptr; }
  const engine::Engine& engine() const { return *engine_; }
  // The stamp of the last input.
  Stamp now() const { return now_; }
  // The steady time at which it needs a tick, or kNever.
  Time next_due() const {
    return std::min({engine_->next_due(), deliveries_.next_due(), downtime_.next_due()});
  }
  // Of the next input.
  store::Position position() const { return next_.position; }
  // Whether a snapshot of only the changes would be wrong.
  bool needs_full_save() const { return needs_full_save_; }

  store::Outbox& outbox() { return outbox_; }
  const store::Outbox& outbox() const { return outbox_; }
  AlarmLog& alarm_log() { return alarm_log_; }
  const AlarmLog& alarm_log() const { return alarm_log_; }
  const Losses& losses() const { return losses_; }
  // For a copy that is only looked at: a loss that the next start will record.
  void foresee(const Loss& loss) { losses_.add(loss); }
  std::uint64_t ids_evicted() const { return deliveries_.ids().evicted(); }
  const Counts& counts() const { return counts_; }
  std::vector<QuarantineStatus> quarantines() const { return quarantine_.status(engine_->plan()); }
  // Of the last CommandInput, as Engine::command gave it.
  const Result<std::size_t>& command_outcome() const { return command_outcome_; }

 private:
  void publish(const engine::Publication& publication) override;
  void warn(std::string_view message) override;
  void log(const engine::LogEvent& event) override;
  void tapped(std::string_view name, std::string_view json) override;

  void handle(const MessageInput& input);
  void handle(const TickInput& input);
  void handle(const ConnectionInput& input);
  void handle(const NewSessionInput& input);
  void handle(const StartInput& input);
  void handle(const ReloadInput& input);
  void handle(const HealthInput& input);
  void handle(const DoubtInput& input);
  void handle(const DeliveredInput& input);
  void handle(const CommandInput& input);
  void handle(const CommandMessageInput& input);
  void handle(const TableInput& input);
  void handle(const UnheardInput& input);
  void handle(const FaultInput& input);
  void handle(const LossInput& input);
  void handle(const CorrectionInput& input);
  void handle(const ProblemInput& input);
  void handle(const ContactInput& input);

  void begin(const store::JournalRecord& record);
  // Says whether the record's own input is to be applied.
  bool take_faults(const store::JournalRecord& record);
  void release_quarantines();
  // Logs how they differ from the engine's. Null, and reported, if they are damaged.
  std::shared_ptr<const plan::TableRows> decode_rows(const plan::Table& table,
                                                     std::string_view bytes);
  Result<std::size_t> run_command(const engine::Command& command);
  void release_held(bool was_unheard);
  void offer_message(const MessageInput& message, bool is_command);
  void take_message(const MessageInput& message, bool is_command);
  void take_command(const MessageInput& message);
  bool restore_engine(const store::Rows& rows, std::shared_ptr<const plan::Plan> plan);
  std::shared_ptr<const plan::Plan> plan_of(std::string_view expanded);
  // It may be the plan's `inputs_broker`.
  std::optional<std::size_t> broker_index(std::string_view name) const;
  void report(const std::string& problem);

  host::Log& log_;
  host::RationedLog remote_log_;  // For lines that any client of a broker can cause.
  std::string state_folder_;
  std::shared_ptr<Observer> observer_;
  std::set<std::string> tapped_;
  engine::Sink* sink_ = this;
  std::shared_ptr<const plan::Plan> offered_;
  std::optional<Crash> foreseen_;
  Quarantine quarantine_;  // Its bans must outlive the engine.
  std::unique_ptr<engine::Engine> engine_;
  FirstDeliveries deliveries_;
  store::Outbox outbox_;
  AlarmLog alarm_log_;
  Downtime downtime_;
  Losses losses_;
  Stamp now_;
  store::Ticket next_;
  Counts counts_;
  Result<std::size_t> command_outcome_ = std::size_t{0};
  bool needs_full_save_ = true;
  bool replaying_ = false;
  bool sound_ = true;  // Nothing was reported since the last public call began.
};

}  // namespace weir::input

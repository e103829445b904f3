#include "input/machine.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/plural.h"
#include "base/text.h"
#include "config/plugins.h"
#include "engine/key.h"
#include "input/command_text.h"
#include "input/reload_events.h"
#include "plan/search.h"
#include "plan/table_rows.h"
#include "plugin/output.h"
#include "table/changes.h"

namespace weir::input {
namespace {

void log_lost_state(const std::vector<engine::StateChange>& changes, host::Log& log) {
  for (const engine::StateChange& change : changes) {
    if (!change.kept && change.keys > 0) {
      log.log(
          host::Severity::kWarning,
          fmt::format(
              "pipeline {}: the state of {} is lost to the new configuration, in {}{}",
              change.pipeline, printable(change.piece), counted(change.keys, "key"),
              change.raised > 0 ? "; " + counted(change.raised, "raised alert") + " cleared" : ""));
    }
  }
}

// Without this, nobody could tell the true time of the entries that a wrong clock has dated.
void log_clock_step(Stamp last, Stamp now, engine::Sink& sink) {
  const Time expected = last.wall + (now.steady - last.steady);
  if (std::abs(now.wall - expected) >= kMinute) [[unlikely]] {
    const std::array fields{Member{"from", Value::time(std::min(expected, kLastTime))}};
    sink.log({now.wall, "clock_stepped", fields});
  }
}

// No clear will be logged for an alarm that was lost, so a reader must learn which are left.
void log_still_raised(std::span<const std::string> ids, Time wall, engine::Sink& sink) {
  while (!ids.empty()) {
    std::vector<Value> listed(std::min(ids.size(), AlarmLog::kLongestList));
    std::ranges::transform(ids.first(listed.size()), listed.begin(),
                           [](const std::string& id) { return Value::text(id); });
    const std::array fields{Member{"alert_ids", Value::list(listed)}};
    sink.log({wall, "still_raised", fields});
    ids = ids.subspan(listed.size());
  }
}

}  // namespace

std::string history_series(std::string_view pipeline, std::span<const Value> key) {
  std::string series = std::string(pipeline) + "/";
  for (const Value value : key) {
    engine::append_key_id(series, value);
  }
  return series;
}

Machine::Machine(std::shared_ptr<const plan::Plan> plan, std::string state_folder, host::Log& log)
    : log_(log),
      remote_log_(log),
      state_folder_(std::move(state_folder)),
      offered_(std::move(plan)) {}

bool Machine::set_tapped(std::string_view name, bool tapped) {
  const bool exists = engine_->set_tapped(name, tapped);
  if (exists && tapped) {
    tapped_.emplace(name);
  } else {
    tapped_.erase(std::string(name));
  }
  return exists;
}

// An exception must end the process here, where the input that caused it is known.
// NOLINTNEXTLINE(bugprone-exception-escape)
bool Machine::apply(const store::JournalRecord& record, bool after_gap) noexcept {
  const WhereaboutsScope scope(Whereabouts::of(record));
  sound_ = true;
  std::optional<Input> input = decode_input(record.body);
  if (input && is_plausible(record.stamp)) {
    const std::optional<Stamp> last = started() ? std::optional(now_) : std::nullopt;
    begin(record);
    const bool is_wanted = take_faults(record);
    if (downtime_.next_due() <= now_.steady) [[unlikely]] {
      downtime_.advance(now_, std::holds_alternative<TickInput>(*input), *sink_);
    }
    if (last) {
      log_clock_step(*last, now_, *sink_);
    }
    if (after_gap && last) {
      // The lost inputs may have been readings or a restart, so their time does not count as
      // silence.
      engine_->pass_unheard(last->steady, now_);
      deliveries_.note_gap();
    }
    if (is_wanted) {
      if (deliveries_.next_due() <= now_.steady) [[unlikely]] {
        release_held(after_gap || std::holds_alternative<UnheardInput>(*input));
      }
      std::visit([this](const auto& each) { handle(each); }, *input);
    } else {
      deliveries_.skip(message_in(*input), now_.steady);
    }
  } else {
    report(fmt::format("input {} of the journal cannot be read, and is left out", record.position));
  }
  next_ = {record.position + 1};
  return sound_;
}

void Machine::begin(const store::JournalRecord& record) {
  next_ = {record.position};
  if (!engine_) {
    now_ = record.stamp;
    engine_ = std::make_unique<engine::Engine>(offered_, *sink_);
    engine_->start(now_);
  }
  // Steady time can fall only where a journal is pieced together from the remains of two runs.
  now_ = {std::max(record.stamp.steady, now_.steady), record.stamp.wall};
}

// Only a broker that could be heard has shown by its silence that its run of repeats is over.
void Machine::release_held(bool was_unheard) {
  if (was_unheard) {
    deliveries_.wait_longer(now_.steady);
  }
  deliveries_.release(now_.steady, std::bind_front(&Machine::take_message, this));
}

void Machine::handle(const MessageInput& input) { offer_message(input, false); }

void Machine::offer_message(const MessageInput& message, bool is_command) {
  counts_.redeliveries += deliveries_.offer(message, is_command, now_.steady,
                                            std::bind_front(&Machine::take_message, this));
}

void Machine::take_message(const MessageInput& message, bool is_command) {
  if (is_command) {
    take_command(message);
  } else if (const std::optional<std::size_t> broker = broker_index(message.broker)) {
    if (observer_) {
      observer_->received(now_, message);
    }
    engine_->take(now_, engine::Message{broker, message.topic, message.payload, message.retained});
  }
}

void Machine::handle(const TickInput& /*input*/) { engine_->tick(now_); }

void Machine::handle(const UnheardInput& input) {
  engine_->pass_unheard(input.since, now_);
  Downtime::pass_unheard(input.since, now_, *sink_);
}

void Machine::handle(const ConnectionInput& input) {
  if (const std::optional<std::size_t> broker = broker_index(input.broker)) {
    engine_->set_connected(now_, *broker, input.connected);
  }
  downtime_.set_connected(now_, input.broker, input.connected, *sink_);
  if (input.connected) {
    deliveries_.wait_again(input.broker, now_.steady);
  } else {
    deliveries_.stop_waiting(input.broker);
  }
}

void Machine::handle(const NewSessionInput& input) {
  deliveries_.forget_session(input.broker, std::bind_front(&Machine::take_message, this));
}

void Machine::handle(const StartInput& /*input*/) {
  for (std::size_t broker = 0; broker <= engine_->plan().inputs_broker(); ++broker) {
    engine_->set_connected(now_, broker, false);
    deliveries_.stop_waiting(engine_->plan().broker_name(broker));
  }
  engine_->hold_messages();
  downtime_.start(now_, next_.position == 0, engine_->plan(), *sink_);
}

void Machine::handle(const ReloadInput& input) {
  if (const std::shared_ptr<const plan::Plan> plan = plan_of(input.expanded)) {
    if (!replaying_ && plan.get() != &engine_->plan()) {
      log_lost_state(engine_->preview_reload(plan), log_);
    }
    // A new journal names its first plan right after its start.
    if (next_.position != 1) {
      log_reload(engine_->plan(), *plan, now_.wall, *sink_);
    }
    downtime_.follow(now_, *plan, *sink_);
    const std::vector<TableInput> brought = input.tables();
    std::vector<engine::TableSource> sources;
    for (std::size_t index = 0; index < plan->tables.size(); ++index) {
      if (const plan::Table& table = plan->tables[index]; table.kind != plan::Table::Kind::kRows) {
        const auto read = std::ranges::find(brought, table.name, &TableInput::name);
        sources.push_back(
            {index, read == brought.end() ? nullptr : decode_rows(table, read->rows)});
      }
    }
    engine_->reload(now_, plan, quarantine_.stopped_in(*plan), sources);
    release_quarantines();
    needs_full_save_ = true;
  }
}

void Machine::handle(const HealthInput& input) {
  const std::vector<plan::Source>& sources = engine_->plan().sources;
  const auto found = std::ranges::find(sources, plan::kHealthSource, &plan::Source::name);
  if (found != sources.end()) {
    engine_->take(now_, engine::Row{static_cast<std::size_t>(found - sources.begin()), input.json});
  }
}

void Machine::handle(const ProblemInput& input) { engine_->take(now_, input.problem); }

void Machine::handle(const DoubtInput& /*input*/) {
  engine_->doubt_retained();
  deliveries_.note_gap();
}

void Machine::handle(const LossInput& input) {
  const bool is_known = is_plausible({input.recovered_until, input.recovered_until});
  const Loss loss{input.kind, now_.wall, is_known ? input.recovered_until : kNever};
  losses_.add(loss);
  deliveries_.note_gap();
  engine_->doubt_retained();
  const std::string text = loss.text();
  const std::array fields{Member{"reason", Value::text(loss.name())},
                          Member{"message", Value::text(text)}};
  sink_->log({now_.wall, "state_lost", fields});
  log_still_raised(engine_->raised_ids(), now_.wall, *sink_);
  downtime_.restate(now_, *sink_);
  if (!replaying_) {
    log_.log(host::Severity::kError, "state was lost: " + text);
  }
}

void Machine::handle(const CorrectionInput& input) {
  const std::optional<std::size_t> broker = broker_index(input.broker);
  const std::optional<engine::Corrections> corrections =
      engine::Corrections::decode(input.corrections);
  if (broker && *broker != engine_->plan().inputs_broker() && corrections) {
    engine_->correct_retained(now_, *broker, *corrections);
  }
}

void Machine::handle(const ContactInput& input) {
  const std::vector<plan::Contact>& contacts = engine_->plan().contacts;
  const auto found = std::ranges::find(contacts, input.contact, &plan::Contact::name);
  if (found != contacts.end()) {
    engine_->set_failing(now_, static_cast<std::size_t>(found - contacts.begin()), input.failing);
  }
}

void Machine::handle(const DeliveredInput& input) {
  if (replaying_) {
    outbox_.apply(input.sink, input.mark);
    alarm_log_.confirm(input.mark.ticket.position + 1);  // Or the output would not have left.
  }
}

void Machine::handle(const CommandInput& input) {
  const engine::Command command = input.command();
  command_outcome_ = run_command(command);
  if (command_outcome_ && !replaying_) {
    log_.log(host::Severity::kInfo, describe_command(command, *command_outcome_));
  }
}

void Machine::handle(const CommandMessageInput& input) { offer_message(input.message, true); }

void Machine::take_command(const MessageInput& message) {
  if (message.payload.empty()) {
    return;  // Somebody has erased a retained command.
  }
  const Result<engine::Command> command = read_command(message);
  const Result<std::size_t> outcome = command ? run_command(*command) : command.error();
  if (replaying_) {
    return;
  }
  if (outcome) {
    remote_log_.log(now_.steady, host::Severity::kInfo, describe_command(*command, *outcome));
  } else {
    ++counts_.commands_refused;
    remote_log_.log(now_.steady, host::Severity::kWarning,
                    fmt::format("refused a command from the broker {}: {}", message.broker,
                                printable(outcome.error().message, kLongestCommand)));
  }
}

void Machine::handle(const TableInput& input) {
  const std::vector<plan::Table>& tables = engine_->plan().tables;
  const auto table = std::ranges::find(tables, input.name, &plan::Table::name);
  if (table == tables.end() || table->kind == plan::Table::Kind::kRows) {
    return;
  }
  if (auto rows = decode_rows(*table, input.rows)) {
    engine_->set_table(now_, static_cast<std::size_t>(table - tables.begin()), std::move(rows));
  }
}

std::shared_ptr<const plan::TableRows> Machine::decode_rows(const plan::Table& table,
                                                            std::string_view bytes) {
  Result<plan::TableRows> rows = plan::TableRows::decode(bytes, table.key);
  if (!rows) {
    report(fmt::format("table {}: {}", table.name, rows.error().message));
    return nullptr;
  }
  const Result<std::size_t> index = plan::table_named(engine_->plan(), table.name);
  const bool has_same_key = index && engine_->plan().tables[*index].key == table.key;
  if (const auto before = has_same_key ? engine_->table_rows(*index) : nullptr;
      before && !replaying_) {
    if (const std::string changes = table::describe_changes(table, *before, *rows);
        !changes.empty()) {
      log_.log(host::Severity::kInfo, fmt::format("table {} has changed: {}", table.name, changes));
    }
  }
  return std::make_shared<const plan::TableRows>(std::move(*rows));
}

Result<std::size_t> Machine::run_command(const engine::Command& command) {
  Result<std::size_t> outcome = command.verb == engine::Command::Verb::kDismiss
                                    ? losses_.dismiss()
                                    : engine_->command(now_, command);
  if (outcome && command.verb == engine::Command::Verb::kDismiss) {
    const std::array fields{Member{"by", Value::text(command.who)},
                            Member{"why", Value::text(command.why)}};
    sink_->log({now_.wall, "dismissed", fields});
  }
  counts_.commands_done += outcome && !replaying_ ? 1 : 0;
  return outcome;
}

void Machine::publish(const engine::Publication& publication) {
  const std::optional<Duration> expire = publication.output.expire;
  std::string_view queue = publication.broker.name;
  std::string key;
  if (const plan::PluginOutput* to = publication.output.plugin()) {
    queue = to->destination->name;
    key = engine::key_label(publication.key);
  } else if (publication.output.table() != nullptr) {
    queue = plan::kHistoryQueue;
    key = history_series(publication.origin, publication.key);
  }
  const store::Provenance from{key, publication.record.time(), publication.record.has(kRevision)};
  outbox_.add({.ticket = next_,
               .sink = queue,
               .topic = publication.topic,
               .payload = publication.payload,
               .qos = publication.output.qos(),
               .retain = publication.retain,
               .notice = publication.is_notice || publication.is_command,
               .expires = expire ? publication.at.steady + *expire : kNever,
               .provenance = publication.output.is_mqtt() ? std::nullopt : std::optional(from),
               .made = publication.at.wall,
               .alarm = publication.alarm,
               .command = publication.is_command});
  ++next_.ordinal;
  ++(publication.is_notice ? counts_.notices : counts_.results);
}

void Machine::warn(std::string_view message) {
  if (!replaying_) {
    log_.log(host::Severity::kWarning, message);
  }
}

void Machine::log(const engine::LogEvent& event) {
  alarm_log_.add(event, next_.position, replaying_);
}

void Machine::tapped(std::string_view name, std::string_view json) {
  if (observer_) {
    observer_->tapped(name, json);
  }
}

std::shared_ptr<const plan::Plan> Machine::plan_of(std::string_view expanded) {
  if (offered_ && offered_->expanded == expanded) {
    return offered_;
  }
  const config::Loaded loaded = config::load_saved(expanded, state_folder_);
  if (!loaded.plan) {
    report("the saved configuration no longer loads:\n" +
           config::format_diagnostics(loaded.diagnostics));
  }
  return loaded.plan;
}

std::optional<std::size_t> Machine::broker_index(std::string_view name) const {
  const plan::Plan& plan = engine_->plan();
  for (std::size_t broker = 0; broker <= plan.inputs_broker(); ++broker) {
    if (plan.broker_name(broker) == name) {
      return broker;
    }
  }
  return std::nullopt;
}

bool Machine::is_plausible(Stamp stamp) {
  return std::min(stamp.steady, stamp.wall) >= kFirstTime &&
         std::max(stamp.steady, stamp.wall) <= kLastTime;
}

void Machine::report(const std::string& problem) {
  sound_ = false;
  log_.log(host::Severity::kError, problem);
}

}  // namespace weir::input

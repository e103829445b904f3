// The engine is a deterministic function: (state, input) gives (state, outputs). It reads no clock,
// socket or file, and runs on one thread.
//
// Every input carries a stamp, whose `steady` never falls. The engine first does whatever was due
// by then, each thing at its own moment, so a tick left out only delays outputs and never changes
// them. Any change of `wall - steady` is taken as a step of the wall clock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.h"
#include "base/result.h"
#include "base/time.h"
#include "engine/command.h"
#include "engine/corrections.h"
#include "engine/own_problem.h"
#include "engine/sink.h"
#include "engine/stats.h"
#include "plan/plan.h"

namespace weir::engine {

struct Message {
  // In the plan's `brokers`. None in a replay, where sources of every broker may match.
  std::optional<std::size_t> broker;
  std::string_view topic;
  std::string_view payload;
  bool retained = false;
};

// A payload for one source, with fields standing for its named levels: a replayed row, or a sample
// for `$health`.
struct Row {
  std::size_t source = 0;
  std::string_view json;
  bool believe_time = false;  // Whatever `max_ahead` and `max_behind` say.
  Value fields;               // A map, in place of `json`.
  // In place of the input's stamp. It picks between the two readings of a repeated local hour.
  std::optional<Time> arrival;
};

struct OpenWindow {
  const plan::Pipeline& pipeline;
  std::span<const Value> key;
  Time time = 0;
  Value fields;
};

// What was read for the nth table of a plan, which is a file or a database. Null if nothing was,
// and its rows are to come by `set_table`.
struct TableSource {
  std::size_t table = 0;
  std::shared_ptr<const plan::TableRows> rows;
};

enum class Save : std::uint8_t { kChanged, kAll };

struct DeviceQuery;
class Graph;
class Notifications;
class RetainedNotices;
class Tables;

class Engine {
 public:
  // The sink must outlive the engine.
  Engine(std::shared_ptr<const plan::Plan> plan, Sink& sink);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // An engine begins either empty, with `start`, or with `restore` for each saved row in any order
  // and then `restored`, under the plan that saved them. An empty one has every broker connected.
  // A row that fails is left out; the rest stand.
  void start(Stamp now);
  Status restore(std::string_view name, std::string_view bytes);
  Status restored();

  void take(Stamp now, const Message& message);
  void take(Stamp now, const Row& row);
  void take(Stamp now, const OwnProblem& problem);
  void tick(Stamp now);
  // After a restart, disconnect every broker as of `now()`, so that the time away is not silence.
  void set_connected(Stamp now, std::size_t broker, bool connected);
  // A tick, by which no pipeline has been listening since that steady time or the last input.
  void pass_unheard(Time since, Stamp now);
  // The rows of the plan's nth table, which is a file or a database. It has none until this input.
  void set_table(Stamp now, std::size_t table, std::shared_ptr<const plan::TableRows> rows);
  // Whether all the outputs of the plan's nth contact are failing.
  void set_failing(Stamp now, std::size_t contact, bool failing);
  // After a restart: contacts get no message for the time away, but their news with the next input.
  void hold_messages();
  // Swaps the plan, keeping all state that still means the same. Brokers keep their connectedness
  // by name; a new one starts disconnected. The next save must be Save::kAll, into an empty store.
  // The tables in `sources` change in the same instant, and the others keep their rows.
  void reload(Stamp now, std::shared_ptr<const plan::Plan> plan,
              const std::set<std::string>& quarantined = {},
              std::span<const TableSource> sources = {});
  // Stops these sources and pipelines as of the last input, and no others. Each keeps its state and
  // obeys commands, but takes no record, runs no timer and inhibits no alert. This is not saved, so
  // say it again after `restored`, and to `reload`.
  void quarantine(const std::set<std::string>& names);
  // Says how many alarms, keys or cells it applied to, or why it applied to none.
  Result<std::size_t> command(Stamp now, const Command& command);
  // State may have been lost, so the brokers may retain notices that it does not know of, and
  // the policies may disagree with the alerts.
  void doubt_retained();
  // Publishes what a broker was found to lack, and erases what it should not retain.
  void correct_retained(Stamp now, std::size_t broker, const Corrections& corrections);
  // Ends a replay: every step gives up what it holds. No input may follow.
  void finish();

  // kAll puts every row and erases none. kChanged covers what changed since the last save.
  void save(Save what, StateSink& rows);

  // The steady time at which a tick may next have something to do, or kNever.
  Time next_due() const;
  // The stamp of the last input.
  Stamp now() const;
  // The greatest readable record time in a row, for a replay that has no arrival times.
  std::optional<Time> time_of(const Row& row);
  const plan::Plan& plan() const;

  // The rest is for looking inside, and changes no output.

  // As they were read, with no defaults or overrides. Null until they have come.
  std::shared_ptr<const plan::TableRows> table_rows(std::size_t table) const;
  const Tables& tables() const;
  const RetainedNotices& retained() const;
  const Notifications& notifications() const;
  // The `alert_id` of each raised alarm, held back or not. An internal alert has none.
  std::vector<std::string> raised_ids() const;
  // Those for which `$weir` is raised.
  std::set<ProblemKey> raised_problems() const;
  // Visits every key. Leaves out `$weir`, which must not count among the causes of problems.
  Stats stats() const;
  // Writes an object with the first `limit` keys that `selector` matches (see Command::key): their
  // clocks, and each step's state. Writes nothing if it fails. Clocks are read `later` than the
  // last input, or just before the next thing that is due, so looking needs no tick.
  Status describe_keys(std::string_view pipeline, const std::optional<std::string>& selector,
                       std::size_t limit, JsonWriter& json, Duration later = 0) const;
  // Likewise, but only one line a key, for those whose label contains the text `search`.
  Status list_keys(std::string_view pipeline, std::string_view search, std::size_t skip,
                   std::size_t limit, JsonWriter& json, Duration later = 0) const;
  // Writes an object with a page of devices, their alarms, and how many there are of each sort.
  void list_devices(const DeviceQuery& query, JsonWriter& json, Duration later = 0) const;
  // Writes a list of the alarms that are raised, pending, shelved, or cleared but unacknowledged.
  void describe_alerts(JsonWriter& json) const;
  // Shows what each pipeline that writes to a table would write if its open windows closed now,
  // for as long as `take` returns true.
  void preview_windows(const std::function<bool(const OpenWindow&)>& take) const;
  std::vector<StateChange> preview_reload(std::shared_ptr<const plan::Plan> plan) const;
  // Whether Sink::tapped gets the records of a source or pipeline. Says whether there is one.
  bool set_tapped(std::string_view name, bool tapped);

 private:
  std::unique_ptr<Graph> graph_;
};

}  // namespace weir::engine

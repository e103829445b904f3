// What the stages of `compile` and the steps' descriptors share.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/stream.h"
#include "plan/column_reads.h"
#include "plan/compile.h"
#include "plan/draft.h"
#include "plan/lineage.h"

namespace weir::plan {

// A `where` that the records have passed.
struct Filter {
  const draft::Code* condition = nullptr;
  Fingerprint meaning;  // Of its fields, to tell whether a later step has overwritten one.
  Fingerprint passed;   // The stream's meaning after it.
  std::vector<const draft::Field*> then_set;  // By the steps between it and the next filter.
};

// The records at one point of a pipeline: their stream, and what is known of the steps before.
struct Flow {
  Stream stream;
  std::set<std::string> levels;    // Fields that are named levels of a topic.
  std::set<std::string> spanning;  // Those written `{name...}`.
  std::set<std::uint64_t> clocks;  // The fingerprints of the ways that its sources tell time.
  std::vector<Filter> filters;
  Lineage lineage;
  std::set<std::string> alarm_fields;  // Of notices: those that tell one alarm from another.
  std::vector<Join> sides;    // For each join still ahead, what is known of its other side.
  std::string mixed_devices;  // Why one key may stand for several devices; empty if it cannot.
  bool punctual = true;       // It runs on arrival time, and nothing has delayed it.
  Duration wait = 0;          // The `delay` plus `idle` of the pipeline that it leaves.
  bool notices = false;
  bool read_by_alert = false;  // The pipeline that it is in feeds another that has an alert.
  bool after_alert = false;  // Its records may carry a notice's `data`, though they are no notices.
  bool doubtful = false;     // After an error, its key is unknown.

  bool keyed_by(std::string_view name) const;
  // Lets later steps read any field, so that one error causes no others.
  void forget_fields();
};

// Compiles expressions and collects problems. What fails to compile becomes null.
class Compiler {
 public:
  Compiler(const draft::Plan& draft, const Registry& registry, StepCompiler compile_step);

  const draft::Plan& draft() const { return draft_; }
  const Registry& registry() const { return registry_; }

  void error(draft::Origin origin, std::string message, std::string mend = {});
  void error(draft::Origin origin, const expr::SyntaxError& problem);
  void warn(draft::Origin origin, std::string message, std::string mend);
  bool has_errors() const;
  std::vector<Problem> take_problems() { return std::move(problems_); }

  expr::Expression expression(const draft::Code& code, const Stream& stream,
                              expr::MemoryPlan* memory = nullptr);
  expr::Expression condition(const draft::Code& code, const Stream& stream,
                             expr::MemoryPlan& memory);
  std::optional<expr::Template> text(const draft::Template& text, const Stream& stream);
  // Compiles the value and writes the field, unless it is only passed on.
  Assignment assign(const draft::Field& field, const Stream& stream,
                    expr::MemoryPlan* memory = nullptr);
  std::vector<Step> steps(std::span<const draft::Step> drafts, Flow& flow);
  std::vector<Output> outputs(std::span<const draft::Output> drafts, const Flow& flow);
  std::vector<Output> rejects(std::span<const draft::Output> drafts);

  // What the code compiled since the last `take_reads` reads. The calls above note it themselves.
  void note_reads(const expr::Node& tree, const Stream& stream);
  std::span<const FieldPath> reads() const { return reads_; }
  std::vector<FieldPath> take_reads() { return std::exchange(reads_, {}); }
  // The functions that the code compiled since the last `take_calls` uses.
  Calls take_calls() { return std::exchange(calls_, {}); }
  ColumnReadFinder& columns() { return columns_; }

 private:
  void note_reads(const draft::Template& text, const Stream& stream);
  expr::Expression or_null(const Result<expr::Expression, expr::SyntaxError>& compiled,
                           draft::Origin origin, const Stream& stream);

  const draft::Plan& draft_;
  const Registry& registry_;
  StepCompiler compile_step_;
  std::vector<std::string_view> aggregates_;
  std::vector<Problem> problems_;
  std::vector<FieldPath> reads_;
  Calls calls_;
  ColumnReadFinder columns_{registry_};
};

struct StepContext {
  draft::Origin origin;
  std::span<Step> earlier;  // The pipeline's steps so far.
  bool feeds_alert;         // An alert or a switch follows, in this pipeline or a later one.
  Flow& flow;
  Compiler& compiler;
};

// Whether the field's value is the field itself.
bool is_passed_on(const draft::Field& field);
// Such as `[room, device]`.
std::string key_text(std::span<const std::string> key);

// Each of these updates the flow to describe the records that come out.
Source compile_source(const draft::Source& draft, Flow& flow, Compiler& compiler);
// `inputs` holds the flow of each entry of `from` that is known, and `sides` that of each join's
// other side. The result has no `inputs` yet, and has not read from them.
Pipeline compile_pipeline(const draft::Pipeline& draft, std::span<const Flow* const> inputs,
                          std::span<const Flow* const> sides, Flow& flow, Compiler& compiler);
Alerts compile_alert_step(const draft::Alerts& draft, const StepContext& context);
std::optional<Switch> compile_switch_step(const draft::Switch& draft, const StepContext& context);
std::optional<Step> compile_pattern_step(const draft::Pattern& draft, const StepContext& context);

std::vector<KeptValues> compile_watch(std::span<const draft::WatchedKey> written, const Flow& flow,
                                      Compiler& compiler);
std::optional<WatchedTable> compile_watched_table(const draft::Name& name, const Flow& flow,
                                                  Compiler& compiler);

// Prepares `step`, whose input is `input`, and the steps in its reach for being refreshed.
void compile_alert_refresh(const draft::Alerts& written, Alerts& step, Layout& input,
                           const StepContext& context);

// Its place among the draft's tables. Reports a name that is no table's.
std::optional<std::size_t> find_table(const draft::Name& name, Compiler& compiler);
// Likewise among the schedules.
std::optional<std::size_t> find_schedule(const draft::Name& name, Compiler& compiler);
Schedule compile_schedule(const draft::Schedule& draft, Compiler& compiler);

// What the fields that `condition` reads mean, in `layout` as it is now.
Fingerprint meaning_of_fields(const expr::Node& condition, const Layout& layout);
// The filters that pass no record which could clear the alert, each as its `passed`.
std::vector<Fingerprint> find_starving_filters(const draft::Alert& alert, const Flow& flow,
                                               const Registry& registry);
// Once all pipelines are compiled, since a filter may stand in an earlier one than its alert.
void mark_starving_filters(Plan& plan);

// A compiled pipeline beside what it came from, for the checks that need them all.
struct Finished {
  const draft::Pipeline* draft = nullptr;
  Flow flow;
  FieldPaths read_of_data;  // What it, or a pipeline after it, may read of a notice's `data`.
};

// Adds the contacts and policies, once the pipelines and schedules are in the plan.
void compile_notify(Plan& plan, Compiler& compiler);
// Warns of alerts that reach nobody, and of hours with nobody on duty.
void check_audience(const Plan& plan, std::span<const Finished> pipelines, Compiler& compiler);
// Refuses the uses of `$share/GROUP/` that would count a message twice, or not at all.
void check_shared_topics(const Plan& plan, Compiler& compiler);
void check_alert_names(std::span<const Finished> pipelines, Compiler& compiler);
// `pipelines` are in the plan's order.
void check_broker_loops(const Plan& plan, std::span<const Finished> pipelines, Compiler& compiler);

}  // namespace weir::plan

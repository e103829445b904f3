#include "replay/replay.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/json_parser.h"
#include "base/text.h"
#include "base/time_text.h"
#include "cli/commands.h"
#include "cli/configuration.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "cli/replay_journal.h"
#include "cli/replay_query.h"
#include "cli/row_printer.h"
#include "codec/capture.h"
#include "config/keys.h"
#include "replay/summary.h"

namespace weir::cli {
namespace {

constexpr Positional kReplayInputs{
    .name = "INPUT",
    .help = "A capture, - for standard input, or SOURCE=FILE for rows of CSV or JSON Lines",
    .count = Positional::Count::kAny};
constexpr Option kUntilOption{
    .name = "until", .value_name = "TIME", .help = "Run the clock on to this time, and stop there"};

constexpr Option kFormatOption{.name = "format",
                               .value_name = "FORMAT",
                               .help = "Print a `capture`, or for people `csv` or a `table`",
                               .default_value = "capture"};
constexpr Option kDecimalOption{.name = "decimal",
                                .value_name = "MARK",
                                .help = "The decimal mark of CSV: `point` or `comma`",
                                .default_value = "auto"};
constexpr Option kDateOrderOption{
    .name = "date-order",
    .value_name = "ORDER",
    .help = "How to read 01/02/26: `day_first`, `month_first` or `year_first`",
    .default_value = "auto"};

// In the order of its words.
enum class ReplayFormat : std::uint8_t { kCapture, kCsv, kTable };

class ReplayPrinter final : public replay::Observer {
 public:
  ReplayPrinter(RowPrinter* rows, TracePrinter* trace) : rows_(rows), trace_(trace) {}

  engine::Tracer* tracer() override { return trace_ != nullptr ? &trace_->tracer() : nullptr; }

  void publish(const engine::Publication& publication) override {
    if (trace_ != nullptr) {
      trace_->tracer().published(publication);
    }
    if (rows_ != nullptr) {
      add_row(publication);
      return;
    }
    if (shares_terminal_) {
      progress_.hide();
    }
    line_.clear();
    codec::append_capture(
        line_, {publication.at.wall, publication.topic, publication.payload, publication.retain},
        {publication.output.qos(), publication.origin, publication.is_json});
    open_ = print(line_);
  }

  void warn(std::string_view message) override {
    progress_.hide();
    print_aside("warning: " + std::string(message) + "\n");
  }

  void reading(const replay::Progress& progress) override {
    open_ = flush_output();
    if (trace_ == nullptr) {
      progress_.show(progress.bytes_read, progress.bytes_in_all);
    }
  }

  bool wants_stop() const override { return !open_; }

  // Prints what had to wait for the end.
  Status conclude() {
    progress_.hide();
    if (trace_ != nullptr) {
      trace_->conclude();
    }
    return rows_ != nullptr ? rows_->finish() : Status();
  }

 private:
  // The first three names are those of a capture. A result's own fields make way for them.
  void add_row(const engine::Publication& publication) {
    const Arena::Scope scope(arena_);
    rows_->add("tst", Value::time(publication.at.wall));
    rows_->add("pipeline", Value::text(publication.origin));
    rows_->add("topic", Value::text(publication.topic));
    const auto fields = json_.parse(publication.is_json ? publication.payload : "", arena_);
    if (fields && fields->is(Type::kMap)) {
      for (const Member& field : fields->as_map()) {
        const bool is_taken =
            field.name == "tst" || field.name == "pipeline" || field.name == "topic";
        rows_->add((is_taken ? "payload." : "") + std::string(field.name), field.value);
      }
    } else {
      rows_->add("payload", Value::text(publication.payload));
    }
    rows_->end_row();
  }

  static constexpr std::size_t kAnyDepth = 1024;

  RowPrinter* rows_;     // Null for a capture.
  TracePrinter* trace_;  // Null without --trace.
  JsonParser json_{kAnyDepth};
  Arena arena_;
  ProgressBar progress_;
  bool shares_terminal_ = ::isatty(STDOUT_FILENO) == 1;
  bool open_ = true;
  std::string line_;
};

Exit replay_files(const std::shared_ptr<const plan::Plan>& plan, const replay::Request& request,
                  ReplayPrinter& printer) {
  const Result<replay::Outcome, replay::Failure> outcome = replay::replay(plan, request, printer);
  const Status concluded = printer.conclude();
  if (!outcome) {
    const bool is_usage = outcome.error().kind == replay::Failure::Kind::kUsage;
    return fail(is_usage ? Exit::kUsage : Exit::kFailure, outcome.error().message);
  }
  if (!concluded) {
    return fail(Exit::kFailure, concluded.error().message);
  }
  if (flush_output()) {
    print_aside(replay::summarise(*outcome));
  }
  return outcome->bad_lines == 0 && !replay::heavy_loss(outcome->stats) ? Exit::kSuccess
                                                                        : Exit::kFailure;
}

// Sets `choice` to the position of the option's value among `words`.
template <typename Choice>
Status read_choice(const Arguments& arguments, const Option& option, std::string_view words,
                   Choice& choice) {
  const std::vector<std::string_view> choices = config::split_words(words);
  const auto found = std::ranges::find(choices, arguments.value(option));
  if (found == choices.end()) {
    return Error{fmt::format("--{} takes one of: {}", option.name, fmt::join(choices, ", "))};
  }
  choice = static_cast<Choice>(found - choices.begin());
  return {};
}

Exit run_replay(const Arguments& arguments) {
  const std::span<const std::string> inputs = arguments.values(kReplayInputs);
  replay::Request request{.inputs = {inputs.begin(), inputs.end()},
                          .encoding = arguments.value(kEncodingOption)};
  if (arguments.has(kArrivalOption)) {
    request.arrival_column = arguments.value(kArrivalOption);
  }
  ReplayFormat format{};
  for (const Status& read :
       {check_explaining(arguments, !inputs.empty()),
        read_choice(arguments, kFormatOption, "capture csv table", format),
        read_choice(arguments, kDecimalOption, plan::kDecimalWords, request.notation.decimal),
        read_choice(arguments, kDateOrderOption, plan::kDateOrderWords,
                    request.notation.date_order)}) {
    if (!read) {
      return fail(Exit::kUsage, read.error().message);
    }
  }
  if (arguments.has(kUntilOption)) {
    const std::string text = arguments.value(kUntilOption);
    const std::optional<TimeReading> until = read_time(Value::text(text));
    if (!until) {
      return fail(Exit::kUsage, "--until needs a time such as 2026-01-01T12:00:00Z, not `" +
                                    printable(text) + "`");
    }
    request.until = until->time;
  }
  const std::shared_ptr<const plan::Plan> plan =
      arguments.has(kSqlOption) ? load_replay_query(arguments, request.arrival_column)
                                : load_configuration(arguments);
  if (!plan) {
    return Exit::kUsage;
  }
  const auto trace = TracePrinter::make(arguments, *plan);
  if (!trace) {
    return fail(Exit::kUsage, trace.error().message);
  }
  std::optional<RowPrinter> rows;
  if (format != ReplayFormat::kCapture) {
    rows.emplace(format == ReplayFormat::kCsv ? RowPrinter::Style::kCsv
                                              : RowPrinter::Style::kTable);
  }

  ReplayPrinter printer(rows ? &*rows : nullptr, trace->get());
  if (!arguments.has(kJournalOption)) {
    return replay_files(plan, request, printer);
  }
  const Exit code = replay_journal(arguments, *plan, request.until, printer);
  const Status concluded = printer.conclude();
  return concluded ? code : fail(Exit::kFailure, concluded.error().message);
}

}  // namespace

Command replay_command() {
  return {.name = "replay",
          .summary = "Run files through the pipelines on a simulated clock",
          .examples = {{"See what a recorded day would have published",
                        "weir replay -c weir.yaml day.jsonl"},
                       {"Let timers run on after the last message",
                        "weir replay -c weir.yaml day.jsonl --until 2026-01-02T00:00:00Z"},
                       {"Take a CSV file as the payloads of the source `freezers`",
                        "weir replay -c weir.yaml freezers=readings.csv --arrival received"},
                       {"Query a file, with no configuration",
                        "weir replay --sql 'SELECT * FROM log WHERE temp > 8' readings.csv"},
                       {"Open the results in a spreadsheet",
                        "weir replay -c weir.yaml day.jsonl --format csv > results.csv"},
                       {"See what each step makes of one device's records",
                        "weir replay -c weir.yaml day.jsonl --trace --key kitchen/f1"},
                       {"List the alerts that an edit would have changed",
                        "weir replay -c new.yaml --journal --compare"},
                       {"Try pipelines on live traffic, publishing nothing",
                        "mosquitto_sub -t 'site/#' -F %j | weir replay -c weir.yaml -"}},
          .options = {kConfigOption, kEncodingOption, kUntilOption, kArrivalOption, kFormatOption,
                      kDecimalOption, kDateOrderOption, kTraceOption, kTracePipelineOption,
                      kTraceKeyOption, kJournalOption, kStateDirOption, kJournalSinceOption,
                      kCompareOption, kJsonOption, kSqlOption},
          .positionals = {kReplayInputs},
          .run = run_replay};
}

}  // namespace weir::cli

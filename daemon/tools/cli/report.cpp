#include "report/report.h"

#include "base/text.h"
#include "cli/archive.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "os/clocks.h"

namespace weir::cli {
namespace {

constexpr Option kReportSinceOption{
    .name = "since",
    .value_name = "WHEN",
    .help = "Where the period begins: a date, a time, or this long ago"};
constexpr Option kReportUntilOption{
    .name = "until", .value_name = "WHEN", .help = "Where it ends, if before now; not included"};
constexpr Option kMonthOption{
    .name = "month", .value_name = "MONTH", .help = "A whole month, such as 2027-01"};
constexpr Option kReportTableOption{
    .name = "table", .value_name = "NAME", .help = "Only this table of the history"};
constexpr Option kReportZoneOption{
    .name = "timezone",
    .value_name = "ZONE",
    .help = "The zone of its days and times, if not that of this machine"};
constexpr Option kReportFormatOption{.name = "format",
                                     .value_name = "FORMAT",
                                     .help = "Print it as `html`, `csv` or `json`",
                                     .default_value = "html"};

Result<std::string> report_format(const Arguments& arguments) {
  std::string format = arguments.value(kReportFormatOption);
  if (arguments.has(kJsonOption) && arguments.has(kReportFormatOption) && format != "json") {
    return Error{"give either --json or --format"};
  }
  if (format != "html" && format != "csv" && format != "json") {
    return Error{"--format takes one of: html, csv, json"};
  }
  return arguments.has(kJsonOption) ? std::string("json") : std::move(format);
}

Exit run_report(const Arguments& arguments) {
  const Result<std::string> format = report_format(arguments);
  const Time now = os::wall_now();
  const Result<report::Period> period = report::Period::read(
      {arguments.value(kReportSinceOption), arguments.value(kReportUntilOption),
       arguments.value(kMonthOption), arguments.value(kReportZoneOption)},
      now);
  if (!format || !period) {
    return fail(Exit::kUsage, (format ? period.error() : format.error()).message);
  }
  Result<report::Archive> archive = open_archive(arguments, {.subjects = true});
  if (!archive) {
    return fail(Exit::kFailure, archive.error().message);
  }
  const Result<report::Report> made =
      report::make_report(*archive, *period, arguments.value(kReportTableOption), now);
  if (!made) {
    return fail(Exit::kFailure, printable(made.error().message, 1000));
  }
  if (*format == "json") {
    print_json(report::report_json(*made));
  } else {
    print(*format == "csv" ? report::report_csv(*made) : report::report_html(*made));
  }
  return Exit::kSuccess;
}

}  // namespace

Command report_command() {
  return {.name = "report",
          .summary = "Print the record of a period: readings by day, excursions, and alarm health",
          .examples = {{"Make January's record, to print or to send",
                        "weir report --month 2027-01 --timezone Europe/Berlin > january.html"},
                       {"Put the last week of one table into a spreadsheet",
                        "weir report --since 7d --table daily --format csv > week.csv"}},
          .options = {kStateDirOption, kReportSinceOption, kReportUntilOption, kMonthOption,
                      kReportTableOption, kReportZoneOption, kReportFormatOption, kJsonOption},
          .run = run_report};
}

}  // namespace weir::cli

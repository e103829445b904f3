#include "flink/export.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "config/load.h"

namespace weir::cli {
namespace {

constexpr Option kConnectorOption{.name = "connector",
                                  .value_name = "NAME",
                                  .help = "What the job reads and writes: kafka or filesystem",
                                  .default_value = "kafka"};
constexpr Option kKafkaOption{.name = "kafka",
                              .value_name = "HOST:PORT",
                              .help = "Kafka's brokers, with commas between them",
                              .default_value = "localhost:9092"};
constexpr Option kFolderOption{.name = "folder",
                               .value_name = "DIR",
                               .help = "Where the filesystem connector's tables are",
                               .default_value = "data"};
constexpr Option kSampleOption{
    .name = "sample",
    .value_name = "CAPTURE",
    .help = "Take the sources' fields and their types from this capture"};
constexpr Positional kExportedPipelines{.name = "PIPELINE",
                                        .help = "Only this one; by default, all that have outputs",
                                        .count = Positional::Count::kOptional};

Result<flink::Options> export_options(const Arguments& arguments, const plan::Plan& plan) {
  const std::string connector = arguments.value(kConnectorOption);
  if (connector != "kafka" && connector != "filesystem") {
    return Error{"--connector must be kafka or filesystem"};
  }
  const std::span<const std::string> names = arguments.values(kExportedPipelines);
  flink::Options options{
      .connector = connector == "kafka" ? flink::Connector::kKafka : flink::Connector::kFilesystem,
      .brokers = arguments.value(kKafkaOption),
      .folder = arguments.value(kFolderOption),
      .pipelines = {names.begin(), names.end()}};
  const auto is_chosen = [&](const plan::Pipeline& pipeline) {
    return names.empty() ? !pipeline.outputs.empty() : pipeline.name == names.front();
  };
  if (std::ranges::none_of(plan.pipelines, is_chosen)) {
    return Error{names.empty() ? "no pipeline has an output"
                               : "there is no pipeline named '" + printable(names.front()) + "'"};
  }
  if (arguments.has(kSampleOption)) {
    auto schemas =
        flink::read_sample(plan, arguments.value(kSampleOption), arguments.value(kEncodingOption));
    if (!schemas) {
      return schemas.error();
    }
    options.schemas = std::move(*schemas);
  }
  return options;
}

Exit run_export(const Arguments& arguments) {
  std::optional<Error> misuse;
  std::string sql;
  const auto translate = [&](const plan::draft::Plan& draft, const plan::Plan& plan) {
    Result<flink::Options> options = export_options(arguments, plan);
    if (!options) {
      misuse = options.error();
      return std::vector<plan::Problem>();
    }
    flink::Exported exported = flink::export_job(draft, plan, std::move(*options));
    sql = std::move(exported.sql);
    return std::move(exported.problems);
  };
  const config::Loaded loaded = config::load_and_review(arguments.value(kConfigOption), translate,
                                                        arguments.value(kEncodingOption));
  print_aside(config::format_diagnostics(loaded.diagnostics));
  if (misuse || !loaded.plan) {
    return misuse ? fail(Exit::kUsage, misuse->message) : Exit::kUsage;
  }
  // Whoever runs the job may never see the warnings otherwise.
  for (const config::Diagnostic& each : loaded.diagnostics) {
    print(fmt::format("-- {}:{}: {}\n", printable(each.file), each.line, printable(each.message)));
  }
  print(sql);
  return Exit::kSuccess;
}

}  // namespace

Command export_command() {
  return {
      .name = "export",
      .summary = "Print the pipelines as a Flink SQL job",
      .examples = {{"Make a job that reads and writes Kafka",
                    "weir export -c weir.yaml --sample day.jsonl --kafka kafka1:9092 > job.sql"},
                   {"Try one pipeline on files",
                    "weir export too_warm --connector filesystem --folder /tmp/trial"}},
      .options = {kConfigOption, kEncodingOption, kConnectorOption, kKafkaOption, kFolderOption,
                  kSampleOption},
      .positionals = {kExportedPipelines},
      .run = run_export};
}

}  // namespace weir::cli

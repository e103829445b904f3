#include "flink/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "flink/steps.h"

namespace weir::flink {
namespace {

// A top-level column, or a member of one.
struct Nested {
  std::string name;
  std::string type;
  std::string value;
};

// Turns the columns that are named by a path back into rows.
std::vector<Nested> nest(const Relation& relation, const std::string& prefix = {}) {
  std::vector<Nested> members;
  for (const Column& column : relation.columns) {
    if (!column.name.starts_with(prefix)) {
      continue;
    }
    const std::string path = column.name.substr(0, column.name.find('.', prefix.size()));
    Nested member{name_of(path.substr(prefix.size())), std::string(type_name(column.value.type)),
                  column.value.text};
    if (std::ranges::count(members, member.name, &Nested::name) > 0) {
      continue;
    }
    if (path != column.name) {
      std::vector<std::string> types;
      std::vector<std::string> values;
      for (const Nested& inner : nest(relation, path + ".")) {
        types.push_back(inner.name + " " + inner.type);
        values.push_back(inner.value);
      }
      member.type = fmt::format("ROW<{}>", fmt::join(types, ", "));
      member.value = fmt::format("CAST(ROW({}) AS {})", fmt::join(values, ", "), member.type);
    }
    members.push_back(std::move(member));
  }
  return members;
}

std::string declare(const std::string& name, const Relation& shape, std::vector<std::string> lines,
                    std::vector<std::pair<std::string, std::string>> settings,
                    const Options& options) {
  std::vector<std::string> columns;
  for (const Nested& column : nest(shape)) {
    columns.push_back(column.name + " " + column.type);
  }
  lines.insert(lines.begin(), columns.begin(), columns.end());
  if (options.connector == Connector::kKafka) {
    settings.insert(settings.begin(), {{"connector", "kafka"},
                                       {"topic", name},
                                       {"properties.bootstrap.servers", options.brokers}});
  } else {
    settings.insert(settings.begin(),
                    {{"connector", "filesystem"}, {"path", options.folder + "/" + name}});
  }
  settings.insert(settings.end(),
                  {{"format", "json"}, {"json.timestamp-format.standard", "ISO-8601"}});
  std::vector<std::string> pairs;
  pairs.reserve(settings.size());
  for (const auto& [key, value] : settings) {
    pairs.push_back(text_of(key) + " = " + text_of(value));
  }
  return fmt::format("CREATE TEMPORARY TABLE {} (\n  {}\n) WITH (\n  {}\n);\n\n", name_of(name),
                     fmt::join(lines, ",\n  "), fmt::join(pairs, ",\n  "));
}

std::string member_access(const std::string& path) {
  const std::size_t dot = path.find('.');
  return name_of(path.substr(0, dot)) +
         (dot == std::string::npos ? "" : "." + member_access(path.substr(dot + 1)));
}

Relation payload_of(const draft::Source& source, Schema& schema) {
  const std::string& name = source.settings.name;
  for (const TopicPattern& topic : source.settings.topics) {
    for (const std::string& level : topic.names()) {
      schema.columns[level] = SqlType::kText;
    }
  }
  Relation payload{.from = name_of(name), .openings = {{&schema, "", name}}};
  for (auto& [path, type] : schema.columns) {
    if (!schema.has_members(path)) {
      payload.columns.push_back({path, {member_access(path), type}});
      if (type == SqlType::kUnknown) {
        payload.columns.back().value.undecided = {&type};
      }
    }
  }
  return payload;
}

void check_source(const draft::Source& source, const Relation& payload, Job& job) {
  const plan::Source& settings = source.settings;
  if (settings.topics.empty()) {
    job.refuse(source.origin, fmt::format("`{}`", settings.name));
  }
  if (source.dedupe || !settings.each.empty() || !plan::traits_of(settings.format).is_json) {
    job.warn(source.origin, "Flink reads JSON records, and applies no `format`, `each` or `dedupe`",
             "apply them on the gateway that forwards the records");
  }
  if (source.time && settings.timezone && settings.timezone->name() != TimeZone().name()) {
    job.refuse(source.time->origin, "a time that is read in a `timezone`",
               "send epoch numbers, or times with their offset");
  }
  for (const Column& column : payload.columns) {
    if (column.value.type == SqlType::kUnknown) {
      job.warn(source.origin,
               fmt::format("nothing tells the type of `{}`; it is text", column.name),
               "give a capture that has it with --sample");
    }
  }
}

// A computed column can read only stored ones, so the source's `fields` are written out in it.
Sql own_time(const draft::Source& source, Relation payload, Job& job) {
  for (const draft::Field& field : source.fields) {
    payload.put(
        {field.name.text, Scope{job, payload, field.value.origin}.translate(field.value.tree)});
  }
  Sql written = Scope{job, payload, source.time->origin}.translate(source.time->tree);
  if (source.settings.time_unit == TimeUnit::kExcel) {
    job.refuse(source.time->origin, "a time with `time_unit: excel`",
               "send epoch numbers, or times with their offset");
    return written;
  }
  return read_time(written, source.settings.time_unit, job);
}

}  // namespace

Table source_table(const draft::Source& source, Schema& schema, Duration delay,
                   const Options& options, Job& job) {
  const Relation payload = payload_of(source, schema);
  check_source(source, payload, job);
  const bool is_kafka = options.connector == Connector::kKafka;
  const std::string arrival = is_kafka ? "weir_arrival" : "tst";
  std::vector<std::string> lines = {
      arrival + (is_kafka ? " TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'" : " TIMESTAMP_LTZ(3)")};
  lines.push_back(fmt::format("{} AS COALESCE({}{}, TO_TIMESTAMP_LTZ(0, 3))", kTime,
                              source.time ? own_time(source, payload, job).text + ", " : "",
                              arrival));
  // To Flink a record is late when the watermark has reached it, and to Weir only once it has
  // passed.
  lines.push_back(
      fmt::format("WATERMARK FOR {} AS {}", kTime, moved(kTime, -delay - kMillisecond)));
  std::vector<std::pair<std::string, std::string>> settings = {
      {"json.ignore-parse-errors", "true"}};
  if (is_kafka) {
    settings.emplace_back("scan.startup.mode", "earliest-offset");
  }

  job.begin(source.settings.name);
  Relation records = export_set(source.fields, job.settle(payload), job);
  if (source.by) {
    records = export_set(*source.by, std::move(records), job);
  }
  return {declare(source.settings.name, payload, lines, settings, options), std::move(records)};
}

std::string sink_table(const std::string& name, const Relation& results, const Options& options) {
  std::vector<std::pair<std::string, std::string>> settings;
  if (options.connector == Connector::kKafka && !results.key.empty()) {
    settings = {{"key.format", "json"},
                {"key.fields", fmt::to_string(fmt::join(results.key, ";"))}};
  }
  return declare(name, results, {}, settings, options);
}

std::string insert_into(const std::string& name, const Relation& results, const Job& job) {
  std::vector<std::string> values;
  for (const Nested& column : nest(results)) {
    values.push_back(column.value);
  }
  return fmt::format("INSERT INTO {}\n{}SELECT {} FROM {};\n\n", name_of(name),
                     job.preamble(results), fmt::join(values, ", "), results.from);
}

}  // namespace weir::flink

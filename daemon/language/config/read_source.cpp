#include <fmt/format.h>

#include <algorithm>

#include "config/readers.h"
#include "config/values.h"
#include "expr/parse.h"

namespace weir::config {
namespace {

// The formats' names, with spaces between them.
constexpr auto kFormatNames = [] {
  std::array<char, 256> text{};
  std::size_t size = 0;
  for (const plan::FormatTraits& format : plan::kFormats) {
    std::ranges::copy(format.name, &text.at(size));
    size += format.name.size();
    text.at(size++) = &format == &plan::kFormats.back() ? '\0' : ' ';
  }
  return text;
}();

constexpr auto kSourceKeys = std::to_array<Key>({
    safe({"topic", kTexts, "", "Topic filters; {name} and {name...} make levels into fields"}),
    safe({"exclude", kTexts, "", "Topic filters to leave out"}),
    safe({"broker", kText, "", "The broker's name; by default the first"}),
    safe({"qos", kChoice, "1", "The MQTT quality of service", "0 1 2"}),
    safe({"format", kChoice, "auto", "How payloads are read", kFormatNames.data()}),
    safe({"columns", kTexts, "", "For `csv`: the names of the cells, if payloads have no header"}),
    safe({"rebirth", kPeriod, "1m",
          "For `sparkplug`: asks a node for its births, at most this often", "never"}),
    safe({"historical", kChoice, "skip", "For `sparkplug`: what becomes of stored values",
          "skip keep"}),
    safe({"each", kTexts, "", "Paths of lists whose elements become records, outermost first"}),
    safe({"fields", kFields, "", "Fields to add or replace, before `time` and `by` are read"}),
    safe({"by", kFieldList, "", "The key that pipelines get; by default the named levels"}),
    safe({"time", kExpression, "", "The record's own time; by default its arrival"}),
    safe({"time_unit", kChoice, "auto", "What a numeric time counts", "auto s ms us ns excel"}),
    safe(kDateOrderKey),
    safe(kDecimalKey),
    safe({"timezone", kText, "", "The zone of times written without one; by default UTC"}),
    safe({"max_ahead", kDuration, "1m", "A time further ahead of arrival is not believed"}),
    safe({"max_behind", kDuration, "30d", "A time further behind arrival is not believed"}),
    safe({"retained", kChoice, "new", "Which stored messages to read", "new skip always"}),
    safe({"dedupe", kExpression, "", "Drops a record that repeats this value on its topic"}),
    safe({"dedupe_by", kFieldList, "",
          "The fields within which `dedupe` compares; by default the topic"}),
    safe({"dedupe_within", kPeriod, "10m", "How long `dedupe` remembers a value"}),
    safe(nested("rejects", kSections, kOutputSection, "Where to publish what the source drops")),
});

std::vector<TopicPattern> read_patterns(const Section& section, std::string_view key) {
  std::vector<TopicPattern> patterns;
  for (const Node* node : section.scalars(key)) {
    if (const Result<TopicPattern> pattern = TopicPattern::parse(node->text)) {
      patterns.push_back(*pattern);
    } else {
      section.report().error(*node, pattern.error().message);
    }
  }
  return patterns;
}

// False if `node` is more than a field with members and fixed positions.
bool append_path(const expr::Node& node, plan::Path& path) {
  using Kind = expr::Node::Kind;
  if (node.kind == Kind::kField ||
      (node.kind == Kind::kMember && append_path(node.operands[0], path))) {
    path.emplace_back(node.name);
    return true;
  }
  if (node.kind != Kind::kIndex || !append_path(node.operands[0], path)) {
    return false;
  }
  const Value index = node.operands[1].value.get();
  if (!index.is(Type::kInt) || !std::in_range<std::uint32_t>(index.as_int())) {
    return false;
  }
  path.emplace_back(static_cast<std::size_t>(index.as_int()));
  return true;
}

plan::Path read_path(const Node& node, Report& report) {
  // With a field in the place of `$`, every path is an expression.
  const bool from_root = node.text.starts_with('$');
  const auto tree = expr::parse_expression(from_root ? "_" + node.text.substr(1) : node.text);
  plan::Path path;
  if (!tree) {
    report.error(node, tree.error());
  } else if (!append_path(*tree, path) || (from_root && std::get<std::string>(path[0]) != "_")) {
    report.error(node, "this is not a path",
                 "write one such as readings, data.items[0].values or `odd-name`, or $ for the "
                 "whole payload");
  } else if (from_root) {
    path.erase(path.begin());
  }
  return path;
}

void read_format_settings(const Section& section, plan::Source& source) {
  for (const Node* column : section.scalars("columns")) {
    if (!column->text.empty() && std::ranges::count(source.columns, column->text) > 0) {
      section.report().error(*column, "this column is repeated", "write \"\" for one to leave out");
    }
    source.columns.push_back(column->text);
  }
  if (section.says("rebirth", "never")) {
    source.rebirth = kNever;
  } else {
    section.read("rebirth", source.rebirth);
  }
  section.read("historical", source.keeps_historical);
  const plan::FormatTraits& format = plan::traits_of(source.format);
  if (!format.instead_of_each.empty()) {
    section.refuse("each", fmt::format("finds no list in the format `{}`", format.name),
                   format.instead_of_each);
  }
  for (const plan::FormatTraits& other : plan::kFormats) {
    if (other.name != format.name) {
      section.refuse(other.own_keys, fmt::format("is only for the format `{}`", other.name),
                     fmt::format("add `format: {}`", other.name));
    }
  }
}

void warn_if_unused(const Section& section, std::string_view keys, std::string_view needed) {
  for (const std::string_view key : split_words(keys)) {
    if (section.has(key) && !section.has(needed) && section.understood()) {
      section.report().warn(*section.find(key)->name,
                            fmt::format("`{}` does nothing without `{}`", key, needed),
                            fmt::format("add `{}`, or remove `{}`", needed, key));
    }
  }
}

}  // namespace

constexpr Keys kSourceSection{"source", "a source", kSourceKeys, "topic"};

plan::draft::Source read_source(const Section& section, const plan::draft::Plan& plan) {
  plan::draft::Source source{.origin = section.title().id,
                             .fields = section.fields("fields").value_or(plan::draft::Fields()),
                             .by = section.fields("by"),
                             .time = section.code("time"),
                             .dedupe = section.code("dedupe"),
                             .dedupe_by = section.fields("dedupe_by"),
                             .rejects = read_outputs(section, "rejects", plan)};
  plan::Source& settings = source.settings;
  settings.name = section.title().text;
  settings.topics = read_patterns(section, "topic");
  settings.exclude = read_patterns(section, "exclude");
  const bool reads_inputs = section.says("broker", plan::kInputsBroker);
  settings.broker = reads_inputs ? plan.settings.inputs_broker() : read_broker_name(section, plan);
  settings.timezone = section.time_zone("timezone");
  for (const Node* path : section.scalars("each")) {
    settings.each.push_back(read_path(*path, section.report()));
  }
  section.read("qos", settings.qos);
  section.read("format", settings.format);
  section.read("time_unit", settings.time_unit);
  section.read("date_order", settings.notation.date_order);
  section.read("decimal", settings.notation.decimal);
  section.read("max_ahead", settings.max_ahead);
  section.read("max_behind", settings.max_behind);
  section.read("retained", settings.retained);
  section.read("dedupe_within", settings.dedupe_within);

  read_format_settings(section, settings);
  if (reads_inputs && settings.format == plan::Format::kSparkplug) {
    section.refuse("format", "cannot be `sparkplug` for an input, since that needs a broker");
  }
  warn_if_unused(section, "timezone max_ahead max_behind", "time");
  if (!plan::traits_of(settings.format).uses_time_unit) {
    warn_if_unused(section, "time_unit", "time");
  }
  warn_if_unused(section, "dedupe_by dedupe_within", "dedupe");
  source.doubtful = !section.understood() || settings.topics.empty() ||
                    settings.topics.size() != section.items("topic").size() ||
                    section.has("by") != source.by.has_value();
  return source;
}

}  // namespace weir::config

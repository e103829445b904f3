// A table's `columns`.
#include <fmt/format.h>

#include <algorithm>

#include "config/readers.h"
#include "config/values.h"
#include "plan/columns.h"

namespace weir::config {
namespace {

constexpr auto kColumnKeys = std::to_array<Key>({
    safe({"type", kChoice, "", "What its cells hold", plan::kColumnKindWords}),
    safe({"min", kText, "", "The least number or duration allowed"}),
    safe({"max", kText, "", "The greatest number or duration allowed"}),
    safe({"choices", kTexts, "", "The only values allowed"}),
    safe({"default", kAnything, "", "Stands in for an empty cell; null lets it stay empty"}),
    safe({"unit", kText, "", "Shown beside its values, such as °C"}),
    safe({"label", kText, "", "Its name for people"}),
    safe({"editable", kBoolean, "false", "Whether `weir set` may change its cells"}),
});

// A value that the column holds as far as it has been read; null after an error. As text, it is
// spared YAML's guesses, and a duration needs its unit.
KeptValue read_column_value(const Node& node, std::string_view what, const plan::Column& column,
                            Report& report) {
  if (!expect_scalar(node, fmt::format("a value for {}", what), report)) {
    return {};
  }
  Arena arena;
  const Result<Value> value = plan::checked_cell(column, Value::text(node.text), arena);
  if (!value) {
    report.error(node, fmt::format("{} {}", what, value.error().message));
    return {};
  }
  return KeptValue(*value);
}

void read_column_bounds(const Section& section, plan::Column& column) {
  if (column.kind != plan::Column::Kind::kNumber && column.kind != plan::Column::Kind::kDuration) {
    section.refuse("min max", "is only for a number or a duration");
    return;
  }
  if (const Section::Given* least = section.find("min")) {
    column.min = read_column_value(*least->value, "`min`", column, section.report());
  }
  if (const Section::Given* most = section.find("max")) {
    column.max = read_column_value(*most->value, "`max`", column, section.report());
  }
}

void read_column_choices(const Section& section, plan::Column& column) {
  std::vector<KeptValue> choices;
  for (const Node* choice : section.items("choices")) {
    choices.push_back(read_column_value(*choice, "a choice", column, section.report()));
  }
  if (choices.empty()) {
    section.refuse("choices", "needs at least one value");
  }
  column.choices = std::move(choices);
}

void read_column_default(const Section& section, plan::Column& column) {
  if (const Section::Given* given = section.find("default")) {
    const Node& node = *given->value;
    const bool is_empty =
        node.is(Node::Kind::kNull) || (node.is(Node::Kind::kScalar) && node.text.empty());
    column.fallback =
        is_empty ? KeptValue() : read_column_value(node, "`default`", column, section.report());
  }
}

}  // namespace

constexpr Keys kColumnSection{"column", "a column", kColumnKeys, "type", "type"};

std::vector<plan::Column> read_columns(const Section& table, const std::vector<std::string>& key) {
  std::vector<plan::Column> columns;
  for (const Section& section : table.sections("columns")) {
    const std::optional<std::int64_t> kind = section.quantity("type");
    if (!kind) {
      continue;
    }
    plan::Column column{.name = section.title().text,
                        .kind = static_cast<plan::Column::Kind>(*kind)};
    read_column_bounds(section, column);
    read_column_choices(section, column);
    read_column_default(section, column);
    section.read("unit", column.unit);
    section.read("label", column.label);
    section.read("editable", column.editable);
    if (std::ranges::count(key, column.name) > 0) {
      section.refuse(column.editable ? "editable default" : "default", "is not for a key column");
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace weir::config

#include "flink/relation.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace weir::flink {
namespace {

bool is_within(std::string_view path, const std::string& field) {
  return path == field || path.starts_with(field + ".");
}

std::string converted_text(const Sql& value, SqlType type) {
  const bool is_number = type == SqlType::kDouble || type == SqlType::kInt;
  if (type == SqlType::kText && value.type == SqlType::kDouble) {
    return fmt::format("REGEXP_REPLACE(CAST({} AS STRING), '[.]0$', '')", value.text);
  }
  if (type == SqlType::kText && value.type == SqlType::kBool) {
    return fmt::format("LOWER(CAST({} AS STRING))", value.text);
  }
  if (type == SqlType::kText && value.type == SqlType::kTime) {
    return fmt::format("REPLACE(DATE_FORMAT({}, 'yyyy-MM-dd''T''HH:mm:ss.SSS''Z'''), '.000Z', 'Z')",
                       value.text);
  }
  if (type == SqlType::kBool && value.type == SqlType::kText) {
    return fmt::format("CASE {} WHEN 'true' THEN TRUE WHEN 'false' THEN FALSE END", value.text);
  }
  if (is_number && value.type == SqlType::kText) {
    return fmt::format("CAST(TRY_CAST({} AS DOUBLE) AS {})", value.text, type_name(type));
  }
  const bool from_number = value.type == SqlType::kDouble || value.type == SqlType::kInt;
  const bool converts = from_number && (is_number || type == SqlType::kText);
  return fmt::format("CAST({} AS {})", converts ? value.text : "NULL", type_name(type));
}

}  // namespace

const Column* Relation::find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

void Relation::put(Column column) {
  drop(column.name);
  columns.push_back(std::move(column));
}

void Relation::drop(const std::string& name) {
  std::erase_if(columns, [&](const Column& column) { return is_within(column.name, name); });
}

std::vector<Column> Relation::field(const std::string& name) const {
  std::vector<Column> parts = columns;
  std::erase_if(parts, [&](const Column& column) { return !is_within(column.name, name); });
  return parts;
}

Sql Relation::time_value() const {
  return {moved(fmt::format("CAST({} AS TIMESTAMP_LTZ(3))", time), time_lag), SqlType::kTime};
}

std::string Relation::key_list(std::string_view before, std::string_view after) const {
  std::vector<std::string> parts;
  for (const std::string& name : key) {
    const Column* column = find(name);
    parts.push_back(column != nullptr ? column->value.text : name_of(name));
  }
  return parts.empty() ? "" : fmt::format("{}{}{}", before, fmt::join(parts, ", "), after);
}

void Job::refuse(draft::Origin origin, std::string_view what, std::string mend,
                 std::optional<std::size_t> offset) {
  problems_.push_back(
      {origin, offset, fmt::format("{} cannot be exported to Flink", what), std::move(mend)});
}

void Job::warn(draft::Origin origin, std::string message, std::string mend) {
  problems_.push_back({origin, std::nullopt, std::move(message), std::move(mend), true});
}

Sql Job::convert(Sql value, SqlType type) {
  if (value.type == type || type == SqlType::kUnknown) {
    return value;
  }
  // A payload holds no times, and may hold a fraction wherever it holds a number.
  const SqlType stored = type == SqlType::kInt ? SqlType::kDouble : type;
  for (SqlType* column : value.undecided) {
    has_learned_ = has_learned_ || *column == SqlType::kUnknown;
    if (*column == SqlType::kUnknown) {
      *column = stored == SqlType::kTime ? SqlType::kText : stored;
    }
  }
  return {converted_text(value, type), type};
}

std::optional<Sql> Job::read(const Relation& input, const std::string& path) {
  if (const Column* column = input.find(path)) {
    return column->value;
  }
  std::optional<std::size_t> longest;
  for (const Relation::Opening& opening : input.openings) {
    if (path.starts_with(opening.prefix)) {
      longest = std::max(longest, std::optional(opening.prefix.size()));
    }
  }
  for (const Relation::Opening& opening : input.openings) {
    if (path.starts_with(opening.prefix) && opening.prefix.size() == longest) {
      const std::string own = path.substr(opening.prefix.size());
      has_learned_ = (!opening.schema->left_out.contains(own) &&
                      opening.schema->columns.try_emplace(own).second) ||
                     has_learned_;
    }
  }
  return std::nullopt;
}

Relation Job::define(Relation shape, std::string query) {
  const auto earlier = std::ranges::count_if(
      queries_, [&](const SubQuery& each) { return each.name.starts_with(owner_ + " "); });
  shape.needs.insert(queries_.size());
  queries_.push_back({fmt::format("{} {}", owner_, earlier + 1), std::move(query)});
  shape.from = name_of(queries_.back().name);
  shape.time = kTime;
  for (Column& column : shape.columns) {
    column.value.text = name_of(column.name);
  }
  return shape;
}

Relation Job::settle(const Relation& input, std::string_view rest) {
  return define(input, fmt::format("{}{}{}", select_all(input), rest.empty() ? "" : "\n  ", rest));
}

Relation Job::merge(std::vector<Relation> inputs) {
  if (inputs.size() == 1) {
    return std::move(inputs.front());
  }
  Relation all{.key = inputs.front().key, .time_lag = inputs.front().time_lag};
  for (const Relation& input : inputs) {
    for (const Column& column : input.columns) {
      const Column* known = all.find(column.name);
      if (known == nullptr || known->value.type == SqlType::kUnknown ||
          column.value.type == SqlType::kText ||
          (known->value.type == SqlType::kInt && column.value.type == SqlType::kDouble)) {
        all.put(column);
      }
    }
    all.openings.insert(all.openings.end(), input.openings.begin(), input.openings.end());
    all.needs.insert(input.needs.begin(), input.needs.end());
    all.counts = all.counts || input.counts;
  }
  std::vector<std::string> parts;
  for (Relation& input : inputs) {
    std::vector<Column> aligned;
    for (const Column& column : all.columns) {
      const Column* own = input.find(column.name);
      const Sql missing{fmt::format("CAST(NULL AS {})", type_name(column.value.type))};
      aligned.push_back(
          {column.name, own != nullptr ? convert(own->value, column.value.type) : missing});
    }
    input.columns = std::move(aligned);
    parts.push_back(select_all(input));
  }
  return define(all, fmt::format("{}", fmt::join(parts, "\n  UNION ALL\n  ")));
}

std::string Job::preamble(const Relation& relation) const {
  std::string text;
  for (const std::size_t index : relation.needs) {
    text += fmt::format("{} {} AS (\n  {})", text.empty() ? "WITH" : ",",
                        name_of(queries_[index].name), queries_[index].text);
  }
  return text.empty() ? text : text + "\n";
}

std::string select_all(const Relation& relation) {
  std::string text = "SELECT";
  const auto add = [&](const std::string& value, std::string_view name) {
    text += value == name ? " " + value : fmt::format("\n    {} AS {}", value, name);
  };
  for (const Column& column : relation.columns) {
    add(column.value.text, name_of(column.name));
    text += ',';
  }
  add(relation.time, kTime);
  return fmt::format("{}\n  FROM {}", text, relation.from);
}

}  // namespace weir::flink

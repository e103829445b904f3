#include "control/table_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/value_text.h"
#include "engine/cell_edit.h"
#include "engine/tables.h"
#include "input/command_text.h"
#include "plan/columns.h"
#include "plan/overrides.h"
#include "plan/search.h"

namespace weir::control {
namespace {

// This is limited because the engine waits while they are described.
constexpr std::int64_t kMostTableRows = 1000;

struct RowPage {
  std::optional<engine::RowSelector> key;
  std::string search;
  bool only_changed = false;
  std::size_t skip = 0;
  std::size_t limit = 0;
};

Result<RowPage> read_row_page(const Document& request, const plan::Table& table) {
  const Value limit =
      request["limit"].is_null() ? Value::integer(kMostTableRows) : request["limit"];
  if (!limit.is(Type::kInt) || limit.as_int() < 1 || limit.as_int() > kMostTableRows) {
    return Error{fmt::format("the limit must be from 1 to {}", kMostTableRows)};
  }
  const Value skip = request["skip"].is_null() ? Value::integer(0) : request["skip"];
  if (!skip.is(Type::kInt) || !std::in_range<std::uint32_t>(skip.as_int())) {
    return Error{"`skip` must be a count"};
  }
  RowPage page{.search = request["search"].is_null() ? "" : to_text(request["search"]),
               .only_changed = request["changed"] == Value::boolean(true),
               .skip = static_cast<std::size_t>(skip.as_int()),
               .limit = static_cast<std::size_t>(limit.as_int())};
  if (const std::optional<std::string> key = input::key_selector(request["key"])) {
    page.key.emplace(table, *key);
  }
  return page;
}

// Cells are written as `set` takes them.
class TableJson {
 public:
  TableJson(const engine::Engine& engine, std::size_t table, JsonWriter& json)
      : table_(engine.plan().tables[table]),
        rows_(engine.tables().rows(table).get()),
        source_(engine.tables().source(table).get()),
        overrides_(engine.tables().overrides(table)),
        json_(json) {}

  // These two write members into an object that is open.
  void write_outline() {
    json_.key("name").text(table_.name);
    json_.key("read").boolean(rows_ != nullptr);
    write_count(json_, "row_count", rows_ != nullptr ? rows_->size() : 0);
    write_count(json_, "changed_cells", overrides_.size());
    json_.key("columns").begin_list();
    for (const std::string& name : column_names()) {
      write_column(name);
    }
    json_.end_list();
  }

  void write_rows(const RowPage& page) {
    std::size_t matched = 0;
    json_.key("rows").begin_list();
    for (std::size_t index = 0; rows_ != nullptr && index < rows_->size(); ++index) {
      const Arena::Scope scope(arena_);
      const Value row = rows_->row(index, arena_);
      const std::vector<std::string> key = plan::key_of_row(table_, row);
      if (!is_wanted(page, row, key)) {
        continue;
      }
      if (matched >= page.skip && matched - page.skip < page.limit) {
        write_row(row, key);
      }
      ++matched;
    }
    json_.end_list();
    write_count(json_, "matched", matched);
  }

 private:
  std::vector<std::string> column_names() const {
    std::vector<std::string> names = table_.key;
    const auto add = [&](const std::string& name) {
      if (std::ranges::count(names, name) == 0) {
        names.push_back(name);
      }
    };
    if (rows_ != nullptr) {
      std::ranges::for_each(rows_->columns(), add);
    }
    std::ranges::for_each(table_.columns, add, &plan::Column::name);
    return names;
  }

  void write_cell(std::string_view member, const plan::Column* column, Value cell) {
    json_.key(member).value(plan::written_cell(column, cell, arena_));
  }

  void write_column(const std::string& name) {
    const plan::Column* column = plan::find_column(table_, name);
    json_.begin_object();
    json_.key("name").text(name);
    json_.key("key").boolean(std::ranges::count(table_.key, name) > 0);
    json_.key("editable").boolean(column != nullptr && column->editable);
    if (column != nullptr) {
      write_declaration(*column);
    }
    json_.end_object();
  }

  void write_declaration(const plan::Column& column) {
    json_.key("type").text(plan::word_for(column.kind));
    json_.key("label").text(column.label.empty() ? column.name : column.label);
    json_.key("unit").text(column.unit);
    write_cell("min", &column, column.min.get());
    write_cell("max", &column, column.max.get());
    if (column.fallback) {
      write_cell("default", &column, column.fallback->get());
    }
    json_.key("choices").begin_list();
    for (const KeptValue& choice : column.choices) {
      json_.value(plan::written_cell(&column, choice.get(), arena_));
    }
    json_.end_list();
  }

  bool is_wanted(const RowPage& page, Value row, const std::vector<std::string>& key) const {
    const auto first = overrides_.lower_bound({.key = key});
    const bool is_changed = first != overrides_.end() && first->first.key == key;
    return (is_changed || !page.only_changed) && (!page.key || page.key->matches(row)) &&
           fmt::to_string(fmt::join(key, "/")).find(page.search) != std::string::npos;
  }

  void write_row(Value row, const std::vector<std::string>& key) {
    json_.begin_object();
    json_.key("key").text(fmt::to_string(fmt::join(key, "/")));
    json_.key("cells").begin_object();
    for (const Member& cell : row.as_map()) {
      write_cell(cell.name, plan::find_column(table_, cell.name), cell.value);
    }
    json_.end_object();
    json_.key("changed").begin_object();
    for (const plan::Column& column : table_.columns) {
      if (const auto set = overrides_.find({key, column.name}); set != overrides_.end()) {
        json_.key(column.name).begin_object();
        write_cell("original", &column,
                   plan::cell_in_force(column, plan::find_row(*source_, key, arena_), arena_));
        json_.key("by").text(set->second.who);
        json_.key("why").text(set->second.why);
        json_.key("at").time(set->second.at);
        json_.end_object();
      }
    }
    json_.end_object();
    json_.end_object();
  }

  const plan::Table& table_;
  const plan::TableRows* rows_;
  const plan::TableRows* source_;
  const plan::Overrides& overrides_;
  JsonWriter& json_;
  Arena arena_;
};

std::string outlines_json(const engine::Engine& engine) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("tables").begin_list();
  for (std::size_t table = 0; table < engine.plan().tables.size(); ++table) {
    json.begin_object();
    TableJson(engine, table, json).write_outline();
    json.end_object();
  }
  json.end_list();
  json.end_object();
  return text;
}

}  // namespace

Outcome table_json(const Document& request, const engine::Engine& engine) {
  if (request["table"].is_null()) {
    return outlines_json(engine);
  }
  const Result<std::size_t> table = plan::table_named(engine.plan(), to_text(request["table"]));
  if (!table) {
    return Failure{Failure::Code::kRefused, table.error().message};
  }
  const Result<RowPage> page = read_row_page(request, engine.plan().tables[*table]);
  if (!page) {
    return Failure{Failure::Code::kBadRequest, page.error().message};
  }
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  TableJson writer(engine, *table, json);
  writer.write_outline();
  writer.write_rows(*page);
  json.end_object();
  return text;
}

}  // namespace weir::control

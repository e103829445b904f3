#include "engine/cell_edit.h"

#include <fmt/format.h>

#include <utility>

#include "base/bytes.h"
#include "base/text.h"
#include "base/value_text.h"
#include "engine/key.h"
#include "plan/column_reads.h"
#include "plan/columns.h"
#include "plan/compile.h"
#include "plan/overrides.h"

namespace weir::engine {
namespace {

// A key that picks several rows is refused, as a slip must not move a whole site's limits.
Result<Value> sole_row(const plan::Table& table, const plan::TableRows& source,
                       const std::string& key, Arena& arena) {
  const RowSelector selector(table, key);
  std::size_t found = 0;
  std::size_t count = 0;
  for (std::size_t index = 0; index < source.size(); ++index) {
    const Arena::Scope scope(arena);
    if (selector.matches(source.row(index, arena))) {
      found = index;
      ++count;
    }
  }
  if (count == 1) {
    return source.row(found, arena);
  }
  return Error{fmt::format("the table `{}` has {} for `{}`; name one by its {}", table.name,
                           count == 0 ? "no row" : fmt::format("{} rows", count), printable(key),
                           fmt::join(table.key, "/"))};
}

Result<const plan::Column*> editable_column(const plan::Table& table, std::string_view name) {
  std::vector<std::string_view> editable;
  for (const plan::Column& column : table.columns) {
    if (column.editable && column.name == name) {
      return &column;
    }
    if (column.editable) {
      editable.emplace_back(column.name);
    }
  }
  const std::string mend = editable.empty() ? "mark one `editable` under its `columns`"
                                            : plan::suggest_among(name, editable);
  return Error{fmt::format("the table `{}` has no editable column `{}`{}{}", table.name,
                           printable(name), mend.empty() ? "" : "; ", mend)};
}

// A sender's template that lacks its value must not bring a default into force.
Result<Value> value_to_set(const plan::Column& column, Value given, Arena& arena) {
  Result<Value> value = plan::typed_cell(column, given, arena);
  if (value && value->is_null() && (!column.fallback || !column.fallback->get().is_null())) {
    return Error{"cannot be empty; reset it to go back to the table's own value"};
  }
  if (value && value->is(Type::kText) && value->as_text().size() > plan::kLongestOverride) {
    return Error{fmt::format("cannot have more than {} bytes", plan::kLongestOverride)};
  }
  return value ? plan::checked_cell(column, given, arena) : value;
}

// Overrides that wait for a row cannot be reset, so they give way when the table is full.
plan::Overrides with_room_for(std::size_t cells, plan::Overrides overrides,
                              const plan::TableRows& source, Arena& arena) {
  if (overrides.size() + cells > plan::kMostOverrides) {
    std::erase_if(overrides, [&](const auto& each) {
      const Arena::Scope scope(arena);
      return plan::find_row(source, each.first.key, arena).is_null();
    });
  }
  return overrides;
}

class RowEditor {
 public:
  RowEditor(const plan::Table& table, Value row, plan::Overrides overrides, Arena& arena)
      : table_(table),
        row_(row),
        key_(plan::key_of_row(table, row)),
        label_(plan::label_of_row(table, row)),
        edit_{std::move(overrides)},
        arena_(arena) {}

  Status set(std::span<const Member> cells, const plan::Override& signature) {
    for (const Member& cell : cells) {
      const Result<const plan::Column*> column = editable_column(table_, cell.name);
      if (!column) {
        return column.error();
      }
      const Result<Value> value = value_to_set(**column, cell.value, arena_);
      if (!value) {
        return Error{fmt::format("`{}` of {} {}", cell.name, label_, value.error().message)};
      }
      put(**column, *value, signature);
    }
    if (edit_.overrides.size() > plan::kMostOverrides) {
      return Error{fmt::format("the table `{}` can have {} changed cells; move some into its file",
                               table_.name, plan::kMostOverrides)};
    }
    return edit_.changed > 0 ? Status() : Error{label_ + " has those values already"};
  }

  Status reset(std::span<const Value> names) {
    for (const Value name : names) {
      const Result<const plan::Column*> column = editable_column(table_, to_text(name));
      if (!column) {
        return column.error();
      }
      edit_.changed += edit_.overrides.erase({key_, (*column)->name});
    }
    for (const plan::Column& column : table_.columns) {
      edit_.changed += names.empty() ? edit_.overrides.erase({key_, column.name}) : 0;
    }
    return edit_.changed > 0 ? Status() : Error{"nothing there of " + label_ + " has been set"};
  }

  // The row must still be one that the configuration can read, as a file's must.
  Status check_reads(const plan::TableRows& source) const {
    Result<plan::TableRows> alone = plan::TableRows::with_columns(
        {source.columns().begin(), source.columns().end()}, table_.key);
    std::vector<Value> cells;
    for (const Member& cell : row_.as_map()) {
      cells.push_back(cell.value);
    }
    if (Status added = alone->add(cells); !added) {
      return added;
    }
    const Result<plan::TableRows> rows = plan::rows_in_force(table_, *alone, edit_.overrides);
    return rows ? plan::check_columns(table_, *rows, &source) : rows.error();
  }

  CellEdit take() { return std::move(edit_); }

 private:
  // A cell that is set to the table's own value needs no override.
  void put(const plan::Column& column, Value value, plan::Override cell) {
    const plan::CellName name{key_, column.name};
    const Value own = plan::cell_in_force(column, row_, arena_);
    const auto earlier = edit_.overrides.find(name);
    if (plan::same_cell(value,
                        earlier != edit_.overrides.end() ? earlier->second.value.get() : own)) {
      return;
    }
    ++edit_.changed;
    if (plan::same_cell(value, own)) {
      edit_.overrides.erase(name);
      return;
    }
    cell.value.assign(value);
    cell.hides.assign(plan::cell_to_hide(column, row_, arena_));
    edit_.overrides.insert_or_assign(name, std::move(cell));
  }

  const plan::Table& table_;
  Value row_;
  std::vector<std::string> key_;
  std::string label_;
  CellEdit edit_;
  Arena& arena_;
};

}  // namespace

RowSelector::RowSelector(const plan::Table& table, std::string_view selector)
    : selector_(selector) {
  for (const std::string& column : table.key) {
    fields_.push_back({.name = column});
  }
}

bool RowSelector::matches(Value row) const {
  std::vector<Value> values;
  values.reserve(fields_.size());
  for (const plan::Assignment& field : fields_) {
    values.push_back(row.member(field.name));
  }
  return key_matches(fields_, values, selector_);
}

Result<CellEdit> edit_cells(const plan::Table& table, const plan::TableRows* source,
                            const plan::Overrides& overrides, const Command& command, Time now) {
  if (source == nullptr) {
    return Error{fmt::format("the table `{}` has not been read; see `weir status`", table.name)};
  }
  Arena arena;
  const Result<Value> row = sole_row(table, *source, command.key.value_or(""), arena);
  if (!row) {
    return row.error();
  }
  const Value cells = ByteReader(command.cells).value(arena);
  const std::size_t most_added = cells.is(Type::kMap) ? cells.as_map().size() : 0;
  RowEditor editor(table, *row, with_room_for(most_added, overrides, *source, arena), arena);
  Status status = Error{"the command names no cells"};
  if (cells.is(Type::kMap)) {
    status = editor.set(cells.as_map(),
                        {.who = printable(command.who), .why = printable(command.why), .at = now});
    status = status ? editor.check_reads(*source) : status;
  } else if (cells.is(Type::kList)) {
    status = editor.reset(cells.as_list());
  }
  if (!status) {
    return status.error();
  }
  return editor.take();
}

}  // namespace weir::engine

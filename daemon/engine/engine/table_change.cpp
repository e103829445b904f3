#include "engine/table_change.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "base/plural.h"
#include "base/text.h"
#include "engine/cell_edit.h"
#include "engine/refresh.h"
#include "engine/switches.h"
#include "plan/columns.h"
#include "plan/overrides.h"
#include "plan/search.h"

namespace weir::engine {
namespace {

// For one change of a table. The rest are counted.
constexpr std::size_t kMostCellsLogged = 1000;
constexpr std::size_t kMostEndingsNamed = 10;

// Writes a `limit_changed` to the alarm log for each cell that differs.
class CellChangeLog {
 public:
  struct Author {
    std::string_view reason;
    Value who;
    Value why;
  };

  CellChangeLog(World& world, const plan::Table& table, Author author)
      : world_(world), table_(table), author_(author) {}

  void compare(const plan::TableRows& before, const plan::TableRows& after) {
    if (before.bytes() == after.bytes()) {
      return;
    }
    std::vector<std::string> columns(after.columns().begin(), after.columns().end());
    std::ranges::copy_if(before.columns(), std::back_inserter(columns), [&](const auto& name) {
      return std::ranges::count(after.columns(), name) == 0;
    });
    std::erase_if(columns,
                  [&](const auto& name) { return std::ranges::count(table_.key, name) > 0; });
    Arena& arena = world_.arena;
    for (std::size_t index = 0; index < after.size(); ++index) {
      const Arena::Scope scope(arena);
      const Value row = after.row(index, arena);
      const std::vector<std::string> key = plan::key_of_row(table_, row);
      compare_row(key, columns, plan::find_row(before, key, arena), row);
    }
    for (std::size_t index = 0; index < before.size(); ++index) {
      const Arena::Scope scope(arena);
      const Value row = before.row(index, arena);
      const std::vector<std::string> key = plan::key_of_row(table_, row);
      if (plan::find_row(after, key, arena).is_null()) {
        compare_row(key, columns, row, Value());
      }
    }
    log_the_rest();
  }

  // Such as "`high` of f1 from -10 to -15".
  std::string first_in_words() const {
    return count_ > 1 ? fmt::format("{}, and {} more,", first_, count_ - 1) : first_;
  }

 private:
  void compare_row(std::span<const std::string> key, std::span<const std::string> columns,
                   Value before, Value after) {
    for (const std::string& name : columns) {
      if (!plan::same_cell(before.member(name), after.member(name)) &&
          ++count_ <= kMostCellsLogged) {
        log_cell(fmt::to_string(fmt::join(key, "/")), name, before.member(name),
                 after.member(name));
      }
    }
  }

  void log_cell(const std::string& key, const std::string& name, Value before, Value after) {
    const plan::Column* column = plan::find_column(table_, name);
    if (first_.empty()) {
      first_ = fmt::format("`{}` of {} from {} to {}", printable(name), printable(key),
                           plan::cell_words(column, before), plan::cell_words(column, after));
    }
    const std::array fields{Member{"table", Value::text(table_.name)},
                            Member{"key", Value::text(key)},
                            Member{"column", Value::text(name)},
                            Member{"old", plan::written_cell(column, before, world_.arena)},
                            Member{"new", plan::written_cell(column, after, world_.arena)},
                            Member{"reason", Value::text(author_.reason)},
                            Member{"by", author_.who},
                            Member{"why", author_.why}};
    world_.sink.log({world_.stamp().wall, "limit_changed", fields});
  }

  void log_the_rest() const {
    if (count_ <= kMostCellsLogged) {
      return;
    }
    const std::string message = "and " + counted(count_ - kMostCellsLogged, "more cell");
    const std::array fields{Member{"table", Value::text(table_.name)},
                            Member{"reason", Value::text(author_.reason)},
                            Member{"message", Value::text(message)}};
    world_.sink.log({world_.stamp().wall, "limit_changed", fields});
  }

  World& world_;
  const plan::Table& table_;
  Author author_;
  std::size_t count_ = 0;
  std::string first_;
};

// `earlier` are the overrides that the table had before its source or its plan changed.
void warn_of_ended_overrides(World& world, std::size_t table, const plan::Overrides& earlier) {
  const plan::Table& settings = world.plan.tables[table];
  std::size_t ended = 0;
  for (const auto& [name, cell] : earlier) {
    if (world.tables.overrides(table).contains(name) || ++ended > kMostEndingsNamed) {
      continue;
    }
    const std::string_view cause =
        plan::why_ended(settings, *world.tables.source(table), name, cell);
    world.sink.warn(
        fmt::format("table {}: `{}` of {} is no longer {}, as {} had set it: {}", settings.name,
                    name.column, printable(fmt::to_string(fmt::join(name.key, "/"))),
                    plan::cell_words(plan::find_column(settings, name.column), cell.value.get()),
                    cell.who, cause.empty() ? "the rows would be too large" : cause));
  }
  if (ended > kMostEndingsNamed) {
    world.sink.warn(fmt::format("table {}: the same goes for {}", settings.name,
                                counted(ended - kMostEndingsNamed, "more cell")));
  }
}

void follow_table(Graph& graph, std::size_t table, std::string_view cause,
                  bool was_outdated = false) {
  graph.notifications.follow_duty();
  refresh_for_table(graph, table, cause, was_outdated);
  for (const AlertHandle& handle : graph.board.handles()) {
    if (const auto& watched = handle.alert().watched_table; watched && watched->table == table) {
      handle.apply_watch();
    }
  }
  watch_switches(graph, table);
  graph.settle();
}

}  // namespace

void change_source(Graph& graph, std::size_t table, Tables::Rows source) {
  Tables& tables = graph.world.tables;
  const plan::Table& settings = graph.plan->tables[table];
  const Tables::Rows before = tables.rows(table);
  const plan::Overrides overrides = tables.overrides(table);
  const bool was_outdated = tables.is_outdated(table);
  if (!tables.set_source(table, std::move(source))) {
    return;
  }
  if (before) {
    CellChangeLog(graph.world, settings, {.reason = "file"}).compare(*before, *tables.rows(table));
  }
  warn_of_ended_overrides(graph.world, table, overrides);
  follow_table(
      graph, table,
      was_outdated ? "the configuration was reloaded" : "the table " + settings.name + " changed",
      was_outdated);
}

Result<std::size_t> change_cells(Graph& graph, const Command& command) {
  const Result<std::size_t> table = plan::table_named(*graph.plan, command.target);
  if (!table) {
    return table.error();
  }
  Tables& tables = graph.world.tables;
  const plan::Table& settings = graph.plan->tables[*table];
  const Tables::Rows before = tables.rows(*table);
  Result<CellEdit> edit = edit_cells(settings, tables.source(*table).get(),
                                     tables.overrides(*table), command, graph.world.stamp().wall);
  if (!edit) {
    return edit.error();
  }
  if (const Status fits = tables.set_overrides(*table, std::move(edit->overrides)); !fits) {
    return fits.error();
  }
  Arena arena;
  const std::string_view verb =
      ByteReader(command.cells).value(arena).is(Type::kList) ? "reset" : "set";
  const std::string who = printable(command.who);
  const std::string why = printable(command.why);
  CellChangeLog log(graph.world, settings,
                    {verb, Value::text(who), why.empty() ? Value() : Value::text(why)});
  log.compare(*before, *tables.rows(*table));
  follow_table(graph, *table,
               fmt::format("{} {} {} in the table {}{}", who, verb, log.first_in_words(),
                           settings.name, why.empty() ? "" : " (" + why + ")"));
  return edit->changed;
}

void take_sources(Graph& next, std::span<const TableSource> sources) {
  Tables& tables = next.world.tables;
  for (const auto& [table, rows] : sources) {
    if (rows) {
      tables.set_source(table, rows);
    } else if (tables.source(table)) {
      tables.mark_outdated(table);
    }
  }
}

void log_reloaded_tables(const Graph& old, Graph& next) {
  for (std::size_t index = 0; index < old.plan->tables.size(); ++index) {
    const plan::Table& earlier = old.plan->tables[index];
    const plan::Overrides& overrides = old.world.tables.overrides(index);
    const Result<std::size_t> table = plan::table_named(*next.plan, earlier.name);
    if (!table || next.plan->tables[*table].key != earlier.key) {
      if (!overrides.empty()) {
        next.world.sink.warn(
            fmt::format("table {} is gone or has another key, and loses {} that had been set",
                        earlier.name, counted(overrides.size(), "cell")));
      }
      continue;
    }
    const Tables::Rows& before = old.world.tables.rows(index);
    if (const Tables::Rows& after = next.world.tables.rows(*table); after) {
      const plan::Table& settings = next.plan->tables[*table];
      const bool is_by_file =
          settings.kind != plan::Table::Kind::kRows && before &&
          old.world.tables.source(index)->bytes() != next.world.tables.source(*table)->bytes();
      CellChangeLog(next.world, settings, {.reason = is_by_file ? "file" : "reload"})
          .compare(before ? *before : *after, *after);
      warn_of_ended_overrides(next.world, *table, overrides);
    }
  }
}

}  // namespace weir::engine

#include "input/table_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "engine/engine.h"
#include "plan/columns.h"

namespace weir::input {
namespace {

// Null unless the engine has rows for a table of that name.
std::shared_ptr<const plan::TableRows> rows_in(const engine::Engine& engine,
                                               const std::string& name) {
  const std::vector<plan::Table>& tables = engine.plan().tables;
  const auto found = std::ranges::find(tables, name, &plan::Table::name);
  return found == tables.end()
             ? nullptr
             : engine.table_rows(static_cast<std::size_t>(found - tables.begin()));
}

Status check_table_change(const plan::Table& table, const engine::Engine& engine) {
  if (table.kind == plan::Table::Kind::kRows || !table.rows) {
    return {};
  }
  return plan::check_rows(table, *table.rows, rows_in(engine, table.name).get());
}

}  // namespace

Status check_table_changes(const plan::Plan& plan, const engine::Engine& engine) {
  for (const plan::Table& table : plan.tables) {
    if (const Status fits = check_table_change(table, engine); !fits) {
      return Error{fmt::format("the table `{}` cannot be read: {}: {}", table.name, table.path,
                               fits.error().message)};
    }
  }
  return {};
}

std::shared_ptr<const plan::Plan> without_refused_rows(std::shared_ptr<const plan::Plan> plan,
                                                       const engine::Engine& engine) {
  if (check_table_changes(*plan, engine)) {
    return plan;
  }
  auto sound = std::make_shared<plan::Plan>(*plan);
  for (plan::Table& table : sound->tables) {
    if (!check_table_change(table, engine)) {
      table.rows = nullptr;
    }
  }
  return sound;
}

void TableWatch::configure(const plan::Plan& plan, const engine::Engine* engine) {
  const MutexLock lock(mutex_);
  ++configurations_;
  watched_.clear();
  for (const plan::Table& table : plan.tables) {
    if (table.kind != plan::Table::Kind::kRows) {
      watched_.push_back(
          {table, table.rows ? std::optional(stable_hash(table.rows->bytes())) : std::nullopt});
      if (!table.rows && engine != nullptr) {
        watched_.back().table.rows = rows_in(*engine, table.name);
      }
    }
  }
}

void TableWatch::read_again() {
  const MutexLock lock(mutex_);
  ++configurations_;
  for (Watched& watched : watched_) {
    watched.handed_on.reset();
    watched.stamp.reset();
  }
}

Duration TableWatch::step(Time now) {
  MutexLock lock(mutex_);
  if (watched_.empty() || now < next_look_) {
    return watched_.empty() ? kNever : next_look_ - now;
  }
  next_look_ = now + kLookEvery;
  const std::uint64_t configuration = configurations_;
  // NOLINTNEXTLINE(modernize-loop-convert): `configure` may replace the list while it is unlocked.
  for (std::size_t index = 0; index < watched_.size(); ++index) {
    Watched watched = watched_[index];
    lock.unlock();
    std::optional<Result<table::Reading>> reading;
    if (should_read(watched, now)) {
      reading = table::read(watched.table);
      if (watched.table.kind == plan::Table::Kind::kFile &&
          table::stamp_of(watched.table) != watched.stamp) {
        reading.reset();
      }
    }
    lock.lock();
    if (configuration != configurations_) {
      break;
    }
    if (reading) {
      judge(watched, *reading, now);
    }
    watched_[index] = std::move(watched);
  }
  return kLookEvery;
}

bool TableWatch::should_read(Watched& watched, Time now) {
  const Fingerprint stamp = table::stamp_of(watched.table);
  if (std::exchange(watched.stamp, stamp) != stamp) {
    watched.changed_at = now;
    watched.read_at = now + (watched.table.kind == plan::Table::Kind::kFile ? kLookEvery : 0);
  }
  return now >= watched.read_at;
}

void TableWatch::judge(Watched& watched, const Result<table::Reading>& reading, Time now) {
  const std::string& name = watched.table.name;
  if (!reading) {
    watched.read_at = now + kRetryEvery;
    const std::string problem = printable(reading.error().message, 1000);
    if (std::exchange(watched.problem, problem) != problem) {
      log_.log(
          host::Severity::kError,
          fmt::format("table {} cannot be read, and keeps the rows it had: {}", name, problem));
    }
    return;
  }
  if (reading->may_be_cut && now < watched.changed_at + kRestIfCut) {
    watched.read_at = watched.changed_at + kRestIfCut;
    return;
  }
  watched.read_at = kNever;
  watched.table.rows = reading->rows;
  const std::uint64_t hash = stable_hash(reading->rows->bytes());
  const bool differs = std::exchange(watched.handed_on, hash) != hash;
  if (differs) {
    submit_({name, reading->rows->bytes()});
    for (const std::string& warning : reading->warnings) {
      log_.log(host::Severity::kWarning, fmt::format("table {}: {}", name, warning));
    }
  }
  if (!std::exchange(watched.problem, {}).empty() || differs) {
    log_.log(host::Severity::kInfo,
             fmt::format("table {} was read again; rows: {}", name, reading->rows->size()));
  }
}

std::vector<table::Problem> TableWatch::problems() const {
  const MutexLock lock(mutex_);
  std::vector<table::Problem> found;
  for (const Watched& watched : watched_) {
    if (!watched.problem.empty()) {
      found.push_back({watched.table.name, watched.problem});
    }
  }
  return found;
}

}  // namespace weir::input

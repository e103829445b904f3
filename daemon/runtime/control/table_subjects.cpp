#include "control/table_subjects.h"

#include <algorithm>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "base/text.h"
#include "plan/search.h"
#include "plan/table_rows.h"

namespace weir::control {
namespace {

using FieldNames = std::vector<std::string>;

// What lies upstream of some pipelines, themselves included.
struct Upstream {
  void add(const plan::Plan& plan, const plan::Pipeline& pipeline) {
    if (!pipelines.insert(&pipeline).second) {
      return;
    }
    has_window = has_window || std::ranges::any_of(pipeline.steps, [](const plan::Step& step) {
                   return std::holds_alternative<plan::Aggregate>(step.work);
                 });
    for (const plan::Input& input : pipeline.inputs) {
      if (input.kind == plan::Input::Kind::kSource) {
        sources.insert(input.index);
      } else {
        add(plan, plan.pipelines[input.index]);
      }
    }
  }

  bool meets(const Upstream& other) const {
    return std::ranges::any_of(sources,
                               [&](std::size_t source) { return other.sources.contains(source); });
  }

  std::set<const plan::Pipeline*> pipelines;
  std::set<std::size_t> sources;
  bool has_window = false;
};

FieldNames key_names(const plan::Pipeline& pipeline) {
  FieldNames names(pipeline.key.size());
  std::ranges::transform(pipeline.key, names.begin(), &plan::Assignment::name);
  return names;
}

// Writes keys as maps of the table's key fields, from lists that have all of those.
class ListedKeys {
 public:
  ListedKeys(const engine::Engine& engine, const FieldNames& fields, JsonWriter& json)
      : engine_(engine), fields_(fields), json_(json) {}

  void add_pipeline(const plan::Pipeline& pipeline) {
    const FieldNames names = key_names(pipeline);
    for (const plan::Step& step : pipeline.steps) {
      if (const auto* lookup = std::get_if<plan::Lookup>(&step.work)) {
        const FieldNames& columns = engine_.plan().tables[lookup->table].key;
        add_rows(lookup->table, columns, columns);
      }
      for (const plan::Alert& alert : plan::alerts_of(step)) {
        add_watched(alert, names);
      }
    }
  }

 private:
  // This is limited because the engine waits while they are written.
  static constexpr std::size_t kMostKeys = 50'000;

  void add_watched(const plan::Alert& alert, const FieldNames& names) {
    for (const KeptValues& key : alert.watch) {
      add_key(names, key.values());
    }
    if (alert.watched_table) {
      FieldNames columns(alert.watched_table->parts.size());
      std::ranges::transform(alert.watched_table->parts, columns.begin(),
                             &plan::WatchedTable::Part::column);
      add_rows(alert.watched_table->table, columns, names);
    }
  }

  // Each of the `columns` holds the field of the same place in `names`.
  void add_rows(std::size_t table, const FieldNames& columns, const FieldNames& names) {
    const auto rows = engine_.table_rows(table);
    if (!rows || !tables_.emplace(table, columns, names).second) {
      return;
    }
    std::vector<Value> key(columns.size());
    for (std::size_t index = 0; index < rows->size() && count_ < kMostKeys; ++index) {
      const Arena::Scope scope(arena_);
      const Value row = rows->row(index, arena_);
      std::ranges::transform(columns, key.begin(),
                             [&](const std::string& column) { return row.member(column); });
      add_key(names, key);
    }
  }

  void add_key(const FieldNames& names, std::span<const Value> values) {
    std::vector<Member> key;
    for (const std::string& field : fields_) {
      const auto found = std::ranges::find(names, field);
      if (found == names.end()) {
        return;
      }
      key.push_back({field, values[static_cast<std::size_t>(found - names.begin())]});
    }
    if (!key.empty() && ++count_ <= kMostKeys) {
      json_.value(Value::map(key));
    }
  }

  const engine::Engine& engine_;
  const FieldNames& fields_;
  JsonWriter& json_;
  Arena arena_;
  std::set<std::tuple<std::size_t, FieldNames, FieldNames>> tables_;
  std::size_t count_ = 0;
};

}  // namespace

void write_table_subject(const engine::Engine& engine, std::string_view table, JsonWriter& json) {
  const plan::Plan& plan = engine.plan();
  const auto writes_to_it = [&](const plan::Output& output) {
    return output.table() != nullptr && equal_ignoring_case(output.table()->name, table);
  };
  Upstream writers;
  FieldNames fields;
  json.key("key").begin_list();
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    if (std::ranges::none_of(pipeline.outputs, writes_to_it)) {
      continue;
    }
    writers.add(plan, pipeline);
    for (const std::string& name : key_names(pipeline)) {
      if (std::ranges::find(fields, name) == fields.end()) {
        json.text(fields.emplace_back(name));
      }
    }
  }
  json.end_list();
  json.key("windowed").boolean(writers.has_window);

  std::vector<Value> unrelated;
  json.key("listed").begin_list();
  ListedKeys listed(engine, fields, json);
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    Upstream upstream;
    upstream.add(plan, pipeline);
    if (upstream.meets(writers)) {
      listed.add_pipeline(pipeline);
    } else {
      unrelated.push_back(Value::text(pipeline.name));
    }
  }
  json.end_list();
  json.key("unrelated").value(Value::list(unrelated));
}

}  // namespace weir::control

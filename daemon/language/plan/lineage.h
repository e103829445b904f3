// Follows each field through the steps as they are compiled, to tell what an expression depends on
// in the end: fields of the payload, tables, schedules, and the passing of time.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "plan/draft.h"
#include "plan/field_paths.h"

namespace weir::plan {

// Paths name fields as they were at the start of the present reach (see refresh.h).
struct Dependence {
  FieldPaths readings;
  FieldPaths row_keys;  // Read only to find a table's row.
  std::set<std::size_t> tables;
  std::set<NeededCell> cells;
  std::set<std::string> schedules;  // An empty name stands for one that comes from a field.
  std::string timed_call;    // The text of a call whose answer changes with time, if there is one.
  std::string out_of_reach;  // A cause from before the reach, in words, if there is one.

  void include(const Dependence& other);
};

class Lineage {
 public:
  // Takes over from one of the pipeline's inputs.
  void inherit(const Lineage& upstream);
  // Likewise from a join's other side, whose records are nested under `name`.
  void inherit_nested(const std::string& name, const Lineage& side);
  // A step that writes fields says so with one of these, while it is compiled.
  void assign(const draft::Fields& fields);
  void look_up(const draft::Lookup& written, const Lookup& compiled);
  void replace_fields(const draft::Fields& fields);
  // Moves past a step once it is compiled. `input` is that step's.
  void pass(std::shared_ptr<Layout> input, bool in_reach);

  Dependence of(const expr::Node& expression) const;
  // The input of each step in the present reach.
  std::span<const std::shared_ptr<Layout>> reach() const { return reach_; }
  // All that the `set` and `select` steps in reach read, and the keys of its lookups.
  const FieldPaths& read_in_reach() const { return read_in_reach_; }

 private:
  struct Derived {
    Dependence dependence;
    std::optional<NeededCell> row;  // Set if the field is a table's row.
  };

  Dependence of_paths(std::span<const FieldPath> spellings) const;
  // Starts a new reach, in which each field is a reading.
  void end_reach();

  std::map<std::string, Derived> derived_;
  std::map<std::string, std::string> nested_causes_;  // By dotted name; all are out of reach.
  std::map<std::size_t, std::string> table_names_;
  std::vector<std::shared_ptr<Layout>> reach_;
  FieldPaths read_in_reach_;
  std::size_t steps_ = 0;
};

}  // namespace weir::plan

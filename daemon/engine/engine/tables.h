// The rows of each table of a plan, in the two layers that plan/overrides.h describes. The source
// of a file or a database came as an input, and overrides came as commands, so both are saved.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "engine/rows.h"
#include "engine/sink.h"
#include "plan/table_rows.h"

namespace weir::engine {

class Tables {
 public:
  using Rows = std::shared_ptr<const plan::TableRows>;

  explicit Tables(std::span<const plan::Table> plans);

  // Those in force; null until the table has been read. The reference stays good, and follows every
  // change.
  const Rows& rows(std::size_t table) const { return entries_[table].rows; }
  const Rows& source(std::size_t table) const { return entries_[table].source; }
  const plan::Overrides& overrides(std::size_t table) const { return entries_[table].overrides; }

  // A source is outdated if it was read for an earlier plan. Its rows serve new records until it is
  // read again, but no kept record is judged again by them.
  bool is_outdated(std::size_t table) const { return entries_[table].is_outdated; }
  void mark_outdated(std::size_t table);

  // Ends the overrides that do not stand over it. Says whether it differs from the one before, or
  // that one was outdated.
  bool set_source(std::size_t table, Rows source);
  // The table must have a source. Fails, and changes nothing, if the rows would be too large.
  Status set_overrides(std::size_t table, plan::Overrides overrides);

  void save(bool all, StateSink& sink);
  // What was saved under another `key` is passed over.
  bool restore(const RowName& name, std::string_view bytes);

 private:
  struct Entry {
    const plan::Table* plan = nullptr;
    Rows source;
    plan::Overrides overrides;
    Rows rows;
    bool is_outdated = false;  // Saved with the overrides.
    bool source_unsaved = false;
    bool overrides_unsaved = false;
  };

  static void put_in_force(Entry& entry);

  std::vector<Entry> entries_;
};

}  // namespace weir::engine

// The rows of each table of a plan. Those of a file or a database came as an input, so they are
// state, and are saved.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "engine/sink.h"
#include "plan/table_rows.h"

namespace weir::engine {

class Tables {
 public:
  using Rows = std::shared_ptr<const plan::TableRows>;

  explicit Tables(std::span<const plan::Table> plans);

  // Null until it has been read. The reference stays good, and follows `set`.
  const Rows& rows(std::size_t table) const { return entries_[table].rows; }
  // Says whether they differ from those before.
  bool set(std::size_t table, Rows rows);

  void save(bool all, StateSink& sink);
  // Rows that were saved under another `key` are passed over.
  bool restore(std::string_view name, std::string_view bytes);

 private:
  struct Entry {
    const plan::Table* plan = nullptr;
    Rows rows;
    bool unsaved = false;
  };

  std::vector<Entry> entries_;
};

}  // namespace weir::engine

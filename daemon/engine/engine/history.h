// The latest notices and operators' actions, each a JSON object. When it is full the oldest goes.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/json_writer.h"
#include "engine/engine.h"
#include "engine/rows.h"

namespace weir::engine {

class History {
 public:
  static constexpr std::size_t kMostEntries = 1000;

  void add(std::string json);
  void describe(JsonWriter& json) const;

  void save(Save what, StateSink& rows);
  bool restore(const RowName& name, std::string_view bytes);

 private:
  std::uint64_t end() const { return entries_.empty() ? 0 : entries_.rbegin()->first + 1; }

  std::map<std::uint64_t, std::string> entries_;
  std::vector<std::uint64_t> dropped_;  // Stored entries whose rows the next save erases.
  std::uint64_t stored_end_ = 0;
};

}  // namespace weir::engine

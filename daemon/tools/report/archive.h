// All that a gateway has on record, at one moment: the history file, with what only the daemon or
// its saved state has yet laid over it. Opening it writes nothing.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "control/unstored.h"
#include "store/history_reader.h"

namespace weir::report {

// The values of a key's fields, each as `key_part` gives it.
using Key = std::vector<std::string>;

// Text that is the same whether the value comes from a row, a notice or a table.
std::string key_part(Value value);
std::string key_label(const Key& key);

// See control/table_subjects.h.
struct TableSubject {
  std::string name;
  std::vector<std::string> key_fields;
  bool is_windowed = false;
  std::vector<Key> listed;
  std::vector<std::string> unrelated;
};

class Archive {
 public:
  // The request whose result `open` takes. Ask before opening, so that a row is never on its way
  // from the daemon to the file and seen in neither.
  static std::string request(control::UnstoredParts parts);
  // With a null result it has only what is stored.
  static Result<Archive> open(const std::string& state_folder, Value unstored);

  store::HistoryReader& reader() { return *reader_; }
  // False if the daemon had more waiting than it could hand over.
  bool is_complete() const { return is_complete_; }

  // The key of a table that the configuration no longer names is guessed from its columns.
  const std::vector<TableSubject>& tables() const { return tables_; }
  Result<const TableSubject*> table(std::string_view name) const;

  // Gives each entry of the alarm log with its fields, oldest first, until `take` returns false.
  // Those that `wanted` refuses are not parsed.
  Status read_log(const std::function<bool(const store::LogEntry&)>& wanted,
                  const std::function<bool(const store::LogEntry&, Value fields)>& take);

 private:
  void lay_over(Value unstored);
  void add_unconfigured_tables();

  std::unique_ptr<store::HistoryReader> reader_;
  std::vector<TableSubject> tables_;
  bool is_complete_ = true;
};

}  // namespace weir::report

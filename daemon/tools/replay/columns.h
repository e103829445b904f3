// What the columns of a CSV file are to a source, as far as its configuration tells.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plan/plan.h"
#include "textfile/cell_reader.h"

namespace weir::replay {

// The names that a header should have.
std::vector<std::string> names_read(const plan::Plan& plan, const plan::Source& source,
                                    const std::optional<std::string>& arrival_column);
// Those that tell one device's rows from another's.
std::vector<std::string> key_columns(const plan::Plan& plan, const plan::Source& source);
// None for a column of ordinary values.
std::optional<textfile::Use> special_use(std::string_view name, const plan::Plan& plan,
                                         const plan::Source& source);
// A warning for each field or level that none of the columns stands for.
std::vector<std::string> missing_columns(std::span<const std::string_view> names,
                                         const plan::Source& source);

// Turns a row into the fields that a device would have sent: the column `a.b` is nested under `a`.
class Columns {
 public:
  // The names are distinct, or empty, and must outlive this.
  Columns(std::span<const std::string_view> names, const plan::Plan& plan,
          const plan::Source& source);
  Columns(const Columns&) = delete;
  Columns& operator=(const Columns&) = delete;
  ~Columns() = default;

  // Takes a value for each name. The map lasts until the next call.
  Value fields_of(std::span<const Value> row);

 private:
  struct Placed;
  struct Leaf {
    std::size_t column;
    Value* value;
  };

  Value arrange(const std::vector<Placed>& columns);

  Arena arena_;
  std::vector<Leaf> leaves_;
  Value fields_;
};

}  // namespace weir::replay

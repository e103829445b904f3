// An entry of a configuration's `tests`.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/kept.h"
#include "base/time.h"

namespace weir::plan {

class TableRows;

struct TestCase {
  struct Input {
    Duration at = 0;
    std::string topic;
    std::string payload;  // The bytes; a YAML map or list has become JSON.
    bool retain = false;
  };

  struct Expected {
    std::optional<Duration> at;
    std::string topic;
    std::optional<KeptValue> payload;  // Plain YAML scalars are typed; quoted ones are text.
    std::optional<bool> retain;
  };

  // They stand in for the table's own.
  struct Rows {
    std::size_t table = 0;  // In the plan's `tables`.
    std::shared_ptr<const TableRows> rows;
    std::size_t origin = 0;  // As in a draft.
  };

  std::string name;
  std::string place;  // `file:line`, and which inclusion of that file
  Time start = 1'767'225'600 * kSecond;
  std::vector<Rows> tables;
  std::vector<Input> input;
  std::optional<Time> until;
  std::vector<Expected> expect;
};

}  // namespace weir::plan

// What a reader of the history needs beside the file: the tables of the plan, the rows that are
// queued or still open, and the entries of the alarm log that wait.
#pragma once

#include <string>

#include "input/machine.h"

namespace weir::control {

struct UnstoredParts {
  bool open = false;      // The windows that are still open.
  bool subjects = false;  // See table_subjects.h.
};

std::string unstored_json(const input::Machine& machine, UnstoredParts parts);

}  // namespace weir::control

// What plugins add to the language, by lower-case name, and what a configuration does. A plan
// shares ownership of what it uses, so a plugin stays loaded until the last plan that needs it is
// gone.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace weir {

class ScalarFunction;
class AggregateFunction;

struct Registry {
  template <typename T>
  using ByName = std::map<std::string, std::shared_ptr<const T>, std::less<>>;

  ByName<ScalarFunction> functions;
  ByName<AggregateFunction> aggregates;
  // What `predict` calls, by the name as it is written. Null for one whose fault has been reported.
  ByName<ScalarFunction> models;
  std::vector<std::string> schedules;  // The names that `during` takes, in the plan's order.
};

}  // namespace weir

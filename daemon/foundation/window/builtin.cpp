#include "window/builtin.h"

#include "window/function.h"

namespace weir::window {

const Functions& builtin_aggregates() {
  static const Functions all = [] {
    Functions functions;
    add_totals(functions);
    add_statistics(functions);
    add_picks(functions);
    add_ranks(functions);
    add_distinct(functions);
    add_held(functions);
    add_increase(functions);
    return functions;
  }();
  return all;
}

}  // namespace weir::window

#include "replay/simulation.h"

namespace weir::replay {

void Simulation::start(Time time) {
  started_ = time;
  engine_.start({time, time});
  const std::vector<plan::Table>& tables = engine_.plan().tables;
  for (std::size_t index = 0; index < tables.size(); ++index) {
    if (tables[index].kind != plan::Table::Kind::kRows && tables[index].rows) {
      engine_.set_table({time, time}, index, tables[index].rows);
    }
  }
}

bool Simulation::take(const Arrival& arrival) {
  if (until_ && arrival.time > *until_) {
    return false;
  }
  if (!started_) {
    start(arrival.time);
  }
  const Stamp now{arrival.time, arrival.time};
  std::visit([&](const auto& content) { engine_.take(now, content); }, arrival.content);
  return true;
}

void Simulation::end() {
  if (!started_) {
    return;
  }
  if (until_) {
    engine_.tick({*until_, *until_});
  } else {
    engine_.finish();
  }
}

}  // namespace weir::replay

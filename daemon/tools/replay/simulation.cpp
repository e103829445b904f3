#include "replay/simulation.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/time_text.h"
#include "input/command_text.h"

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
  std::visit([&](const auto& content) { deliver(now, content); }, arrival.content);
  return true;
}

void Simulation::deliver(Stamp now, const engine::Message& message) {
  const plan::Plan& plan = engine_.plan();
  for (const plan::Broker& broker : plan.brokers) {
    if (!broker.command_topic.empty() && message.topic == broker.command_topic) {
      obey(now, broker, message);
      return;
    }
  }
  if (message.topic == plan::kHealthSource) {
    const auto health = std::ranges::find(plan.sources, message.topic, &plan::Source::name);
    if (health != plan.sources.end()) {
      deliver(now, engine::Row{static_cast<std::size_t>(health - plan.sources.begin()),
                               message.payload});
      return;
    }
  }
  engine_.take(now, message);
}

void Simulation::obey(Stamp now, const plan::Broker& broker, const engine::Message& message) {
  if (message.payload.empty()) {
    return;  // It only erases a retained command.
  }
  const Result<engine::Command> command = input::read_command(
      input::MessageInput{broker.name, message.topic, message.payload, message.retained});
  if (command && command->verb == engine::Command::Verb::kDismiss) {
    return;  // A simulation loses no state.
  }
  if (command && obeys_only_set_ && command->verb != engine::Command::Verb::kSet) {
    return;
  }
  const Result<std::size_t> outcome = command ? engine_.command(now, *command) : command.error();
  if (!outcome) {
    sink_.warn(fmt::format("refused the command at {}: {}", format_time(now.wall),
                           printable(outcome.error().message, input::kLongestCommand)));
  }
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

#include "world/world.h"

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "config/load.h"

namespace weir::test {

std::shared_ptr<const plan::Plan> plan_from(const std::string& yaml) {
  static std::map<std::string, std::shared_ptr<const plan::Plan>> plans;
  std::shared_ptr<const plan::Plan>& plan = plans[yaml];
  if (!plan) {
    const config::Loaded loaded = config::load_text(yaml);
    if (!loaded.plan) {
      throw std::invalid_argument(config::format_diagnostics(loaded.diagnostics));
    }
    plan = loaded.plan;
  }
  return plan;
}

Broker& World::broker(const std::string& name) {
  return brokers_.try_emplace(name, disk_, elapsed_, random_).first->second;
}

Status World::start(const std::string& yaml) {
  check(!running(), "one daemon at a time");
  auto core = service::Core::open(plan_from(yaml), kFolder, disk_, *this);
  const Status status = core ? Status() : core.error();
  if (core) {
    core_ = std::move(*core);
    due_.fill(elapsed_);
  }
  bury_if_dead();
  return status;
}

Status World::stop() {
  const Status stopped = core_->stop();
  const bool died = disk_.dead();
  kill();
  return died ? Error{"died while stopping"} : stopped;
}

void World::kill() {
  disk_.die();
  core_.reset();
  disk_.revive();
}

void World::cut_power() {
  kill();
  disk_.cut_power();
  ++boots_;
  boot_flags_.clear();
  booted_ = elapsed_;
}

void World::reload(const std::string& yaml) {
  stepping_ = static_cast<std::size_t>(host::Worker::kEngine);
  core_->reload(plan_from(yaml));
  stepping_.reset();
  wake(host::Worker::kEngine);
  bury_if_dead();
}

void World::bury_if_dead() {
  if (disk_.dead()) {
    kill();
  }
}

bool World::act() {
  bury_if_dead();
  const bool acted = act_once();
  bury_if_dead();
  return acted;
}

bool World::act_once() {
  const std::size_t actors = running() ? due_.size() + brokers_.size() + 1 : 0;
  const auto first = static_cast<std::size_t>(random_() % std::max<std::size_t>(actors, 1));
  for (std::size_t turn = 0; turn < actors; ++turn) {
    if (act_as((first + turn) % actors)) {
      return true;
    }
  }
  return false;
}

// The workers come first, then the brokers, then the senders.
bool World::act_as(std::size_t actor) {
  if (actor < due_.size()) {
    return step_worker(actor);
  }
  const auto broker = std::next(brokers_.begin(), static_cast<std::ptrdiff_t>(actor - due_.size()));
  return broker != brokers_.end() ? broker->second.act() : senders_.act();
}

bool World::step_worker(std::size_t index) {
  Duration& due = due_.at(index);
  if (due > elapsed_ || index == stepping_) {
    return false;
  }
  due = kNever;
  const std::optional<std::size_t> outer = std::exchange(stepping_, index);
  const Duration wait = core_->step(static_cast<host::Worker>(index));
  stepping_ = outer;
  due = std::min(due, wait == kNever ? kNever : elapsed_ + wait);
  return true;
}

void World::settle() {
  while (act()) {
  }
}

void World::run_for(Duration duration) {
  const Duration end = elapsed_ + duration;
  if (!running()) {
    pass(duration);
  }
  while (running() && elapsed_ <= end) {
    if (act()) {
      continue;
    }
    if (!running() || elapsed_ == end) {
      return;
    }
    pass(std::min(next_due(), end) - elapsed_);
  }
}

void World::stall(Duration duration) {
  stalled_ += running() ? duration : 0;
  advance(duration);
}

void World::keep_engine_busy(Duration duration) {
  const Duration end = elapsed_ + duration;
  // Outside a step, as in a recovery or a stop, no other worker runs.
  while (stepping_ && !disk_.dead() && elapsed_ < end) {
    if (!act_once()) {
      advance(std::min(next_due(), end) - elapsed_);
    }
  }
  advance(end - elapsed_);
}

Duration World::next_due() const {
  if (!running()) {
    return kNever;
  }
  Duration next = action_due_;
  for (std::size_t index = 0; index < due_.size(); ++index) {
    next = std::min(next, index == stepping_ ? kNever : due_.at(index));
  }
  for (const auto& [name, broker] : brokers_) {
    next = std::min(next, broker.next_due());
  }
  return next;
}

void World::pass(Duration duration) {
  uptime_ += running() ? duration : 0;
  advance(duration);
}

void World::advance(Duration duration) {
  elapsed_ += duration;
  if (elapsed_ >= action_due_) {
    action_due_ = elapsed_ + action_every_;
    action_();
  }
}

void World::every(Duration interval, std::function<void()> action) {
  action_ = std::move(action);
  action_every_ = interval;
  action_due_ = interval == kNever ? kNever : elapsed_ + interval;
}

std::size_t World::logged(std::string_view text) const {
  return static_cast<std::size_t>(std::ranges::count_if(
      log_, [&](const std::string& line) { return line.find(text) != std::string::npos; }));
}

void World::set_boot_flag(const std::string& name, bool value) {
  if (disk_.dead()) {
    return;
  }
  if (value) {
    boot_flags_.insert(name);
  } else {
    boot_flags_.erase(name);
  }
}

void World::wake(host::Worker worker) { due_.at(static_cast<std::size_t>(worker)) = elapsed_; }

void World::log(host::Severity /*severity*/, std::string_view line) {
  if (disk_.dead()) {
    return;
  }
  log_.emplace_back(line);
  if (on_log) {
    on_log(line);
  }
}

std::unique_ptr<host::Transport> World::connect(const plan::Broker& broker, mqtt::Session session,
                                                mqtt::Listener& listener) {
  return dial ? dial(broker.name, std::move(session), listener)
              : this->broker(broker.name).connect(std::move(session), listener);
}

std::unique_ptr<host::Sender> World::start_sender(host::Sender::Open open,
                                                  std::function<void()> notify) {
  return senders_.start(std::move(open), std::move(notify));
}

}  // namespace weir::test

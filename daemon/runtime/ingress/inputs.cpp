#include "ingress/inputs.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>

namespace weir::ingress {
namespace {

constexpr Duration kLookAgainAfter = 2 * kMillisecond;

void nap() { std::this_thread::sleep_for(std::chrono::microseconds(kLookAgainAfter)); }

}  // namespace

Inputs::Running::Running(std::shared_ptr<Inlet> shared, Time now)
    : inlet(std::move(shared)), patient_until(now + kPatience), thread(&Inlet::serve, inlet) {
  pthread_setname_np(thread.native_handle(), "weir-input");
}

Inputs::Running::~Running() {
  if (inlet->has_ended()) {
    thread.join();
  } else {
    thread.detach();
  }
}

void Inputs::configure(const plan::Plan& plan) {
  wanted_ = plan.inputs;
  context_.largest_payload = plan.limits.payload;
  shut_unless_wanted();
}

void Inputs::shut_unless_wanted() {
  for (auto each = running_.begin(); each != running_.end();) {
    const auto current = each++;
    if (!is_serving_ || std::ranges::count(wanted_, current->inlet->use().settings,
                                           &plugin::InputUse::settings) == 0) {
      current->inlet->shut();
      current->patient_until = context_.host.monotonic() + kPatience;
      leaving_.splice(leaving_.end(), running_, current);
    }
  }
}

Time Inputs::step(bool is_serving) {
  if (std::exchange(is_serving_, is_serving) && !is_serving) {
    is_listening_ = false;  // The start of the next active node says so to the engine.
    shut_unless_wanted();
  }
  if (wanted_.empty() && leaving_.empty()) {
    return kNever;
  }
  const Time now = context_.host.monotonic();
  leaving_.remove_if(
      [&](const Running& each) { return each.inlet->has_ended() || now >= each.patient_until; });
  if (!leaving_.empty()) {
    return now + kLookAgainAfter;
  }
  if (is_serving && running_.size() < wanted_.size()) {
    start_missing(now);
  }
  Time due = kNever;
  for (const Running& each : running_) {
    due = each.patient_until > now ? std::min(due, each.patient_until) : due;
  }
  return due;
}

// Silence counts from here on, also while a link is down. A broker keeps the readings of an outage,
// but those that an input misses are gone, and `missing` must say so.
void Inputs::start_missing(Time now) {
  if (!std::exchange(is_listening_, true)) {
    context_.intake.submit(input::ConnectionInput{plan::kInputsBroker, true});
  }
  for (const auto& use : wanted_) {
    if (std::ranges::none_of(running_, [&](const Running& each) {
          return each.inlet->use().settings == use->settings;
        })) {
      running_.emplace_back(std::make_shared<Inlet>(context_, use), now);
    }
  }
}

void Inputs::set_safe(store::Position before, Time until) {
  context_.safe_before = before;
  context_.safe_until = until;
}

bool Inputs::settled() const {
  return !is_serving_ || (running_.size() == wanted_.size() &&
                          std::ranges::all_of(running_, [&](const Running& each) {
                            return each.inlet->has_reported() ||
                                   context_.host.monotonic() >= each.patient_until;
                          }));
}

void Inputs::start_and_settle() {
  step(true);
  while (!settled()) {
    nap();
  }
}

void Inputs::stop() {
  step(false);
  while (!leaving_.empty()) {
    nap();
    step(false);
  }
}

std::vector<delivery::SinkStatus> Inputs::status() const {
  std::vector<delivery::SinkStatus> all;
  std::ranges::transform(running_, std::back_inserter(all),
                         [](const Running& each) { return each.inlet->status(); });
  std::ranges::sort(all, {}, &delivery::SinkStatus::name);
  return all;
}

}  // namespace weir::ingress

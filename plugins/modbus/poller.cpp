#include "modbus/poller.h"

#include <algorithm>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "modbus/device.h"

namespace weir::shipped::modbus {
namespace {

class Poller {
 public:
  Poller(SourceSettings settings, Inlet inlet)
      : inlet_(inlet),
        every_(settings.every),
        timeout_(settings.line.timeout),
        map_(std::move(settings.registers)),
        client_(settings.line) {
    for (const SourceSettings::NamedUnit& each : settings.devices) {
      polled_.push_back({each.name, each.unit, Device(map_)});
    }
  }

  void run() {
    // A link that is down is tried again soon, however seldom the devices are read.
    constexpr Clock::duration kLongestRetry = std::chrono::seconds(10);
    for (Clock::time_point due = Clock::now(); inlet_.wait_until(due);) {
      if (poll_round(due + every_)) {
        due = std::max(due + every_, Clock::now());
      } else {
        due = Clock::now() + std::min(every_, kLongestRetry);
      }
    }
  }

 private:
  struct Polled {
    std::string name;
    int unit;
    Device device;
    bool is_silent = false;
    bool has_answered = false;
  };

  // False if the link is down, or the input is to stop.
  bool poll_round(Clock::time_point next_round) {
    hang_up_.clear();
    std::size_t waiting = silent_.size();
    for (Polled& each : polled_) {
      if (!each.is_silent && !poll(each)) {
        return false;
      }
    }
    warn_if_slow(Clock::now() > next_round && silent_.size() == waiting);
    for (bool is_first = true; waiting > 0 && (is_first || Clock::now() + timeout_ <= next_round);
         is_first = false, --waiting) {
      if (!poll(*silent_.front())) {
        return false;
      }
    }
    // One unit may be hung up on, as some gateways do with those that they do not know.
    if (!hang_up_.empty() && silent_.size() == polled_.size()) {
      inlet_.link_down(hang_up_);
      return false;
    }
    report_link();
    return true;
  }

  // A device that has never answered may have no key, so no alert's `missing` would report it.
  void report_link() {
    const auto unheard = std::ranges::find_if(
        polled_, [](const Polled& each) { return each.is_silent && !each.has_answered; });
    if (unheard == polled_.end()) {
      inlet_.link_up();
    } else {
      inlet_.link_down(title_of(*unheard) + " has not answered since the input started");
    }
  }

  static std::string title_of(const Polled& each) {
    return each.name + " (unit " + std::to_string(each.unit) + ")";
  }

  // As `poll_round`.
  bool poll(Polled& each) {
    const Device::Turn turn = each.device.read([&](const Range& range) {
      return inlet_.is_wanted() ? client_.ask({each.unit, range}) : Answer{Outcome::kLinkDown};
    });
    for (const std::string& warning : turn.warnings) {
      inlet_.warn(each.name + ": " + warning);
    }
    if (turn.outcome == Outcome::kLinkDown) {
      if (inlet_.is_wanted()) {
        inlet_.link_down(turn.cause);
      }
      return false;
    }
    hang_up_ = turn.outcome == Outcome::kHungUp ? turn.cause : hang_up_;
    note_silence(each, turn);
    if (turn.outcome == Outcome::kAnswered) {
      each.has_answered = true;
      report_link();
      // What Weir does not take, it counts. The next round brings a newer reading.
      inlet_.submit(each.name, turn.payload);
    }
    return true;
  }

  void note_silence(Polled& each, const Device::Turn& turn) {
    const bool is_silent = turn.outcome != Outcome::kAnswered;
    if (each.is_silent) {
      silent_.pop_front();
    }
    if (is_silent) {
      silent_.push_back(&each);
    }
    if (std::exchange(each.is_silent, is_silent) != is_silent) {
      inlet_.warn(title_of(each) + (is_silent ? " is silent: " + turn.cause : " answers again"));
    }
  }

  void warn_if_slow(bool is_slow) {
    constexpr int kRounds = 3;
    slow_rounds_ = is_slow ? std::min(slow_rounds_ + 1, kRounds + 1) : 0;
    if (slow_rounds_ == kRounds) {
      inlet_.warn("reading the devices takes longer than `every`, so they are read less often");
    }
  }

  Inlet inlet_;
  Clock::duration every_;
  Clock::duration timeout_;
  RegisterMap map_;
  Client client_;
  std::vector<Polled> polled_;
  std::deque<Polled*> silent_;  // Only the first is ever asked.
  std::string hang_up_;         // The cause, if there was one in this round.
  int slow_rounds_ = 0;
};

}  // namespace

void poll_devices(SourceSettings settings, Inlet inlet) {
  Poller(std::move(settings), inlet).run();
}

}  // namespace weir::shipped::modbus

#include "modbus/client.h"

#include <algorithm>
#include <condition_variable>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "modbus/read_register.h"
#include "output_support.h"

namespace weir::shipped::modbus {
namespace {

// RTU tells frames apart by a silence of 3.5 characters, which libmodbus does not keep.
Clock::duration quiet_for(const LineSettings& settings) {
  const double seconds = std::max(3.5 * 11 / settings.address.baud, 0.00175);
  return std::max(settings.pause, duration_of(settings.address.is_serial() ? seconds : 0));
}

// Two names of one serial port, such as its link under /dev/serial/by-id, give the same.
std::string identity_of(const Address& address) {
  if (!address.is_serial()) {
    return address.place + " " + std::to_string(address.port);
  }
  std::error_code failure;
  const std::filesystem::path real = std::filesystem::canonical(address.place, failure);
  return failure ? address.place : real.string();
}

bool is_set_alike(Address one, const Address& other) {
  one.place = other.place;
  return one == other;
}

}  // namespace

class Line {
 public:
  static std::shared_ptr<Line> share(const Address& address) {
    static std::mutex mutex;
    static std::map<std::string, std::weak_ptr<Line>> lines;
    const std::string identity = identity_of(address);
    const std::scoped_lock lock(mutex);
    std::erase_if(lines, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<Line> line = lines[identity].lock();
    if (!line) {
      line = std::make_shared<Line>();
      lines[identity] = line;
    }
    return line;
  }

  Answer ask(const LineSettings& settings, const Request& request) {
    std::unique_lock lock(mutex_);
    const unsigned ticket = next_ticket_++;
    turn_changed_.wait(lock, [&] { return served_ticket_ == ticket; });
    lock.unlock();
    Answer answer = ask_in_turn(settings, request);
    lock.lock();
    ++served_ticket_;
    turn_changed_.notify_all();
    return answer;
  }

 private:
  Answer ask_in_turn(const LineSettings& settings, const Request& request) {
    if (Clock::now() < may_still_answer_until_[request.unit]) {
      return {Outcome::kBusy, "no answer came in time"};
    }
    // Devices with other rates or parities may share a port, and a reload may change them.
    if (connection_ && !is_set_alike(connection_->address(), settings.address)) {
      connection_.reset();
    }
    // Many devices close a connection that has been idle.
    const bool was_open = connection_.has_value();
    Answer answer = ask_once(settings, request);
    if (answer.outcome == Outcome::kHungUp && was_open) {
      answer = ask_once(settings, request);
    }
    if (answer.outcome == Outcome::kSilent && settings.address.is_rtu()) {
      may_still_answer_until_[request.unit] =
          Clock::now() + std::max<Clock::duration>(settings.timeout, std::chrono::seconds(1));
    }
    return answer;
  }

  Answer ask_once(const LineSettings& settings, const Request& request) {
    try {
      if (!connection_) {
        connection_.emplace(settings.address, settings.timeout);
      }
    } catch (const std::exception& failure) {
      return {Outcome::kLinkDown, failure.what()};
    }
    std::this_thread::sleep_until(last_end_ + std::max(last_quiet_, quiet_for(settings)));
    Answer answer = connection_->ask(request, settings.timeout);
    last_end_ = Clock::now();
    last_quiet_ = quiet_for(settings);
    if (connection_->is_spent()) {
      connection_.reset();
    }
    return answer;
  }

  std::mutex mutex_;  // Guards the two tickets. The rest belongs to whoever is being served.
  std::condition_variable turn_changed_;
  unsigned next_ticket_ = 0;
  unsigned served_ticket_ = 0;

  std::optional<Connection> connection_;
  Clock::time_point last_end_;
  Clock::duration last_quiet_{};
  // By unit. Under RTU its late answer would pass for that to another request of the same length.
  std::map<int, Clock::time_point> may_still_answer_until_;
};

Clock::duration duration_of(double seconds) {
  return std::chrono::round<Clock::duration>(std::chrono::duration<double>(seconds));
}

LineSettings read_line_settings(const WeirValue& options) {
  const double timeout = number_option(options, "timeout", 1);
  const double pause = number_option(options, "pause", 0);
  if (timeout < 0.001 || timeout > 10) {
    throw Mistake("timeout", "`timeout` must be from 1ms to 10s");
  }
  if (pause < 0 || pause > 5) {
    throw Mistake("pause", "`pause` must be at most 5s");
  }
  try {
    return {read_address(text_option(options, "url")), duration_of(timeout), duration_of(pause)};
  } catch (const std::invalid_argument& wrong) {
    throw Mistake("url", wrong.what());
  }
}

Client::Client(LineSettings settings) : settings_(std::move(settings)) {}

Answer Client::ask(const Request& request) {
  if (!line_) {
    line_ = Line::share(settings_.address);
  }
  Answer answer = line_->ask(settings_, request);
  // An adapter that is plugged in again may come back as another port.
  if (answer.outcome == Outcome::kLinkDown) {
    line_.reset();
  }
  return answer;
}

}  // namespace weir::shipped::modbus

// Utilities export the newest row first.
//
// The order shows in the steps from each row to the next of the same device, since an export may
// list one device after another, or each round of readings in the order of the devices. A device is
// taken to go the way that the file mostly does, unless its own rows clearly go the other.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <system_error>
#include <utility>

#include "replay/timed_rows.h"

namespace weir::replay {
namespace {

// Last in, first out, in a temporary file. Each item is followed by its size.
class FileStack {
 public:
  bool empty() const { return end_ == 0; }

  // Both are false after a failure, whose cause is in `errno`.
  bool push(std::string_view item) {
    const std::uint64_t size = item.size();
    end_ += static_cast<off_t>(size + sizeof size);
    return file_ && std::fwrite(item.data(), 1, item.size(), file_.get()) == item.size() &&
           std::fwrite(&size, sizeof size, 1, file_.get()) == 1;
  }

  bool pop(std::string& item) {
    std::uint64_t size = 0;
    if (!take(&size, sizeof size)) {
      return false;
    }
    item.resize(static_cast<std::size_t>(size));
    return take(item.data(), item.size());
  }

 private:
  struct Closer {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  bool take(void* room, std::size_t size) {
    end_ -= static_cast<off_t>(size);
    return ::fseeko(file_.get(), end_, SEEK_SET) == 0 &&
           std::fread(room, 1, size, file_.get()) == size;
  }

  std::unique_ptr<std::FILE, Closer> file_{std::tmpfile()};
  off_t end_ = 0;
};

// The steps that time takes along some rows.
struct TimeSteps {
  int rises = 0;
  int falls = 0;

  int count() const { return rises + falls; }
  bool mostly_fall() const { return falls > 2 * rises; }
};

// The last of some rows.
class LastTime {
 public:
  // Gives the one step to this row, if there is one. Within an hour that the clocks repeat, a fall
  // tells nothing.
  TimeSteps move_to(Time time, bool is_repeated) {
    const Time before = std::exchange(time_, time).value_or(time);
    if (std::exchange(is_repeated_, is_repeated) && is_repeated) {
      return {};
    }
    return {time > before ? 1 : 0, time < before ? 1 : 0};
  }

 private:
  std::optional<Time> time_;
  bool is_repeated_ = false;
};

void add_step(TimeSteps& steps, TimeSteps step) {
  steps = {steps.rises + step.rises, steps.falls + step.falls};
}

// Tells which way the rows of each device go.
class RowOrders {
 public:
  enum class Order : std::uint8_t { kOpen, kRising, kFalling };

  explicit RowOrders(bool is_pipe) : is_pipe_(is_pipe) {}

  void note(const TimedRow& timed) {
    if (!timed.time) {
      return;
    }
    if (file_ == Order::kOpen) {
      add_step(across_, last_.move_to(*timed.time, timed.repeat > 0));
    }
    if (devices_.size() >= kMostDevices && !devices_.contains(timed.series)) {
      return;
    }
    if (Device& device = devices_[timed.series]; device.order == Order::kOpen) {
      const TimeSteps step = device.last.move_to(*timed.time, timed.repeat > 0);
      add_step(device.steps, step);
      add_step(within_, file_ == Order::kOpen ? step : TimeSteps());
    }
  }

  // Never kOpen if it `must_tell`. Any other answer stands.
  Order of(std::uint64_t series, bool must_tell) {
    file_ = file_ == Order::kOpen ? judge_file(must_tell) : file_;
    const auto found = devices_.find(series);
    if (file_ == Order::kOpen || found == devices_.end() || (is_pipe_ && file_ == Order::kRising)) {
      return file_;
    }
    Device& device = found->second;
    if (device.order == Order::kOpen) {
      device.order = judge_device(device.steps, must_tell);
    }
    return device.order;
  }

  bool file_falls() const { return file_ == Order::kFalling; }

 private:
  static constexpr int kSureLead = 16;
  static constexpr std::size_t kMostDevices = 100'000;  // Further ones go the way of the file.

  struct Device {
    LastTime last;
    TimeSteps steps;
    Order order = Order::kOpen;
  };

  Order judge_file(bool must_tell) const {
    if (is_pipe_ && across_.rises > across_.falls && within_.rises >= within_.falls) {
      return Order::kRising;
    }
    // Where few devices have a second row, only the steps across them are left to go by.
    const bool by_device = within_.count() >= 2 && 2 * within_.count() >= across_.count();
    if (!must_tell && (!by_device || std::abs(within_.rises - within_.falls) < kSureLead)) {
      return Order::kOpen;
    }
    return (by_device ? within_ : across_).mostly_fall() ? Order::kFalling : Order::kRising;
  }

  Order judge_device(TimeSteps steps, bool must_tell) const {
    const int along = file_falls() ? steps.falls : steps.rises;
    const int against = steps.count() - along;
    if (along <= against && against - along < kSureLead && !must_tell) {
      return Order::kOpen;
    }
    const bool differs = against > std::max(2, 2 * along);
    return differs == file_falls() ? Order::kRising : Order::kFalling;
  }

  bool is_pipe_;
  Order file_ = Order::kOpen;
  LastTime last_;
  TimeSteps across_;  // From each row to the next, whatever their devices.
  TimeSteps within_;  // The sum of all devices' own.
  absl::flat_hash_map<std::uint64_t, Device> devices_;
};

class OldestFirst final : public TimedRows {
 public:
  OldestFirst(std::unique_ptr<TimedRows> rows, bool is_pipe,
              std::function<void(std::string_view)> warn)
      : rows_(std::move(rows)), warn_(std::move(warn)), orders_(is_pipe) {}

  Next next() override {
    scope_.emplace(arena_);
    while (!ended_ || !held_.empty()) {
      const Order order = take_held();
      if (order == Order::kRising) {
        return std::optional(TimedRow::unpack(given_, arena_));
      }
      if (order == Order::kFalling && !turn_round()) {
        return spool_flaw();
      }
      if (order == Order::kOpen) {
        if (Next read = rows_->next(); !read || !hold(*read)) {
          return read;
        }
      }
    }
    if (!reversed_ || reversed_->empty()) {
      return {std::nullopt};
    }
    return reversed_->pop(given_) ? Next(TimedRow::unpack(given_, arena_)) : spool_flaw();
  }

 private:
  using Order = RowOrders::Order;

  static constexpr std::size_t kMostHeldBytes = std::size_t{4} << 20U;

  static textfile::Flaw spool_flaw() {
    return {"the newest row is first, and the rows cannot be turned round in a temporary file: " +
                std::generic_category().message(errno),
            true};
  }

  // Takes a row, or the end. False for a row that can go on at once.
  bool hold(const std::optional<TimedRow>& timed) {
    ended_ = !timed;
    if (ended_) {
      return true;
    }
    orders_.note(*timed);
    if (held_.empty() && orders_.of(timed->series, false) == Order::kRising) {
      return false;
    }
    held_bytes_ += held_.emplace_back(timed->series, timed->packed()).second.size();
    return true;
  }

  // Moves the first held row to `given_`, unless there is none or its device's order is still open.
  Order take_held() {
    if (held_.empty()) {
      return Order::kOpen;
    }
    const Order order = orders_.of(held_.front().first, ended_ || held_bytes_ >= kMostHeldBytes);
    if (order != Order::kOpen) {
      given_ = std::move(held_.front().second);
      held_.pop_front();
      held_bytes_ -= given_.size();
    }
    return order;
  }

  bool turn_round() {
    if (!reversed_) {
      warn_(orders_.file_falls()
                ? "the newest row is first, so the rows are replayed from the last one up"
                : "some devices have their newest row first, so their rows are replayed after the "
                  "others, from the last one up");
      reversed_.emplace();
    }
    return reversed_->push(given_);
  }

  std::unique_ptr<TimedRows> rows_;
  std::function<void(std::string_view)> warn_;
  RowOrders orders_;
  bool ended_ = false;
  std::deque<std::pair<std::uint64_t, std::string>> held_;  // Each row's series, and the row.
  std::size_t held_bytes_ = 0;
  std::optional<FileStack> reversed_;
  std::string given_;
  Arena arena_;
  std::optional<Arena::Scope> scope_;
};

}  // namespace

std::unique_ptr<TimedRows> oldest_first(std::unique_ptr<TimedRows> rows, bool is_pipe,
                                        std::function<void(std::string_view)> warn) {
  return std::make_unique<OldestFirst>(std::move(rows), is_pipe, std::move(warn));
}

}  // namespace weir::replay

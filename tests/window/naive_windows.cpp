#include "window/naive_windows.h"

#include <algorithm>
#include <map>

namespace weir::window::test {
namespace {

void expect(Bucket& bucket, World& world, Flags flags = 0) {
  const auto guessed = [](const Sample& sample) { return !sample.believed; };
  if (bucket.samples.empty()) {
    flags |= kEmpty;
  } else if (std::ranges::all_of(bucket.samples, guessed)) {
    flags |= kBadTime;
  }
  flags |= bucket.emitted > 0 ? kResult | kRevision : kResult;
  world.expected.push_back({world.window, bucket, flags, bucket.emitted, world.taken.size()});
  bucket.not_before = bucket.emitted++ > 0 ? world.steady + kSecond : 0;
  bucket.owed = false;
}

void expect_once(Bucket bucket, World& world, Flags flags = 0) { expect(bucket, world, flags); }

void poll_bucket(Bucket& bucket, World& world) {
  if (bucket.owed && bucket.end <= world.clock && bucket.not_before <= world.steady) {
    expect(bucket, world);
  }
}

bool closed(Time end, const World& world) { return end + world.options.lateness <= world.data; }

void add_sample(Bucket& bucket, const Sample& sample) {
  bucket.samples.push_back(sample);
  bucket.owed = true;
}

class NaiveTime final : public NaiveWindow {
 public:
  NaiveTime(Duration size, Duration every, Duration offset)
      : size_(size), every_(every), offset_(offset) {}

  Admission judge(Time time, const World& world) const override {
    bool open = false;
    bool shut = false;
    for (Time start = first_start(time); start <= time; start += every_) {
      (closed(start + size_, world) ? shut : open) = true;
    }
    if (shut) {
      return open ? Admission::kPartlyLate : Admission::kLate;
    }
    return open ? Admission::kTaken : Admission::kOutside;
  }

  void take(const Sample& sample, World& world) override {
    for (Time start = first_start(sample.time); start <= sample.time; start += every_) {
      if (!closed(start + size_, world)) {
        add_sample(bucket(start), sample);
      } else if (bucket(start).owed) {
        expect(bucket(start), world);
      }
    }
    vacant_ = std::min(vacant_, first_start(std::max(sample.time, world.data)));
  }

  void poll(World& world) override {
    for (; vacant_ != kNever && vacant_ + size_ <= world.data; vacant_ += every_) {
      if (bucket(vacant_).samples.empty() && (world.options.empty || held(vacant_, world))) {
        bucket(vacant_).owed = true;
      }
    }
    for (auto& [start, each] : buckets_) {
      clear_before(start, world);
      const bool first_time = each.emitted == 0;
      poll_bucket(each, world);
      if (first_time && each.emitted > 0 && start > latest_) {
        latest_ = start;
        clearing_ = !each.samples.empty() || held(start, world) ? start + every_ : kNever;
      }
    }
    clear_before(kNever, world);
  }

  std::vector<Sample> open_samples(Time start) const override {
    return buckets_.contains(start) ? buckets_.at(start).samples : std::vector<Sample>();
  }

 private:
  Time first_start(Time time) const {
    return offset_ + ((floor_div(time - size_ - offset_, every_) + 1) * every_);
  }

  Bucket& bucket(Time start) {
    return buckets_.try_emplace(start, Bucket{start, start + size_}).first->second;
  }

  static bool held(Time start, const World& world) {
    return world.holds && std::ranges::any_of(world.taken, [&](const Sample& sample) {
             return sample.time < start && sample.time + kNaiveHold > start &&
                    !(sample.x.is_null() && sample.truth.is_null());
           });
  }

  void clear_before(Time start, World& world) {
    while (world.options.feeds_alert && clearing_ < start && clearing_ + size_ <= world.clock) {
      expect_once({clearing_, clearing_ + size_}, world, kAlertOnly);
      const bool goes_on = clearing_ + size_ > world.data && held(clearing_, world);
      clearing_ = goes_on ? clearing_ + every_ : kNever;
    }
  }

  Duration size_;
  Duration every_;
  Duration offset_;
  std::map<Time, Bucket> buckets_;
  Time vacant_ = kNever;
  Time latest_ = kFirstTime;
  Time clearing_ = kNever;
};

// With `max`, it is right only for records in order.
class NaiveSession final : public NaiveWindow {
 public:
  NaiveSession(Duration gap, Duration max) : gap_(gap), max_(max) {}

  Admission judge(Time time, const World& world) const override {
    Time end = time + gap_;
    for (const Bucket& session : sessions_) {
      if (time < session.end && closed(session.end, world)) {
        return Admission::kLate;
      }
      end = touches(session, time) ? std::max(time < session.start ? end : 0, session.end) : end;
      if (session.start <= time && time < session.end) {
        return time <= refused_ ? Admission::kLate : Admission::kTaken;
      }
    }
    return closed(end, world) || time <= refused_ ? Admission::kLate : Admission::kTaken;
  }

  void take(const Sample& sample, World& world) override {
    if (judge(sample.time, world) == Admission::kLate) {
      refused_ = std::max(refused_, sample.time);
      for (Bucket& session : sessions_) {
        if (session.owed && session.start <= sample.time && sample.time < session.end) {
          expect(session, world);
        }
      }
      return;
    }
    Bucket merged{sample.time, sample.time + gap_, {sample}, 0, true};
    std::erase_if(sessions_, [&](const Bucket& session) {
      if (!touches(session, sample.time)) {
        return false;
      }
      std::ranges::copy(session.samples, std::back_inserter(merged.samples));
      merged.start = std::min(merged.start, session.start);
      merged.end = std::max(merged.end, session.end);
      merged.emitted = std::max(merged.emitted, session.emitted);
      merged.not_before = std::max(merged.not_before, session.not_before);
      return true;
    });
    merged.end = max_ > 0 ? std::min(merged.end, merged.start + max_) : merged.end;
    sessions_.push_back(merged);
    std::ranges::sort(sessions_, {}, &Bucket::start);
  }

  void poll(World& world) override {
    for (Bucket& session : sessions_) {
      poll_bucket(session, world);
    }
  }

  std::vector<Sample> open_samples(Time start) const override {
    const auto found = std::ranges::find(sessions_, start, &Bucket::start);
    return found == sessions_.end() ? std::vector<Sample>() : found->samples;
  }

 private:
  bool touches(const Bucket& session, Time time) const {
    return time < session.end && session.start < time + gap_;
  }

  Duration gap_;
  Duration max_;
  std::vector<Bucket> sessions_;
  Time refused_ = kFirstTime;  // The latest record that only other windows took.
};

std::vector<Sample> last_samples(const World& world, std::size_t count) {
  return {world.taken.end() - static_cast<std::ptrdiff_t>(std::min(count, world.taken.size())),
          world.taken.end()};
}

class NaiveCount final : public NaiveWindow {
 public:
  NaiveCount(std::size_t count, std::size_t every) : count_(count), every_(every) {}

  void take(const Sample& sample, World& world) override {
    if (world.taken.size() >= count_ && (world.taken.size() - count_) % every_ == 0) {
      const std::vector<Sample> samples = last_samples(world, count_);
      expect_once({samples.front().time, sample.time, samples}, world);
    }
  }

 private:
  std::size_t count_;
  std::size_t every_;
};

class NaiveCountByTime final : public NaiveWindow {
 public:
  NaiveCountByTime(std::size_t count, Duration every) : count_(count), every_(every) {}

  void take(const Sample& sample, World& world) override {
    const Time end = (floor_div(sample.time, every_) + 1) * every_;
    if (end != bucket_.end) {
      if (bucket_.owed) {
        expect(bucket_, world);
      }
      bucket_ = {.end = end};
    }
    bucket_.samples = last_samples(world, count_);
    bucket_.start = bucket_.samples.front().time;
    bucket_.owed = true;
  }

  void poll(World& world) override { poll_bucket(bucket_, world); }

 private:
  std::size_t count_;
  Duration every_;
  Bucket bucket_;
};

class NaivePerRecord final : public NaiveWindow {
 public:
  explicit NaivePerRecord(Duration size) : size_(size) {}

  void take(const Sample& sample, World& world) override { behind(sample.time, world, 0); }

  void poll(World& world) override {
    while (world.options.feeds_alert && !last_.empty() && last_[0].time + size_ < world.clock) {
      behind(last_[0].time + size_, world, kAlertOnly | kEmpty);
    }
  }

 private:
  void behind(Time end, World& world, Flags flags) {
    last_ = world.taken;
    std::erase_if(last_, [&](const Sample& sample) { return sample.time <= end - size_; });
    expect_once({end - size_, end, last_}, world, flags);
  }

  Duration size_;
  std::vector<Sample> last_;
};

class NaiveState final : public NaiveWindow {
 public:
  void take(const Sample& sample, World& world) override {
    if (sample.truth == Value::boolean(false) && !run_.empty()) {
      expect_once({run_.front().time, sample.time, run_}, world);
      run_.clear();
    } else if (sample.truth == Value::boolean(true) || !run_.empty()) {
      run_.push_back(sample);
    }
  }

  std::vector<Sample> open_samples(Time /*start*/) const override { return run_; }

 private:
  std::vector<Sample> run_;
};

}  // namespace

Shape time_shape(int size, int every, int offset) {
  return {time_kind(size * kSecond, every * kSecond, offset * kSecond),
          std::make_shared<NaiveTime>(size * kSecond, every * kSecond, offset * kSecond)};
}

Shape local_hour_shape() {
  return {calendar_kind(CalendarUnit::kHour, *TimeZone::find("+05:30"), 31 * kMinute),
          std::make_shared<NaiveTime>(kHour, kHour, kMinute)};
}

Shape session_shape(int gap, int max) {
  return {session_kind(gap * kSecond, max > 0 ? std::optional(max * kSecond) : std::nullopt),
          std::make_shared<NaiveSession>(gap * kSecond, max * kSecond)};
}

Shape count_shape(int count, int every) {
  return {count_kind(count, every), std::make_shared<NaiveCount>(count, every)};
}

Shape count_by_time_shape(int count, int every) {
  return {count_by_time_kind(count, every * kSecond, 0),
          std::make_shared<NaiveCountByTime>(count, every * kSecond)};
}

Shape per_record_shape(int size) {
  return {per_record_kind(size * kSecond), std::make_shared<NaivePerRecord>(size * kSecond)};
}

Shape state_shape(std::size_t condition) {
  return {state_kind(condition), std::make_shared<NaiveState>()};
}

}  // namespace weir::window::test

// Every kind of window by its definition: each open window keeps a list of its own records, and
// nothing is sliced, shared or scheduled.
#pragma once

#include <memory>
#include <vector>

#include "window/caller.h"
#include "window/kinds.h"
#include "window/naive_aggregates.h"

namespace weir::window::test {

struct Bucket {
  Time start = 0;
  Time end = 0;
  std::vector<Sample> samples;
  std::uint32_t emitted = 0;
  bool owed = false;
  Time not_before = 0;
};

struct Expected {
  std::size_t window = 0;
  Bucket bucket;
  Flags flags = 0;
  std::uint32_t revision = 0;
  std::size_t known = 0;  // How many records the key had taken.
};

// What all of a key's windows see.
struct World {
  Options options;
  bool holds = false;
  Time clock = kFirstTime;
  Time data = kFirstTime;
  Time steady = 0;
  std::vector<Sample> taken;
  std::size_t window = 0;
  std::vector<Expected> expected;
};

class NaiveWindow {
 public:
  virtual ~NaiveWindow() = default;

  virtual Admission judge(Time /*time*/, const World& /*world*/) const { return Admission::kTaken; }
  // Some window of the list takes the record, which is the last of `world.taken`.
  virtual void take(const Sample& sample, World& world) = 0;
  virtual void poll(World& /*world*/) {}
  // The records so far of the open window with this start, if it has any.
  virtual std::vector<Sample> open_samples(Time /*start*/) const { return {}; }
};

// A kind and its naive twin. Durations are in seconds.
struct Shape {
  KindPtr kind;
  std::shared_ptr<NaiveWindow> naive;
};

Shape time_shape(int size, int every, int offset = 0);
Shape local_hour_shape();  // In a zone half an hour off UTC.
Shape session_shape(int gap, int max = 0);
Shape count_shape(int count, int every);
Shape count_by_time_shape(int count, int every);
Shape per_record_shape(int size);
Shape state_shape(std::size_t condition);  // While `truth`.

}  // namespace weir::window::test

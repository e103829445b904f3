// The latest stretches of steady time in which a pipeline was not listening, so that a notice can
// say how much of its wait Weir did not see.
#pragma once

#include <cstddef>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"

namespace weir::engine {

class Outages {
 public:
  // Beyond this many, the two oldest become one, which keeps their total length.
  static constexpr std::size_t kMost = 32;

  // In order of time.
  void add(Time from, Time until);

  // How much of the time between the two was not listened to.
  Duration between(Time from, Time until) const;
  // How much was not listened to since the pipeline began its last `listened` before `until`.
  Duration within_listening(Duration listened, Time until) const;

  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  struct Outage {
    Time from = 0;
    Time until = 0;
    Duration length = 0;  // Less than the span, if it stands for several.
  };

  std::vector<Outage> outages_;
};

}  // namespace weir::engine

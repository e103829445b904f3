// What the files that look inside the engine share.
#pragma once

#include <algorithm>
#include <optional>

#include "engine/pipeline.h"

namespace weir::engine {

// While it lives the world's time is ahead, over a stretch in which nothing happens.
class LookAhead {
 public:
  LookAhead(World& world, Duration later) : world_(world), now_(world.now) {
    const Time quiet_until = world.timers.first_moment().time() - 1;
    world.now = std::max(now_, Moment::after(std::min(now_.time() + later, quiet_until)));
  }
  LookAhead(const LookAhead&) = delete;
  LookAhead& operator=(const LookAhead&) = delete;
  ~LookAhead() { world_.now = now_; }

 private:
  World& world_;
  Moment now_;
};

// How long ago the key's last record came, outages included. None if it has had no record.
std::optional<Duration> age_of(const Pipeline& pipeline, const Key& key);

inline void write_age(std::optional<Duration> age, JsonWriter& json) {
  json.key("age").value(age ? Value::real(to_seconds(*age)) : Value());
}

}  // namespace weir::engine

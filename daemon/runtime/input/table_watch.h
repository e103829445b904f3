// Reads a table again when its file has changed and then stopped changing, and submits the rows as
// an input. A table that cannot be read keeps its rows. Any thread may call, but only one may
// `step`.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "host/host.h"
#include "input/input.h"
#include "plan/plan.h"
#include "table/read.h"

namespace weir::engine {
class Engine;
}

namespace weir::input {

// Whether the rows that the plan brings may replace those that the engine has.
Status check_table_changes(const plan::Plan& plan, const engine::Engine& engine);
// The plan without those rows that may not.
std::shared_ptr<const plan::Plan> without_refused_rows(std::shared_ptr<const plan::Plan> plan,
                                                       const engine::Engine& engine);

class TableWatch {
 public:
  // A file is at rest once two looks in a row find it the same. A database always is.
  static constexpr Duration kLookEvery = 500 * kMillisecond;
  // A last line with no end may be half of one, so such a file must rest for longer.
  static constexpr Duration kRestIfCut = 3 * kSecond;
  // For what a file's stamp does not show, such as a database that was locked.
  static constexpr Duration kRetryEvery = 5 * kSecond;

  using Submit = std::function<void(const TableInput&)>;

  TableWatch(host::Log& log, Submit submit) : log_(log), submit_(std::move(submit)) {}

  // The plan's own `rows` count as submitted. Once this returns, no rows of an earlier plan will
  // be. A table that the plan has no rows for is taken to have those in `engine`, if that is given.
  void configure(const plan::Plan& plan, const engine::Engine* engine = nullptr);
  // Submits every table again, changed or not.
  void read_again();
  // Returns how long until it should be called again.
  Duration step(Time now);
  std::vector<table::Problem> problems() const;

 private:
  struct Watched {
    plan::Table table;                       // Its `rows` are the last good ones.
    std::optional<std::uint64_t> handed_on;  // The hash of the rows.
    std::optional<Fingerprint> stamp;
    Time changed_at = 0;
    Time read_at = kNever;
    std::string problem;
  };

  static bool should_read(Watched& watched, Time now);
  void judge(Watched& watched, const Result<table::Reading>& reading, Time now);

  host::Log& log_;
  Submit submit_;
  Time next_look_ = kFirstTime;

  mutable Mutex mutex_;  // Never held while the disk is read.
  std::vector<Watched> watched_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t configurations_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace weir::input

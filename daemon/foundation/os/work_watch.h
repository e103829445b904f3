// Tells a thread that is busy from one that is stuck, by the CPU time that it uses. A thread that
// waits for a lock or a dead disk uses none.
#pragma once

#include <functional>
#include <thread>

#include "base/time.h"
#include "os/bell.h"

namespace weir::os {

class WorkWatch {
 public:
  // Watches the calling thread, which must outlive it. `look` is called at that interval on another
  // thread, and is told whether the watched one has run since the last call.
  WorkWatch(Duration interval, std::function<void(bool has_worked)> look);
  WorkWatch(const WorkWatch&) = delete;
  WorkWatch& operator=(const WorkWatch&) = delete;
  ~WorkWatch();

 private:
  Bell stop_;
  std::thread thread_;
};

}  // namespace weir::os

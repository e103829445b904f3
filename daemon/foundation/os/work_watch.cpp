#include "os/work_watch.h"

#include <pthread.h>

#include <chrono>
#include <ctime>
#include <utility>

namespace weir::os {
namespace {

std::chrono::nanoseconds cpu_time_on(clockid_t cpu_clock) {
  timespec used{};
  ::clock_gettime(cpu_clock, &used);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

}  // namespace

WorkWatch::WorkWatch(Duration interval, std::function<void(bool has_worked)> look) {
  clockid_t cpu_clock{};
  ::pthread_getcpuclockid(::pthread_self(), &cpu_clock);
  thread_ = std::thread([this, interval, cpu_clock, tell = std::move(look)] {
    std::chrono::nanoseconds before = cpu_time_on(cpu_clock);
    while (!stop_.wait_for(std::chrono::microseconds(interval))) {
      const std::chrono::nanoseconds used = cpu_time_on(cpu_clock);
      tell(used != std::exchange(before, used));
    }
  });
  pthread_setname_np(thread_.native_handle(), "weir-work");
}

WorkWatch::~WorkWatch() {
  stop_.ring();
  thread_.join();
}

}  // namespace weir::os

// A std::mutex that clang's thread-safety analysis understands; libstdc++'s has no annotations.
//
// Mark each field that a mutex guards with ABSL_GUARDED_BY, and each function that must be called
// with it held with ABSL_EXCLUSIVE_LOCKS_REQUIRED. `./dev lint` then finds any access without it.
#pragma once

#include <absl/base/thread_annotations.h>

#include <mutex>

namespace weir {

class ABSL_LOCKABLE Mutex {
  friend class MutexLock;
  std::mutex mutex_;
};

class ABSL_SCOPED_LOCKABLE MutexLock {
 public:
  explicit MutexLock(Mutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex) : lock_(mutex.mutex_) {}
  ~MutexLock() ABSL_UNLOCK_FUNCTION() = default;

  void unlock() ABSL_UNLOCK_FUNCTION() { lock_.unlock(); }
  void lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() { lock_.lock(); }
  // For waiting on a std::condition_variable.
  std::unique_lock<std::mutex>& native() { return lock_; }

 private:
  std::unique_lock<std::mutex> lock_;
};

}  // namespace weir

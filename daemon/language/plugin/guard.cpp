#include "plugin/guard.h"

#include <map>

#include "base/mutex.h"

namespace weir::plugin {

std::shared_ptr<Guard> Guard::of(const std::string& id, const std::string& title) {
  static Mutex mutex;
  static std::map<std::string, std::weak_ptr<Guard>> by_id ABSL_GUARDED_BY(mutex);
  const MutexLock lock(mutex);
  std::erase_if(by_id, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Guard> guard = by_id[id].lock();
  if (!guard) {
    guard = std::make_shared<Guard>(id, title);
    by_id[id] = guard;
  }
  return guard;
}

}  // namespace weir::plugin

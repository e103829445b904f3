// Every call of a plugin's code goes through its guard.
//
// A plugin runs inside the daemon, so its crash or endless loop cannot be survived, only blamed.
// The guard notes on the calling thread whose code runs, and for which work, so that a signal
// handler or a watching thread can name the culprit. After the restart a `Ban` keeps that code from
// being called again, whichever way leads to it: a record, a timer, a command or a snapshot.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "base/time.h"

namespace weir::plugin {

// A call that takes longer is taken for an endless loop, unless it is an output's or an input's.
inline constexpr Duration kLongestCall = 10 * kSecond;

// The numbers are part of the stored format.
enum class Work : std::uint8_t {
  kLoad,     // Loading and unloading, and whatever else a configuration needs.
  kCompute,  // Functions, predictions, and the arithmetic of aggregates.
  kUpkeep,   // Making, saving, restoring, measuring and destroying an aggregate's partials.
  kOutput,
  kInput,
};

class Guard;

// What one thread is doing. Only that thread writes it; other threads and signal handlers read.
struct Activity {
  std::atomic<const Guard*> guard = nullptr;  // Null outside a plugin.
  std::atomic<Work> work = Work::kLoad;
  std::atomic<std::uint32_t> calls = 0;  // Tells one call from the next.
};

inline constinit thread_local Activity activity;

class Guard {
 public:
  // The process has one guard for each id, which stands for one version of a plugin or a model. The
  // title names it for people, such as "plugin /opt/comfort.so".
  static std::shared_ptr<Guard> of(const std::string& id, const std::string& title);
  Guard(std::string id, std::string title) : id_(std::move(id)), title_(std::move(title)) {}

  const std::string& id() const { return id_; }
  const std::string& title() const { return title_; }
  bool allows(Work work) const {
    return bans_[static_cast<std::size_t>(work)].load(std::memory_order_relaxed) == 0;
  }

  // Under a ban it calls nothing and gives zero, which is a null value or WEIR_OK.
  template <typename Function, typename... Arguments>
  auto call(Work work, Function function, Arguments... arguments) const noexcept {
    if (!allows(work)) [[unlikely]] {
      return std::invoke_result_t<Function, Arguments...>();
    }
    return call_despite_ban(work, function, arguments...);
  }

  // An exception that escapes from the plugin ends the process here, and so is blamed on it.
  template <typename Function, typename... Arguments>
  auto call_despite_ban(Work work, Function function, Arguments... arguments) const noexcept {
    enter(work);
    if constexpr (std::is_void_v<std::invoke_result_t<Function, Arguments...>>) {
      function(arguments...);
      leave();
    } else {
      const auto result = function(arguments...);
      leave();
      return result;
    }
  }

 private:
  friend class Ban;

  // These are no constructor and destructor, since unwinding must leave the culprit's name.
  void enter(Work work) const {
    constexpr auto kRelaxed = std::memory_order_relaxed;
    activity.calls.store(activity.calls.load(kRelaxed) + 1, kRelaxed);
    activity.work.store(work, kRelaxed);
    activity.guard.store(this, kRelaxed);
  }
  static void leave() { activity.guard.store(nullptr, std::memory_order_relaxed); }

  std::string id_;
  std::string title_;
  std::array<std::atomic<std::uint32_t>, 5> bans_{};  // For each Work.
};

// While it lives, that work of that plugin or model is not done anywhere in the process.
class Ban {
 public:
  Ban(std::shared_ptr<Guard> guard, Work work) : guard_(std::move(guard)), work_(work) {
    ++count();
  }
  Ban(const Ban&) = delete;
  Ban& operator=(const Ban&) = delete;
  ~Ban() { --count(); }

 private:
  std::atomic<std::uint32_t>& count() { return guard_->bans_[static_cast<std::size_t>(work_)]; }

  std::shared_ptr<Guard> guard_;
  Work work_;
};

}  // namespace weir::plugin

// Leaves a note in the state folder when the process crashes, and ends a process whose plugin
// hangs.
//
// A handler for the fatal signals notes which plugin, or else which input, the crashing thread was
// in. A thread that a plugin has started is known by the plugin's code on its stack. A signal that
// another process sends is no evidence, unless a plugin's call is stuck just then, as when
// systemd's watchdog runs out first. Its owner has it look twice a second whether the machine
// is still in the same call. It counts looks rather than time, so a process that was frozen blames
// nobody. A process has one watch; a second one does nothing.
#pragma once

#include <atomic>
#include <csignal>
#include <optional>
#include <string>

#include "base/mutex.h"
#include "durability/crash_note.h"
#include "os/fatal_signals.h"

namespace weir::durability {

class CrashWatch {
 public:
  static constexpr Duration kLookEvery = 500 * kMillisecond;

  // While it lives, its thread is the one that runs the machine.
  class Watched {
   public:
    explicit Watched(CrashWatch& watch);
    Watched(const Watched&) = delete;
    Watched& operator=(const Watched&) = delete;
    ~Watched();

   private:
    friend class CrashWatch;

    CrashWatch& watch_;
    const plugin::Activity& activity_ = plugin::activity;
    const input::Whereabouts& where_ = input::whereabouts;
  };

  // Writes nothing yet.
  explicit CrashWatch(const std::string& state_folder);
  CrashWatch(const CrashWatch&) = delete;
  CrashWatch& operator=(const CrashWatch&) = delete;
  ~CrashWatch() { stop(); }

  // Once the folder is held: takes the room for a note, which a full disk would refuse later.
  void reserve_note() const;
  // Call it at kLookEvery, from a thread that calls no plugin.
  void look();
  // No later crash is noted.
  void stop();

 private:
  using SignalAction = struct sigaction;

  static void on_signal(int number, siginfo_t* signal, void* context);
  static void on_exit();

  void note_own_crash(int ending);
  void note(const plugin::Activity& activity, const input::Whereabouts& where, int ending);

  std::string path_;
  std::optional<input::Crash> earlier_;
  std::array<SignalAction, os::kFatalSignals.size()> previous_{};
  std::atomic<bool> noted_ = false;

  // It guards the life of `*watched_`: that thread cannot end during a `look`. The pointer is
  // atomic, because the signal handler cannot take a lock.
  Mutex watched_mutex_;
  std::atomic<const Watched*> watched_ = nullptr;
  std::atomic<std::uint32_t> call_seen_ = 0;
  std::atomic<int> looks_at_call_ = 0;
};

}  // namespace weir::durability

#include "durability/crash_watch.h"

#include <execinfo.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <span>
#include <tuple>

#include "base/text.h"
#include "base/time_text.h"
#include "host/log.h"
#include "os/descriptor.h"
#include "plugin/library.h"
#include "plugin/trial.h"

namespace weir::durability {
namespace {

// A call that is seen this many times has lasted a second. If a supervisor then aborts Weir, the
// call is blamed.
constexpr int kLooksAtSuspectCall = 3;

std::atomic<CrashWatch*> crash_watch = nullptr;

os::Descriptor open_note(const std::string& path) {
  return os::Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0640));
}

// This takes locks that the crashed thread may hold, so an alarm ends the process if it hangs.
std::shared_ptr<const plugin::Library> plugin_on_stack() {
  constexpr unsigned kMostSeconds = 5;
  ::alarm(kMostSeconds);
  std::array<void*, 256> frames{};
  const int depth = ::backtrace(frames.data(), static_cast<int>(frames.size()));
  for (const void* frame : std::span(frames).first(static_cast<std::size_t>(depth))) {
    if (auto library = plugin::Library::holding(frame)) {
      return library;
    }
  }
  return nullptr;
}

// What a thread that the plugin has started is most likely for. If the guess was wrong, the next
// crash moves on to the work that is still allowed.
plugin::Work work_of_own_thread(const plugin::Library& library) {
  const auto may_do = [&](plugin::Kind kind, plugin::Work work) {
    return std::ranges::count(library.manifest().offers, kind, &plugin::Offer::kind) > 0 &&
           library.guard().allows(work);
  };
  if (may_do(plugin::Kind::kOutput, plugin::Work::kOutput)) {
    return plugin::Work::kOutput;
  }
  return may_do(plugin::Kind::kInput, plugin::Work::kInput) ? plugin::Work::kInput
                                                            : plugin::Work::kCompute;
}

}  // namespace

CrashWatch::Watched::Watched(CrashWatch& watch) : watch_(watch) {
  os::provide_signal_stack();
  watch.watched_ = this;
}

CrashWatch::Watched::~Watched() {
  const MutexLock lock(watch_.watched_mutex_);
  watch_.watched_ = nullptr;
}

CrashWatch::CrashWatch(const std::string& state_folder)
    : path_(fmt::format("{}/{}", state_folder, kCrashFile)),
      earlier_(read_crash(store::real_files(), state_folder)) {
  if (CrashWatch* none = nullptr; !crash_watch.compare_exchange_strong(none, this)) {
    return;
  }
  SignalAction action{};
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  action.sa_sigaction = on_signal;
  for (std::size_t i = 0; i < previous_.size(); ++i) {
    ::sigaction(os::kFatalSignals[i], &action, &previous_[i]);
  }
  [[maybe_unused]] static const int registered = std::atexit(on_exit);
}

void CrashWatch::stop() {
  if (crash_watch != this) {
    return;
  }
  for (std::size_t i = 0; i < previous_.size(); ++i) {
    ::sigaction(os::kFatalSignals[i], &previous_[i], nullptr);
  }
  crash_watch = nullptr;
}

void CrashWatch::reserve_note() const {
  std::ignore = ::posix_fallocate(open_note(path_).fd(), 0, sizeof(CrashBytes));
}

void CrashWatch::on_signal(int number, siginfo_t* signal, void* /*context*/) {
  CrashWatch& watch = *crash_watch;
  const bool is_from_kernel = signal->si_code > 0;
  const Watched* watched = watch.watched_;
  if (is_from_kernel || signal->si_pid == ::getpid()) {
    watch.note_own_crash(number);
  } else if (watched != nullptr && watch.looks_at_call_ >= kLooksAtSuspectCall &&
             watched->activity_.calls == watch.call_seen_ && watched->activity_.guard != nullptr) {
    watch.note(watched->activity_, watched->where_, plugin::kEndlessLoop);
  }
  // The process then ends as it would have: with a core dump, or a sanitizer's report.
  const auto index = std::ranges::find(os::kFatalSignals, number) - os::kFatalSignals.begin();
  ::sigaction(number, &watch.previous_[static_cast<std::size_t>(index)], nullptr);
  if (!is_from_kernel || (number != SIGSEGV && number != SIGBUS)) {
    ::raise(number);  // Those two happen again by themselves, at the same instruction.
  }
}

void CrashWatch::on_exit() {
  if (CrashWatch* watch = crash_watch; watch != nullptr && plugin::activity.guard != nullptr) {
    watch->note(plugin::activity, input::whereabouts, plugin::kCalledExit);
    ::_exit(EXIT_FAILURE);
  }
}

void CrashWatch::note_own_crash(int ending) {
  const bool is_explained = plugin::activity.guard != nullptr ||
                            input::whereabouts.phase == input::Whereabouts::Phase::kApplying;
  const std::shared_ptr<const plugin::Library> library = is_explained ? nullptr : plugin_on_stack();
  ::alarm(0);
  const Watched* watched = watched_;
  if (!library) {
    note(plugin::activity, input::whereabouts, ending);
  } else if (watched != nullptr && watched->activity_.guard == &library->guard()) {
    note(watched->activity_, watched->where_, ending);  // That call has handed its work over.
  } else {
    note({&library->guard(), work_of_own_thread(*library)}, {}, ending);
  }
}

// Safe in a signal handler.
void CrashWatch::note(const plugin::Activity& activity, const input::Whereabouts& where,
                      int ending) {
  const plugin::Work work = activity.work;
  // A crash while loading is not noted, because a quarantine cannot prevent loading. The trial in a
  // child process covers that.
  const plugin::Guard* guard = work == plugin::Work::kLoad ? nullptr : activity.guard.load();
  if ((guard == nullptr && where.phase != input::Whereabouts::Phase::kApplying) ||
      noted_.exchange(true)) {
    return;
  }
  const bool again = earlier_ && earlier_->culprit.empty() && earlier_->where == where;
  const CrashBytes bytes = encode_crash(where, guard, work, ending, again ? 2 : 1);
  const os::Descriptor file = open_note(path_);
  std::ignore = ::pwrite(file.fd(), bytes.data(), bytes.size(), 0);
  ::fsync(file.fd());
}

void CrashWatch::look() {
  if (crash_watch != this) {
    return;
  }
  const MutexLock lock(watched_mutex_);
  const Watched* watched = watched_;
  const plugin::Guard* guard = watched != nullptr ? watched->activity_.guard.load() : nullptr;
  if (guard == nullptr || watched->activity_.work == plugin::Work::kLoad) {
    looks_at_call_ = 0;
    return;
  }
  if (const std::uint32_t call = watched->activity_.calls; call_seen_ != call) {
    looks_at_call_ = 0;
    call_seen_ = call;
  }
  if (++looks_at_call_ > plugin::kLongestCall / kLookEvery) {
    note(watched->activity_, watched->where_, plugin::kEndlessLoop);
    host::write_log(
        host::Severity::kError,
        fmt::format("the {} has not returned from a call for {}; Weir ends, and quarantines "
                    "it at the next start",
                    printable(guard->title()), format_duration(plugin::kLongestCall)));
    ::_exit(EXIT_FAILURE);
  }
}

}  // namespace weir::durability

#include "plugin/trial.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <new>
#include <thread>

#include "base/text.h"
#include "os/clocks.h"
#include "os/fatal_signals.h"
#include "plugin/guard.h"

namespace weir::plugin {
namespace {

// In memory that the child shares with its parent.
struct Verdict {
  int ending = 0;
  std::array<char, 400> culprit{};  // Empty unless a plugin's code was running.
};

Verdict* verdict_of_child = nullptr;

[[noreturn]] void end_child(int ending) {
  verdict_of_child->ending = ending;
  if (const Guard* guard = activity.guard) {
    guard->title().copy(verdict_of_child->culprit.data(), verdict_of_child->culprit.size() - 1);
  }
  ::_exit(0);
}

[[noreturn]] void run_child(const std::function<void()>& load, Verdict& verdict) noexcept {
  verdict_of_child = &verdict;
  // The child holds its parent's lock on the state folder, and so must not outlive it.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  os::provide_signal_stack();
  struct sigaction action{};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int number) { end_child(number == SIGALRM ? kEndlessLoop : number); };
  for (const int number : os::kFatalSignals) {
    ::sigaction(number, &action, nullptr);
  }
  ::sigaction(SIGALRM, &action, nullptr);
  std::atexit([] { end_child(kCalledExit); });
  ::alarm(kLongestCall / kSecond);
  load();
  ::_exit(0);
}

// The deadline is for a plugin that keeps the alarm from ringing.
void await_child(pid_t child, Verdict& verdict) {
  const Time deadline = os::monotonic_now() + (2 * kLongestCall);
  while (::waitpid(child, nullptr, WNOHANG) == 0) {
    if (os::monotonic_now() > deadline) {
      ::kill(child, SIGKILL);
      ::waitpid(child, nullptr, 0);
      verdict = {kEndlessLoop, {"plugin"}};
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

std::string describe_ending(int ending) {
  if (ending == kEndlessLoop) {
    return "did not return from a call";
  }
  return ending == kCalledExit ? "called `exit`"
                               : fmt::format("crashed with {}", os::name_of_signal(ending));
}

Status try_in_child(const std::function<void()>& load) {
  void* page =
      ::mmap(nullptr, sizeof(Verdict), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) {
    return {};
  }
  const auto unmap = [](Verdict* mapped) { ::munmap(mapped, sizeof(Verdict)); };
  const std::unique_ptr<Verdict, decltype(unmap)> verdict(new (page) Verdict, unmap);
  const pid_t child = ::fork();
  if (child == 0) {
    run_child(load, *verdict);
  }
  if (child > 0) {
    await_child(child, *verdict);
  }
  const std::string_view culprit = verdict->culprit.data();
  // A child that stalls outside any plugin waits for a lock that another thread held at the fork.
  if (verdict->ending == 0 || (verdict->ending == kEndlessLoop && culprit.empty())) {
    return {};
  }
  return Error{fmt::format("in a trial, {}{} {}", culprit.empty() ? "loading the plugins" : "the ",
                           printable(culprit, culprit.size()), describe_ending(verdict->ending))};
}

}  // namespace weir::plugin

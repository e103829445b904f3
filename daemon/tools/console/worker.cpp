#include "console/worker.h"

#include <absl/base/config.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <new>

#include "base/time_text.h"
#include "console/routes.h"
#include "os/clocks.h"
#include "os/descriptor.h"

namespace weir::console {
namespace {

using control::Failure;

constexpr std::size_t kLargestAnswer = std::size_t{16} << 20U;
constexpr int kOutOfMemory = 3;
// An answer's first byte says whether a result or a message follows.
constexpr char kResultMark = '+';
constexpr char kFailureMark = '-';

// Zero if it cannot be started. `channel` becomes its standard input and output.
pid_t spawn_worker(std::string settings, std::string job, const os::Descriptor& channel) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, channel.fd(), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, channel.fd(), STDOUT_FILENO);
  ::posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  std::string name = "weir-console";
  const auto words = std::to_array<char*>({name.data(), job.data(), settings.data(), nullptr});
  const auto no_environment = std::to_array<char*>({nullptr});
  pid_t pid = 0;
  const int error =
      ::posix_spawn(&pid, "/proc/self/exe", &actions, nullptr, words.data(), no_environment.data());
  ::posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? pid : 0;
}

// Sends all of `request`, then reads to the end. False if the deadline or the size limit came
// first.
bool converse(int fd, std::string_view request, Time deadline, std::string& answer) {
  bool sending = true;
  while (os::monotonic_now() < deadline && answer.size() <= kLargestAnswer) {
    pollfd polled{.fd = fd, .events = static_cast<short>(sending ? POLLOUT : POLLIN)};
    if (::poll(&polled, 1, os::milliseconds_until(deadline)) <= 0) {
      continue;
    }
    if (sending) {
      const ssize_t sent = ::send(fd, request.data(), request.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      request.remove_prefix(sent < 0 ? request.size() : static_cast<std::size_t>(sent));
      sending = !request.empty();
      if (!sending) {
        ::shutdown(fd, SHUT_WR);
      }
      continue;
    }
    std::array<char, 16384> block{};
    const ssize_t got = ::recv(fd, block.data(), block.size(), 0);
    if (got <= 0) {
      return true;
    }
    answer.append(block.data(), static_cast<std::size_t>(got));
  }
  return false;
}

control::Outcome run_worker(const Settings& settings, std::string_view job,
                            std::string_view request) {
  std::array<int, 2> ends{-1, -1};
  ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  const os::Descriptor ours(ends[0]);
  const pid_t pid =
      ours.valid() ? spawn_worker(settings.json, std::string(job), os::Descriptor(ends[1])) : 0;
  if (pid == 0) {
    return Failure{Failure::Code::kUnavailable, "the console cannot start another process"};
  }
  std::string answer;
  const bool ended =
      converse(ours.fd(), request, os::monotonic_now() + settings.time_limit, answer);
  if (!ended) {
    ::kill(pid, SIGKILL);
  }
  int status = 0;
  ::waitpid(pid, &status, 0);

  if (answer.size() > kLargestAnswer) {
    return Failure{.message = "the answer is too large; choose less input"};
  }
  if (!ended) {
    return Failure{.message = fmt::format(
                       "this takes longer than {}; choose less input, or raise --time-limit",
                       format_duration(settings.time_limit))};
  }
  if (WIFEXITED(status) && WEXITSTATUS(status) == kOutOfMemory) {
    return Failure{.message = fmt::format(
                       "this takes more than {} MiB; choose less input, or raise --memory-limit",
                       settings.memory_limit >> 20U)};
  }
  if (status != 0 || answer.empty()) {
    return Failure{.message = "the process that ran this has failed; see the console's log"};
  }
  if (answer.front() == kFailureMark) {
    return Failure{.message = answer.substr(1)};
  }
  return answer.substr(1);
}

void limit_self(const Settings& settings) {
  const auto limit = [](auto resource, std::uint64_t most) {
    const rlimit both{most, most};
    ::setrlimit(resource, &both);  // It fails only if there is a lower limit already.
  };
  // These two reserve terabytes.
#if !defined(ABSL_HAVE_ADDRESS_SANITIZER) && !defined(ABSL_HAVE_THREAD_SANITIZER)
  limit(RLIMIT_AS, settings.memory_limit);
#endif
  // The console ends it sooner, unless the console itself has gone.
  limit(RLIMIT_CPU, static_cast<std::uint64_t>(settings.time_limit / kSecond) + 2);
  limit(RLIMIT_CORE, 0);
  std::set_new_handler([] { ::_exit(kOutOfMemory); });
}

}  // namespace

control::Outcome Workers::run(std::string_view job, std::string_view request) {
  constexpr std::chrono::seconds kLongestQueue(10);
  if (!places_.try_acquire_for(kLongestQueue)) {
    return Failure{Failure::Code::kUnavailable, "the console is busy with other simulations"};
  }
  control::Outcome outcome = run_worker(settings_, job, request);
  places_.release();
  return outcome;
}

void work(const Settings& settings, std::string_view job) {
  limit_self(settings);
  std::ios::sync_with_stdio(false);
  const std::string text(std::istreambuf_iterator<char>(std::cin), {});
  const Result<control::Document> request = control::Document::parse(text);
  const Result<std::string> result =
      request ? route_named(job)->job(request->root(), settings.state_folder) : request.error();
  std::cout << (result ? kResultMark : kFailureMark) << (result ? *result : result.error().message)
            << std::flush;
}

}  // namespace weir::console

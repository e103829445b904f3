#include "cli/following.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "cli/output.h"
#include "cli/remote.h"

namespace weir::cli {
namespace {

// The longest that output stays buffered, and that what is on its way is awaited after a signal.
constexpr Duration kGlance = 100 * kMillisecond;

volatile std::sig_atomic_t interrupted = 0;

// The first signal ends the stream after a whole line, and a second one the process.
void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int /*number*/) { interrupted = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
}

Following read_stream(control::Client& client, std::uint64_t most, Time end,
                      const std::function<void(std::string_view json)>& take) {
  using Kind = control::Client::Event::Kind;
  Following following;
  Time flush_at = 0;
  for (Time now = os::monotonic_now(); now < end && following.items < most;
       now = os::monotonic_now()) {
    end = interrupted != 0 ? std::min(end, now + kGlance) : end;
    if (now >= flush_at) {
      flush_at = now + kGlance;
      if (!flush_output()) {
        break;
      }
    }
    const auto event = client.next(std::min(flush_at, end));
    if (!event) {
      following.exit = fail(event.error());
      break;
    }
    if (event->kind == Kind::kItem) {
      ++following.items;
      take(event->item);
    } else if (event->kind == Kind::kLoss) {
      following.lost += event->lost;
      flush_output();
      print_aside(fmt::format("weir: lost {} here, by not reading fast enough\n", event->lost));
    }
  }
  return following;
}

}  // namespace

Following follow(const Arguments& arguments, std::string_view request, std::string_view greeting,
                 const std::function<void(std::string_view json)>& take) {
  const Result<std::int64_t> most = positive_number(arguments, kCountOption);
  const Result<Duration> length = arguments.has(kFollowForOption)
                                      ? duration_of(arguments, kFollowForOption)
                                      : Result<Duration>(kLongestDuration);
  if (!most || !length) {
    return {fail(Exit::kUsage, (most ? length.error() : most.error()).message)};
  }
  control::Client client;
  if (const control::Answer answer = client.ask(arguments.value(kStateDirOption), request);
      !answer) {
    return {fail(answer.error())};
  }
  catch_interrupts();
  print_aside(greeting);
  return read_stream(client, *most, os::monotonic_now() + *length, take);
}

}  // namespace weir::cli

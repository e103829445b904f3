#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <limits>
#include <map>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/status_text.h"
#include "cli/wording.h"

namespace weir::cli {
namespace {

constexpr Option kIntervalOption{.name = "interval",
                                 .value_name = "DURATION",
                                 .help = "The time between two views",
                                 .default_value = "1s"};
constexpr Duration kShortestInterval = 100 * kMillisecond;

// A counter's recent rates.
class Trend {
 public:
  void add(double count, double uptime) {
    if (uptime > uptime_ && count >= count_) {
      rates_.push_back((count - count_) / (uptime - uptime_));
    }
    if (rates_.size() > kLength) {
      rates_.pop_front();
    }
    count_ = count;
    uptime_ = uptime;
  }

  std::string rate() const { return rates_.empty() ? "-" : rate_text(Value::real(rates_.back())); }

  // The lowest bar is kept for zero, and the highest for the peak.
  std::string sparkline() const {
    constexpr auto kBars =
        std::to_array<std::string_view>({"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"});
    std::string line;
    for (const double rate : rates_) {
      const double share = rate > 0 ? rate / std::ranges::max(rates_) : 0;
      line += kBars.at(static_cast<std::size_t>(std::ceil(share * (kBars.size() - 1))));
    }
    return line;
  }

 private:
  static constexpr std::size_t kLength = 20;

  double count_ = 0;
  double uptime_ = std::numeric_limits<double>::infinity();
  std::deque<double> rates_;
};

class TopView {
 public:
  std::string render(Value status) {
    uptime_ = number_in(status, "uptime");
    earlier_ = std::exchange(trends_, {});
    std::string page = headline(status);
    for (const Value problem : items_of(status.member("problems"))) {
      page += text_in(problem, "severity") == "info" ? "" : problem_line(problem);
    }
    return page + "\n" + brokers(status) + "\n" + flows(status);
  }

 private:
  std::string brokers(Value status) {
    Table table({"BROKER", ">IN/S", ">OUT/S", ">QUEUED", "IN"});
    for (const Value broker : items_of(status.member("brokers"))) {
      const Trend& in = track(broker, "received", number_in(broker, "received"));
      table.add({text_in(broker, "name"),
                 in.rate(),
                 track(broker, "delivered", number_in(broker, "delivered")).rate(),
                 text_in(broker, "queued"),
                 {in.sparkline(), Tone::kGood}});
    }
    return table.render();
  }

  std::string flows(Value status) {
    Table table({"NAME", ">IN/S", ">OUT/S", ">DROPS/S", ">KEYS", ">MEMORY", ">RAISED", "IN"});
    for (const Value source : items_of(status.member("sources"))) {
      table.add(flow(source, "messages", "records"));
    }
    for (const Value pipeline : items_of(status.member("pipelines"))) {
      table.add(flow(pipeline, "records_in", "records_out"));
    }
    return table.render();
  }

  std::vector<Table::Cell> flow(Value part, std::string_view in_name, std::string_view out_name) {
    double drops = 0;
    for (const Member& reason : members_of(part.member("drops"))) {
      drops += number_in(part.member("drops"), reason.name);
    }
    const Trend& in = track(part, in_name, number_in(part, in_name));
    return {text_in(part, "name"),
            in.rate(),
            track(part, out_name, number_in(part, out_name)).rate(),
            track(part, "drops", drops).rate(),
            text_in(part, "keys"),
            size_text(part.member("memory_bytes")),
            raised_cell(part),
            {in.sparkline(), Tone::kGood}};
  }

  const Trend& track(Value part, std::string_view counter, double count) {
    const std::string name = fmt::format("{} {}", counter, text_in(part, "name"));
    Trend& trend = trends_[name] = std::move(earlier_[name]);
    trend.add(count, uptime_);
    return trend;
  }

  double uptime_ = 0;
  std::map<std::string, Trend> trends_;
  std::map<std::string, Trend> earlier_;
};

// Draws over the last view, cut to the screen. It leaves the terminal as it found it, so there is
// nothing to restore when the program is ended.
std::string as_screen(std::string_view page) {
  winsize size{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  const int rows = size.ws_row > 2 ? size.ws_row : std::numeric_limits<int>::max();
  std::string screen = "\x1b[H\x1b[?7l";
  for (int row = 2; row < rows && !page.empty(); ++row) {
    const std::size_t length = page.find('\n') + 1;
    screen.append("\x1b[2K").append(page.substr(0, length));
    page.remove_prefix(length);
  }
  if (!page.empty()) {
    screen += fmt::format("\x1b[2K... and {} more\n", std::ranges::count(page, '\n'));
  }
  return screen + "\x1b[J\x1b[?7h";
}

Exit run_top(const Arguments& arguments) {
  const Result<std::int64_t> views = positive_number(arguments, kCountOption);
  const Result<Duration> interval = duration_of(arguments, kIntervalOption);
  if (!views || !interval) {
    return fail(Exit::kUsage, (views ? interval.error() : views.error()).message);
  }
  if (*interval < kShortestInterval) {
    return fail(Exit::kUsage, "--interval must be at least 100ms");
  }
  TopView view;
  const auto render = [&](Value status) {
    return output_is_terminal() ? as_screen(view.render(status)) : view.render(status) + "\n";
  };
  for (std::int64_t shown = 1;; ++shown) {
    const Time next = os::monotonic_now() + *interval;
    const Exit code = show(arguments, ask(arguments, control::request_line("status")), render);
    if (code != Exit::kSuccess || !flush_output() || shown == *views) {
      return code;
    }
    ::poll(nullptr, 0, os::milliseconds_until(next));
  }
}

}  // namespace

Command top_command() {
  return {.name = "top",
          .summary = "Watch the rates of brokers, sources and pipelines",
          .examples = {{"Watch until Ctrl-C", "weir top"},
                       {"Log a status every minute", "weir top --interval 1m --json"}},
          .options = {kStateDirOption, kIntervalOption, kCountOption, kJsonOption},
          .run = run_top};
}

}  // namespace weir::cli

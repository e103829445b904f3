// One job on the packaged Weir, on the floor (floor.cpp), on Node-RED, and on a Paho subscriber
// that does none of the work. `./dev bench peers` runs it, with the programs in WEIR and NODE_RED.
//
//   peers [PART...] [--brief]
//
// The parts are 10, 100, 1000, 5000, flood, calls and memory; by default all. `--brief` runs each
// rate for a fifth of the time, which is too short to hold a share of the windows' results.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "bench/live.h"
#include "bench/report.h"

namespace weir::bench {
namespace {

using namespace std::chrono_literals;

constexpr int kDevices = 100;
// One reading in this many causes an alert, up to so many a second.
constexpr int kReadingsForAlert = 50;
constexpr int kMostAlertsASecond = 20;
constexpr int kFlood = 200'000;
constexpr std::array<std::size_t, 2> kPercentiles = {50, 99};

struct Rate {
  int per_second = 0;
  int seconds = 0;         // Whole windows of the job.
  bool has_peers = false;  // Node-RED and bare Paho run at it too.
  Target against_floor;
  Target against_node_red;
};

constexpr std::array kRates = {Rate{10, 30, false, at_most(3)}, Rate{100, 10, false, at_most(2.5)},
                               Rate{1000, 10, true, at_most(2)},
                               Rate{5000, 20, true, {}, at_most(0.15)}};

class Choice {
 public:
  explicit Choice(std::span<char*> words) : parts_(words.begin(), words.end()) {
    is_brief_ = parts_.erase("--brief") > 0;
    const std::set<std::string> all = {"10", "100", "1000", "5000", "flood", "calls", "memory"};
    if (!std::ranges::includes(all, parts_)) {
      throw std::runtime_error("the parts are 10, 100, 1000, 5000, flood, calls and memory\n");
    }
    parts_ = parts_.empty() ? all : parts_;
  }

  bool has(const std::string& part) const { return parts_.contains(part); }
  bool has(const Rate& rate) const { return has(std::to_string(rate.per_second)); }
  int scaled(int amount) const { return is_brief_ ? amount / 5 : amount; }

 private:
  std::set<std::string> parts_;
  bool is_brief_ = false;
};

std::string from_environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  if (value == nullptr) {
    throw std::runtime_error(fmt::format("{} is not set; run ./dev bench peers", name));
  }
  return value;
}

std::string job_file(const std::string& name) { return WEIR_JOB_FOLDER "/" + name; }

using Command = std::vector<std::string>;

Command weir_command(const test::Mosquitto& broker) {
  std::filesystem::copy(job_file("weir.yaml"), broker.files().path("weir.yaml"));
  return Server::weir_command(broker, from_environment("WEIR"));
}

Command floor_command(const test::Mosquitto& broker) {
  return {WEIR_FLOOR, std::to_string(broker.port()), broker.files().path("journal")};
}

Server start_weir(const test::Mosquitto& broker) {
  return {weir_command(broker), broker.files(), "weir.log"};
}

Server start_floor(const test::Mosquitto& broker) {
  return {floor_command(broker), broker.files(), "floor.log"};
}

Server start_node_red(const test::Mosquitto& broker) {
  const test::Workspace& files = broker.files();
  std::filesystem::copy(job_file("flows.json"), files.path("flows.json"));
  return {{"env", fmt::format("BROKER_PORT={}", broker.port()), "node",
           from_environment("NODE_RED"), "--no-telemetry", "--settings", job_file("settings.json"),
           "--userDir", files.path(""), files.path("flows.json")},
          files,
          "node-red.log",
          "Connected to broker"};
}

Server start_bare(const test::Mosquitto& broker) {
  return Server::bare_paho(broker, "sensors/+", "alerts/f0");
}

// The device f0 crosses the threshold with each of its readings; the others never do.
class Fleet {
 public:
  explicit Fleet(const test::Mosquitto& broker) : sensors_(broker), alerts_(broker) {
    alerts_.subscribe("alerts/#");
  }

  void send_calm(int number) {
    sensors_.publish(fmt::format("sensors/f{}", 1 + (number % (kDevices - 1))),
                     reading(-20, false));
  }
  void send_crossing() {
    warm_ = !warm_;
    sensors_.publish("sensors/f0", reading(warm_ ? -10 : -20, true));
  }
  // Any one thread.
  void await_alert() { alerts_.receive(); }

 private:
  Wire sensors_;
  Wire alerts_;
  bool warm_ = false;
};

struct Paced {
  double cpu_us = 0;    // A message.
  double switches = 0;  // Likewise.
  double resident_mib = 0;
  Latencies alerts;
};

Paced run_paced(Fleet& fleet, const Server& server, int rate, int seconds) {
  const int messages = rate * seconds;
  const int alert_every = std::max(kReadingsForAlert, rate / kMostAlertsASecond);
  auto heard = std::async(std::launch::async, [&] {
    std::vector<Clock::time_point> times;
    for (int alert = 0; alert < messages / alert_every; ++alert) {
      fleet.await_alert();
      times.push_back(Clock::now());
    }
    return times;
  });
  std::vector<Clock::time_point> sent;
  const double switches_before = server.context_switches();
  const double cpu_before = server.cpu_microseconds();
  const Clock::time_point start = Clock::now();
  for (int number = 1; number <= messages; ++number) {
    std::this_thread::sleep_until(start + (number * 1'000'000us / rate));
    if (number % alert_every == 0) {
      sent.push_back(Clock::now());
      fleet.send_crossing();
    } else {
      fleet.send_calm(number);
    }
  }
  const std::vector<Clock::time_point> times = heard.get();
  Paced paced{(server.cpu_microseconds() - cpu_before) / messages,
              (server.context_switches() - switches_before) / messages, server.mebibytes("VmRSS")};
  for (std::size_t alert = 0; alert < times.size(); ++alert) {
    paced.alerts.add(times[alert] - sent[alert]);
  }
  return paced;
}

struct Outcome {
  std::map<int, Paced> paced;  // By rate.
  double flood_rate = 0;
  double flood_cpu_us = 0;
};

void run_flood(Fleet& fleet, const Server& server, int messages, Outcome& outcome) {
  const double cpu_before = server.cpu_microseconds();
  const Clock::time_point began = Clock::now();
  for (int number = 0; number < messages; ++number) {
    fleet.send_calm(number);
  }
  fleet.send_crossing();
  fleet.await_alert();
  outcome.flood_rate = messages / milliseconds_since(began) * 1000;
  outcome.flood_cpu_us = (server.cpu_microseconds() - cpu_before) / messages;
}

enum class Role : std::uint8_t { kDurable, kPeer };

Outcome run_job(Server (*start)(const test::Mosquitto&), Role role, const Choice& choice) {
  const auto runs_at = [&](const Rate& rate) {
    return choice.has(rate) && (role == Role::kDurable || rate.has_peers);
  };
  Outcome outcome;
  if (std::ranges::none_of(kRates, runs_at) && !choice.has("flood")) {
    return outcome;
  }
  test::Mosquitto broker;
  broker.start(kBrokerSettings);
  const Server server = start(broker);
  std::this_thread::sleep_for(1s);  // Node-RED subscribes after it says that it is connected.
  Fleet fleet(broker);
  if (start == start_node_red) {
    run_paced(fleet, server, 5000, choice.scaled(5));  // Warms up its compiler.
  }
  // From the slowest up, so that what many messages leave to do is not charged to a few.
  for (const Rate& rate : kRates) {
    if (runs_at(rate)) {
      outcome.paced[rate.per_second] =
          run_paced(fleet, server, rate.per_second, choice.scaled(rate.seconds));
    }
  }
  if (choice.has("flood")) {
    run_flood(fleet, server, choice.scaled(kFlood), outcome);
  }
  return outcome;
}

// Each sync follows as many bytes, and as long a pause, as lie between two alerts at 5,000 a
// second.
Latencies time_syncs(int count) {
  const test::Workspace files;
  const int file = ::open(files.path("synced").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  const std::string bytes(5000 / kMostAlertsASecond * reading(0, false).size(), 'x');
  Latencies syncs;
  for (int sync = 0; sync < count; ++sync) {
    std::this_thread::sleep_for(1000ms / kMostAlertsASecond);
    const bool is_written = ::write(file, bytes.data(), bytes.size()) > 0;
    const Clock::time_point began = Clock::now();
    if (!is_written || ::fdatasync(file) != 0) {
      throw std::runtime_error("cannot write and sync a file");
    }
    syncs.add(Clock::now() - began);
  }
  ::close(file);
  return syncs;
}

void compare_latency(const Latencies& weir, const Latencies& floor, const Latencies& node_red,
                     const std::optional<Latencies>& syncs) {
  for (const std::size_t percent : kPercentiles) {
    const std::string name = percent == 50 ? "median" : fmt::format("{}th percentile", percent);
    const auto compare = [&](std::string_view with, double baseline, Target target = {}) {
      ratio(fmt::format("{} alert, against {}", name, with), weir.percentile(percent), baseline,
            "ms", target);
    };
    compare("the floor", floor.percentile(percent));
    compare("Node-RED", node_red.percentile(percent));
    if (syncs) {
      figure(name + " sync of the disk", syncs->percentile(percent), "ms");
      compare("Node-RED + sync", node_red.percentile(percent) + syncs->percentile(percent),
              at_most(1));
    }
  }
}

void compare_with_peers(const Choice& choice) {
  const Outcome weir = run_job(start_weir, Role::kDurable, choice);
  const Outcome floor = run_job(start_floor, Role::kDurable, choice);
  const Outcome node_red = run_job(start_node_red, Role::kPeer, choice);
  const Outcome bare = run_job(start_bare, Role::kPeer, choice);
  for (const Rate& rate : kRates) {
    if (!choice.has(rate)) {
      continue;
    }
    const auto of = [&](const Outcome& each) { return each.paced.at(rate.per_second); };
    heading(fmt::format("100 devices, {} messages a second", rate.per_second));
    ratio("CPU a message, against the floor", of(weir).cpu_us, of(floor).cpu_us, "us",
          rate.against_floor);
    ratio("context switches a message, against the floor", of(weir).switches, of(floor).switches,
          "");
    if (!rate.has_peers) {
      continue;
    }
    ratio("CPU a message, against Node-RED", of(weir).cpu_us, of(node_red).cpu_us, "us",
          rate.against_node_red);
    ratio("CPU a message, against bare Paho", of(weir).cpu_us, of(bare).cpu_us, "us");
    ratio("resident memory, against Node-RED", of(weir).resident_mib, of(node_red).resident_mib,
          "MiB", at_most(0.1));
    const bool is_fastest = &rate == &kRates.back();
    compare_latency(of(weir).alerts, of(floor).alerts, of(node_red).alerts,
                    is_fastest ? std::optional(time_syncs(choice.scaled(200))) : std::nullopt);
  }
  if (choice.has("flood")) {
    heading("100 devices, in flood");
    ratio("messages a second, against the floor", weir.flood_rate, floor.flood_rate, "/s");
    ratio("messages a second, against Node-RED", weir.flood_rate, node_red.flood_rate, "/s");
    ratio("messages a second, against bare Paho", weir.flood_rate, bare.flood_rate, "/s");
    ratio("CPU a message, against Node-RED", weir.flood_cpu_us, node_red.flood_cpu_us, "us");
  }
}

// strace slows a program down, so the calls are counted in a run of their own.
double calls_a_message(Command (*command_for)(const test::Mosquitto&), int rate, int seconds) {
  test::Mosquitto broker;
  broker.start(kBrokerSettings);
  const test::Workspace& files = broker.files();
  Command command = {"strace", "-D", "-f", "-qq", "--signal=none", "-o", files.path("calls")};
  std::ranges::copy(command_for(broker), std::back_inserter(command));
  const Server server(command, files, "traced.log");
  const auto calls = [&] {
    std::ifstream trace(files.path("calls"));
    double count = 0;
    for (std::string line; std::getline(trace, line);) {
      count += line.find(" resumed>") == std::string::npos ? 1 : 0;
    }
    return count;
  };
  std::this_thread::sleep_for(1s);
  Fleet fleet(broker);
  const double before = calls();
  run_paced(fleet, server, rate, seconds);
  return (calls() - before) / (rate * seconds);
}

void count_system_calls(const Choice& choice) {
  heading("System calls a message, against the floor");
  const int seconds = choice.scaled(5);
  for (const int rate : {100, 1000}) {
    ratio(fmt::format("at {} a second", rate), calls_a_message(weir_command, rate, seconds),
          calls_a_message(floor_command, rate, seconds), "");
  }
}

// The resident memory once a device has sent a reading to each pipeline, and a window has closed.
double resident_mib(int pipelines) {
  std::string file = "sources: {sensors: {topic: 'sensors/{device}'}}\npipelines:\n";
  for (int number = 0; number < pipelines; ++number) {
    file += fmt::format(R"(
  warm{}:
    from: sensors
    steps:
      - aggregate: {{window: 2s, fields: {{avg_temp: avg(temp)}}}}
      - alert: {{when: avg_temp > {}}}
    to: alerts/{{device}}/{})",
                        number, number - 15, number);
  }
  test::Mosquitto broker;
  broker.start(kBrokerSettings);
  broker.files().write("weir.yaml", file);
  const Server weir = Server::weir(broker, from_environment("WEIR"));
  Wire wire(broker);
  wire.subscribe("alerts/#");
  wire.publish("sensors/f1", reading(-14.5, false));
  wire.receive();
  return weir.mebibytes("VmRSS");
}

void measure_growth() {
  constexpr int kPipelines = 1000;
  heading("Resident memory as Weir grows");
  figure("each of 1,000 pipelines on one source",
         (resident_mib(kPipelines + 1) - resident_mib(1)) * 1024 / kPipelines, "KiB", at_most(16));
}

}  // namespace
}  // namespace weir::bench

int main(int count, char** arguments) {
  const std::span words(arguments, static_cast<std::size_t>(count));
  return weir::bench::live_main(words, [&] {
    const weir::bench::Choice choice(words.subspan(1));
    weir::bench::compare_with_peers(choice);
    if (choice.has("calls")) {
      weir::bench::count_system_calls(choice);
    }
    if (choice.has("memory")) {
      weir::bench::measure_growth();
    }
  });
}

// What the live benchmarks share: the daemon as a child, a default Paho client to compare it with,
// and an MQTT client that is no more than a socket.
#pragma once

#include <fmt/core.h>
#include <mqtt/async_client.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "support/mosquitto.h"

namespace weir::bench {

using Clock = std::chrono::steady_clock;

inline constexpr const char* kBrokerSettings =
    "allow_anonymous true\nmax_queued_messages 1000000\nset_tcp_nodelay true";

inline constexpr const char* kAsBarePaho = "--as-bare-paho";

inline double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

// About 80 bytes.
inline std::string reading(double temp, bool report) {
  return fmt::format(R"({{"temp":{:.2f},"humidity":41.5,"battery":3.02,"rssi":-71,"report":{}}})",
                     temp, report ? "true,\"seq\":123" : "false,\"seq\":12");
}

class Latencies {
 public:
  void add(Clock::duration latency) {
    const double milliseconds = std::chrono::duration<double, std::milli>(latency).count();
    sorted_.insert(std::ranges::upper_bound(sorted_, milliseconds), milliseconds);
  }
  // In milliseconds.
  double percentile(std::size_t percent) const {
    return sorted_.at((sorted_.size() - 1) * percent / 100);
  }

 private:
  std::vector<double> sorted_;
};

// A child that has said that it is ready.
class Server {
 public:
  Server(const std::vector<std::string>& command, const test::Workspace& files,
         const std::string& log, std::string_view ready = "ready")
      : child_(command, files.path(log)) {
    if (!test::eventually([&] { return files.read(log).find(ready) != std::string::npos; })) {
      throw std::runtime_error(command.front() + " did not start: " + files.read(log));
    }
  }

  // Uses `weir.yaml` and `state` in the broker's folder.
  static Server weir(const test::Mosquitto& broker, const std::string& program) {
    return {weir_command(broker, program), broker.files(), "weir.log"};
  }
  static std::vector<std::string> weir_command(const test::Mosquitto& broker,
                                               const std::string& program) {
    const test::Workspace& files = broker.files();
    return {
        program,    "run",       "-c", files.path("weir.yaml"), "--state-dir", files.path("state"),
        "--broker", broker.url()};
  }

  // This program again, whose `main` then calls `run_bare_paho`.
  static Server bare_paho(const test::Mosquitto& broker, const std::string& filter,
                          const std::string& relay_to) {
    return {{"/proc/self/exe", kAsBarePaho, broker.url("tcp"), filter, relay_to},
            broker.files(),
            "paho.log"};
  }

  // `field` is one of /proc/PID/status.
  double mebibytes(const std::string& field) const {
    const std::optional<double> size = status_field(fmt::format("/proc/{}", child_.pid()), field);
    if (!size) {
      throw std::runtime_error("the kernel does not tell " + field);
    }
    return *size / 1024;
  }

  // How often its threads have gone to sleep. Being preempted does not count.
  double context_switches() const {
    double switches = 0;
    for (const auto& thread :
         std::filesystem::directory_iterator(fmt::format("/proc/{}/task", child_.pid()))) {
      switches += status_field(thread.path(), "voluntary_ctxt_switches").value_or(0);
    }
    return switches;
  }

  double cpu_microseconds() const {
    clockid_t clock{};
    timespec used{};
    if (::clock_getcpuclockid(child_.pid(), &clock) != 0 || ::clock_gettime(clock, &used) != 0) {
      throw std::runtime_error("cannot read a child's CPU time");
    }
    return (static_cast<double>(used.tv_sec) * 1e6) + (static_cast<double>(used.tv_nsec) / 1e3);
  }

 private:
  static std::optional<double> status_field(const std::filesystem::path& folder,
                                            const std::string& field) {
    std::ifstream status(folder / "status");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with(field + ":")) {
        return std::stod(line.substr(field.size() + 1));
      }
    }
    return std::nullopt;
  }

  test::Child child_;
};

// Subscribes at QoS 1 with Paho's defaults and, if given a topic, passes each report on to it.
[[noreturn]] inline void run_bare_paho(std::span<char*> arguments) {
  ::mqtt::async_client client(arguments[1], "bare");
  const std::string relay_to = arguments[3];
  client.set_message_callback([&](const ::mqtt::const_message_ptr& message) {
    if (!relay_to.empty() && message->get_payload().find(R"("report":true)") != std::string::npos) {
      client.publish(relay_to, message->get_payload(), 1, false);
    }
  });
  client.connect()->wait();
  client.subscribe(arguments[2], 1)->wait();
  fmt::print(stderr, "ready\n");
  for (;;) {
    ::pause();
  }
}

// MQTT 3.1.1 at QoS 1, for one thread.
class Wire {
 public:
  explicit Wire(const test::Mosquitto& broker)
      : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const sockaddr_in address = test::loopback(broker.port());
    const int on = 1;
    const timeval patience{30, 0};
    ::setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    ::setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      throw std::runtime_error("cannot reach the broker");
    }
    send(kConnect, sized("MQTT") + "\x04\x02" + two_bytes(0) + sized(""));
    next(kConnack);
  }
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  ~Wire() { ::close(socket_); }

  void subscribe(std::string_view filter) {
    send(kSubscribe, two_bytes(1) + sized(filter) + '\x01');
    next(kSuback);
  }

  void publish(std::string_view topic, std::string_view payload) {
    packet_id_ = (packet_id_ % 65'535) + 1;
    send(kPublish, (sized(topic) + two_bytes(packet_id_)).append(payload));
  }

  // Waits for a message, acknowledges it, and gives its payload.
  std::string receive() {
    const std::string body = next(kPublish);
    const std::size_t id = 2 + (byte(body, 0) * 256) + byte(body, 1);
    send(kPuback, body.substr(id, 2));
    return body.substr(id + 2);
  }

 private:
  static constexpr unsigned kConnect = 0x10;
  static constexpr unsigned kConnack = 0x20;
  static constexpr unsigned kPublish = 0x32;
  static constexpr unsigned kPuback = 0x40;
  static constexpr unsigned kSubscribe = 0x82;
  static constexpr unsigned kSuback = 0x90;

  static std::size_t byte(std::string_view text, std::size_t at) {
    return static_cast<unsigned char>(text.at(at));
  }
  static std::string two_bytes(std::size_t number) {
    return {static_cast<char>(number / 256), static_cast<char>(number % 256)};
  }
  static std::string sized(std::string_view text) { return two_bytes(text.size()).append(text); }

  void send(unsigned type, const std::string& body) const {
    std::string packet(1, static_cast<char>(type));
    std::size_t length = body.size();
    for (; length >= 128; length /= 128) {
      packet += static_cast<char>(128 + (length % 128));
    }
    packet += static_cast<char>(length) + body;
    if (::send(socket_, packet.data(), packet.size(), MSG_NOSIGNAL) < 0) {
      throw std::runtime_error("the broker hung up");
    }
  }

  std::string take(std::size_t bytes) {
    while (unread_.size() < bytes) {
      std::array<char, 4096> chunk;
      const ssize_t got = ::recv(socket_, chunk.data(), chunk.size(), 0);
      if (got <= 0) {
        throw std::runtime_error("an expected message did not come");
      }
      unread_.append(chunk.data(), got);
    }
    std::string taken = unread_.substr(0, bytes);
    unread_.erase(0, bytes);
    return taken;
  }

  // Skips packets of other types.
  std::string next(unsigned type) {
    for (;;) {
      const std::size_t header = byte(take(1), 0);
      std::size_t length = 0;
      for (std::size_t scale = 1, digit = 128; digit >= 128; scale *= 128) {
        digit = byte(take(1), 0);
        length += (digit % 128) * scale;
      }
      if (std::string body = take(length); header / 16 == type / 16) {
        return body;
      }
    }
  }

  int socket_;
  std::size_t packet_id_ = 0;
  std::string unread_;
};

// The `main` of a live benchmark.
inline int live_main(std::span<char*> arguments, const std::function<void()>& measure) {
  try {
    if (arguments.size() == 5 && std::string_view(arguments[1]) == kAsBarePaho) {
      run_bare_paho(arguments.subspan(1));
    }
    measure();
    return 0;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}

}  // namespace weir::bench

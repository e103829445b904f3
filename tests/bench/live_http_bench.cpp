// What the input `http` costs at 5,000 POSTs a second, each answered once it is journalled.
#include <deque>
#include <string>
#include <thread>

#include "bench/live.h"
#include "bench/report.h"

namespace weir::bench {
namespace {

using namespace std::chrono_literals;

constexpr int kPostsASecond = 5000;
constexpr int kPosts = 5 * kPostsASecond;
constexpr int kConnections = 16;

constexpr const char* kPosted = R"(
sources:
  freezers: {{http: {{listen: "127.0.0.1:{}", token_file: token}}}}
pipelines:
  too_warm:
    from: freezers
    steps:
      - aggregate: {{window: {{size: 10m, every: 10s}}, fields: {{avg_temp: avg(temp)}}}}
      - alert: {{when: avg_temp > -15, for: 5m}}
    to: alerts/{{device}}
)";

// One connection, with at most one request under way.
class Poster {
 public:
  explicit Poster(const sockaddr_in& address)
      : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const timeval patience{30, 0};
    ::setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      throw std::runtime_error("cannot reach the listener");
    }
  }
  Poster(const Poster&) = delete;
  Poster& operator=(const Poster&) = delete;
  ~Poster() { ::close(socket_); }

  void post(int device, const std::string& more_headers) {
    await_answer();
    const std::string body = reading(-20, false);
    const std::string request = fmt::format(
        "POST /f{} HTTP/1.1\r\nHost: weir\r\nAuthorization: Bearer s3cret\r\n{}"
        "Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
        device, more_headers, body.size(), body);
    is_waiting_ = true;
    if (::send(socket_, request.data(), request.size(), MSG_NOSIGNAL) < 0) {
      throw std::runtime_error("the listener hung up");
    }
  }

  void await_answer() {
    std::string answer;
    while (is_waiting_) {
      std::array<char, 512> chunk{};
      const ssize_t got = ::recv(socket_, chunk.data(), chunk.size(), 0);
      if (got <= 0 || !answer.append(chunk.data(), got).starts_with("HTTP/1.1 204")) {
        throw std::runtime_error("a request was not taken: " + answer);
      }
      is_waiting_ = !answer.ends_with("\r\n\r\n");
    }
  }

 private:
  int socket_;
  bool is_waiting_ = false;
};

void measure_posts(bool with_keys) {
  test::Mosquitto broker;
  broker.start(kBrokerSettings);
  const test::Mosquitto unstarted;  // It reserves a port.
  broker.files().write("token", "s3cret\n");
  broker.files().write("weir.yaml", fmt::format(kPosted, unstarted.port()));
  const Server weir = Server::weir(broker, WEIR_PROGRAM);
  std::deque<Poster> posters;
  for (int i = 0; i < kConnections; ++i) {
    posters.emplace_back(test::loopback(unstarted.port()));
  }

  const double cpu_before = weir.cpu_microseconds();
  const Clock::time_point start = Clock::now();
  for (int i = 0; i < kPosts; ++i) {
    std::this_thread::sleep_until(start + (i * 1'000'000us / kPostsASecond));
    posters[i % kConnections].post(i % 1000,
                                   with_keys ? fmt::format("Idempotency-Key: {}\r\n", i) : "");
  }
  std::ranges::for_each(posters, &Poster::await_answer);
  const double seconds = milliseconds_since(start) / 1000;
  const double cpu = weir.cpu_microseconds() - cpu_before;
  heading(
      fmt::format("5,000 POSTs a second from 1,000 devices, on 16 connections, {} Idempotency-Key",
                  with_keys ? "with" : "without"));
  figure("answered with 204", kPosts / seconds, "/s", at_least(0.98 * kPostsASecond));
  figure("CPU a request", cpu / kPosts, "us");
  figure("CPU", cpu / seconds / 1e4, "% of a core");
  figure("anonymous memory", weir.mebibytes("RssAnon"), "MiB");
  figure("resident memory", weir.mebibytes("VmRSS"), "MiB");
}

}  // namespace
}  // namespace weir::bench

int main(int count, char** arguments) {
  return weir::bench::live_main({arguments, static_cast<std::size_t>(count)}, [] {
    weir::bench::measure_posts(false);
    weir::bench::measure_posts(true);
  });
}

// A plugin for the tests, with one of everything. They make other plugins by editing its bytes.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <weir/plugin.hpp>

namespace {

struct ProbeSum {
  static constexpr weir::About about{.name = "probe_sum", .state_version = 0x31565453};  // "STV1"
  std::int64_t sum = 0;
  std::int64_t count = 0;

  void lift(double whole) { combine({std::llround(whole), 1}); }
  void combine(const ProbeSum& later) { *this = {sum + later.sum, count + later.count}; }
  void invert(const ProbeSum& earliest) { combine({-earliest.sum, -earliest.count}); }
  std::optional<std::int64_t> lower() const {
    return count > 0 ? std::optional(sum) : std::nullopt;
  }
};

struct ProbeDot {
  static constexpr weir::About about{.name = "probe_dot"};
  ProbeSum products;

  void lift(double left, double right) { products.lift(left * right); }
  void combine(const ProbeDot& later) { products.combine(later.products); }
  auto lower() const { return products.lower(); }
};

// Joins texts in order. A short string points into itself, so it must never be moved as bytes.
struct ProbeTrail {
  static constexpr weir::About about{.name = "probe_trail", .flags = WEIR_ORDERED | WEIR_GROWS};
  std::string trail;

  void lift(weir::Values arguments, std::int64_t /*time*/) { trail += weir::text_of(arguments[0]); }
  void combine(const ProbeTrail& later) { trail += later.trail; }
  std::string lower() const { return trail; }
  std::size_t owned_bytes() const { return trail.size(); }
  std::string save() const { return trail; }
  bool restore(std::string_view bytes) {
    trail = bytes;
    return true;
  }
};

struct ProbeEcho {
  static constexpr weir::About about{.name = "probe_echo"};
  static WeirValue call(weir::Values arguments) { return arguments[0]; }
};

struct ProbeRatio {
  static constexpr weir::About about{.name = "probe_ratio"};
  static double call(double above, double below) { return above / below; }
};

constexpr std::array<WeirOption, 4> kProbeOptions{{{"path", WEIR_OPTION_PATH, WEIR_OPTION_REQUIRED},
                                                   {"key", WEIR_OPTION_TEXT, WEIR_OPTION_SECRET},
                                                   {"timeout", WEIR_OPTION_DURATION},
                                                   {}}};

// Writes `ID TOPIC PAYLOAD` lines. It fails while PATH.down exists and hangs while PATH.hang does.
struct ProbeOutput {
  static constexpr weir::About about{.name = "probe", .options = kProbeOptions.data()};
  std::string path;
  std::string key;

  static void check(const WeirValue& options) {
    const WeirValue timeout = weir::member_of(options, "timeout");
    if (timeout.type == WEIR_DOUBLE && timeout.as.real > 60) {
      throw std::invalid_argument("too patient with " + ProbeOutput(options).key);
    }
  }

  explicit ProbeOutput(const WeirValue& options)
      : path(weir::text_of(weir::member_of(options, "path"))),
        key(weir::text_of(weir::member_of(options, "key"))) {}

  void send(const WeirMessage& message) const {
    const std::string payload(message.payload, message.payload_size);
    while (::access((path + ".hang").c_str(), F_OK) == 0) {
      ::usleep(10'000);
    }
    if (payload == "poison") {
      throw weir::Refused("that is poison");
    }
    const bool is_down = ::access((path + ".down").c_str(), F_OK) == 0;
    const std::string line = std::string(message.id) + " " + message.topic + " " + payload + "\n";
    const int file = is_down ? -1 : ::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT, 0600);
    const bool written = ::write(file, line.data(), line.size()) > 0;
    ::close(file);
    if (!written) {
      throw std::runtime_error("no way in with the key " + key);
    }
  }
};

}  // namespace

WEIR_PLUGIN("probe-a", ProbeSum, ProbeDot, ProbeTrail, ProbeEcho, ProbeRatio, ProbeOutput);

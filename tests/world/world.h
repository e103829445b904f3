// The daemon's core on one thread, with a simulated disk, clocks and brokers.
//
// A seed picks the order of whatever could happen at once. A worker runs only when it was woken or
// its wait is over, so a forgotten wake-up shows as work left undone.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "disk/disk.h"
#include "service/core.h"
#include "world/broker.h"
#include "world/senders.h"

namespace weir::test {

// The text must be a valid configuration. Each is loaded once.
std::shared_ptr<const plan::Plan> plan_from(const std::string& yaml);

class World final : public host::Host {
 public:
  static constexpr const char* kFolder = "/state";
  static constexpr Time kDawn = 1'767'225'600 * kSecond;  // 2026-01-01

  explicit World(std::uint64_t seed = 1) : random_(seed), disk_(seed) {}
  ~World() override { kill(); }

  Disk& disk() { return disk_; }
  Broker& broker(const std::string& name = "default");
  Senders& senders() { return senders_; }

  // The daemon's life. It also ends, as by `kill`, when its disk dies.
  Status start(const std::string& yaml);
  Status stop();
  void kill();
  void cut_power();
  bool running() const { return core_ != nullptr; }
  service::Core& core() { return *core_; }
  void reload(const std::string& yaml);

  // Does one thing that is due, and returns whether there was any.
  bool act();
  // Does all that is due, and all that follows from it at once.
  void settle();
  // Lets time pass, whether or not the daemon runs. Returns early if it dies.
  void run_for(Duration duration);
  void step_wall(Duration by) { wall_offset_ += by; }
  // Freezes the process for that long, while the clocks and the brokers' queues go on.
  void stall(Duration duration);
  // For a slow step to call from within the engine. That much time passes, in which the brokers
  // and the other workers go on as they would on their own threads.
  void keep_engine_busy(Duration duration);
  // Calls `action` at this interval, whatever the daemon does, but only once in an absence or a
  // stall. It replaces the last such action, and kNever ends it.
  void every(Duration interval, std::function<void()> action);

  // For a Site, which keeps the time and the brokers of several worlds.
  void bury_if_dead();
  Duration next_due() const;
  void pass(Duration duration);
  std::function<std::unique_ptr<host::Transport>(const std::string& broker, mqtt::Session session,
                                                 mqtt::Listener& listener)>
      dial;
  std::function<void(std::string_view line)> on_log;

  Duration elapsed() const { return elapsed_; }
  // The part of that in which the daemon ran, and was neither stalled nor in a slow step.
  Duration uptime() const { return uptime_; }
  // How many lines of the log hold this text.
  std::size_t logged(std::string_view text) const;
  const std::vector<std::string>& log_lines() const { return log_; }

  Time monotonic() override { return elapsed_ - booted_; }
  Time wall() override { return elapsed_ + wall_offset_; }
  std::string boot_id() override { return std::to_string(boots_); }
  void set_boot_flag(const std::string& name, bool value) override;
  bool has_boot_flag(const std::string& name) override { return boot_flags_.contains(name); }
  std::uint64_t random() override { return random_(); }
  Duration take_stall() override { return std::exchange(stalled_, 0); }
  void wake(host::Worker worker) override;
  void log(host::Severity severity, std::string_view line) override;
  std::unique_ptr<host::Transport> connect(const plan::Broker& broker, mqtt::Session session,
                                           mqtt::Listener& listener) override;
  std::unique_ptr<host::Sender> start_sender(host::Sender::Open open,
                                             std::function<void()> notify) override;

 private:
  bool act_once();
  bool act_as(std::size_t actor);
  bool step_worker(std::size_t index);
  void advance(Duration duration);

  std::mt19937_64 random_;
  Disk disk_;
  std::map<std::string, Broker> brokers_;
  Senders senders_{disk_};
  std::function<void()> action_;
  Duration action_every_ = kNever;
  Duration action_due_ = kNever;
  Duration elapsed_ = 0;
  Duration uptime_ = 0;
  Duration stalled_ = 0;
  Duration booted_ = 0;
  Duration wall_offset_ = kDawn;
  int boots_ = 0;
  std::set<std::string> boot_flags_;
  std::array<Duration, 3> due_{};        // For each worker, against `elapsed_`.
  std::optional<std::size_t> stepping_;  // The worker whose step is the innermost under way.
  std::vector<std::string> log_;
  std::unique_ptr<service::Core> core_;
};

}  // namespace weir::test

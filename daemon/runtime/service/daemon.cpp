#include "service/daemon.h"

#include <malloc.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <future>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "durability/crash_watch.h"
#include "host/log.h"
#include "mqtt/dual_connection.h"
#include "os/bell.h"
#include "os/boot_flags.h"
#include "os/clocks.h"
#include "os/stall_detector.h"
#include "os/work_watch.h"
#include "service/core.h"
#include "service/inline_applier.h"
#include "service/notify.h"

namespace weir::service {
namespace {

using Microseconds = std::chrono::microseconds;

// One input or snapshot can take longer than a stop may.
constexpr Duration kStopWithin = 4 * kSecond;

static_assert(os::StallDetector::kWakeEvery == durability::CrashWatch::kLookEvery);

constexpr Duration kLookAtStartEvery = 250 * kMillisecond;
constexpr Duration kLongStart = 10 * kSecond;

class PahoTransport final : public host::Transport {
 public:
  PahoTransport(const plan::Broker& broker, mqtt::Session session, mqtt::Listener& listener,
                std::function<void()> on_room)
      : connection_(broker, std::move(session), listener, std::move(on_room)) {}

  void subscribe(std::vector<mqtt::Subscription> subscriptions) override {
    connection_.subscribe(std::move(subscriptions));
  }
  bool publish(const mqtt::Outgoing& message) override { return connection_.publish(message); }

 private:
  mqtt::DualConnection connection_;
};

[[noreturn]] void end_in_mid_work() {
  host::write_log(host::Severity::kInfo,
                  "stopped in the middle of its work, which the journal holds");
  std::_Exit(EXIT_SUCCESS);
}

std::string read_boot_id() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

}  // namespace

class Daemon::Runtime final : public host::Host {
 public:
  explicit Runtime(const std::string& state_folder) : crash_watch_(state_folder) {}
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime() override {
    join();
    // The state is saved or given up, so no later crash calls for a quarantine.
    crash_watch_.stop();
    core_.reset();
  }

  Status open(std::shared_ptr<const plan::Plan> plan, const std::string& state_folder) {
    const durability::CrashWatch::Watched watched(crash_watch_);
    const os::WorkWatch start_watch(
        kLookAtStartEvery,
        [this, began = monotonic()](bool has_worked) { look_at_start(began, has_worked); });
    auto core = Core::open(std::move(plan), state_folder, store::real_files(), *this);
    if (!core) {
      return core.error();
    }
    core_ = std::move(*core);
    crash_watch_.reserve_note();
    return {};
  }

  void start() {
    spawn("weir-publisher", [this] { run(host::Worker::kPublisher); });
    spawn("weir-engine", [this] { run_engine(); });
    spawn("weir-store", [this] { run(host::Worker::kStore); });
  }

  void post(std::function<void(Core&)> work) {
    const MutexLock lock(posted_mutex_);
    posted_.push_back(std::move(work));
    wake(host::Worker::kEngine);
  }

  Status stop() {
    std::future<Status> stopped = std::async(std::launch::async, [this] {
      join();
      const durability::CrashWatch::Watched watched(crash_watch_);
      run_posted();
      return core_->stop();
    });
    const Duration left = std::min(kStopWithin, host::wait_until(stop_by_, monotonic()));
    if (stopped.wait_for(Microseconds(left)) == std::future_status::timeout) {
      core_->abandon(end_in_mid_work);
    }
    return stopped.get();
  }

  Time monotonic() override { return os::monotonic_now(); }
  Time wall() override { return os::wall_now(); }
  void set_boot_flag(const std::string& name, bool value) override {
    os::set_boot_flag(name, value);
  }
  bool has_boot_flag(const std::string& name) override { return os::has_boot_flag(name); }
  std::string boot_id() override { return boot_id_; }
  std::uint64_t random() override {
    std::random_device device;
    return std::uniform_int_distribution<std::uint64_t>()(device);
  }
  Duration take_stall() override { return std::max(stalls_.take(), inline_applier_.take_delay()); }
  bool is_asked_to_stop() override {
    sigset_t pending;
    return ::sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGTERM) == 1 || sigismember(&pending, SIGINT) == 1);
  }
  void wake(host::Worker worker) override { bell(worker).ring(); }
  void wake_for_reading() override { inline_applier_.on_reading(); }
  void log(host::Severity severity, std::string_view line) override {
    host::write_log(severity, line);
  }
  std::unique_ptr<host::Sender> start_sender(host::Sender::Open open,
                                             std::function<void()> notify) override {
    return host::start_thread_sender(std::move(open), std::move(notify));
  }

  std::unique_ptr<host::Transport> connect(const plan::Broker& broker, mqtt::Session session,
                                           mqtt::Listener& listener) override {
    return std::make_unique<PahoTransport>(broker, std::move(session), listener,
                                           [this] { wake(host::Worker::kPublisher); });
  }

 private:
  os::Bell& bell(host::Worker worker) { return bells_.at(static_cast<std::size_t>(worker)); }

  // A recovery can take minutes. It has acknowledged nothing, so it may end at any point.
  void look_at_start(Time began, bool has_worked) {
    const Time now = monotonic();
    if (has_worked && now - began >= kLongStart) {
      notify_still_starting();
    }
    if (is_asked_to_stop()) {
      stop_by_ = std::min(stop_by_, now + kStopWithin);
    }
    if (now >= stop_by_) {
      end_in_mid_work();
    }
  }

  void spawn(const char* name, std::function<void()> loop) {
    pthread_setname_np(threads_.emplace_back(std::move(loop)).native_handle(), name);
  }

  void join() {
    stopping_ = true;
    std::ranges::for_each(bells_, &os::Bell::ring);
    std::ranges::for_each(threads_, [](std::thread& thread) { thread.join(); });
    threads_.clear();
  }

  void run(host::Worker worker) {
    while (!stopping_) {
      bell(worker).wait_for(Microseconds(std::min(core_->step(worker), kDay)));
    }
  }

  void run_engine() {
    const durability::CrashWatch::Watched watched(crash_watch_);
    Heartbeat heartbeat([this] { return inline_applier_.is_working(); });
    Time next_trim = monotonic() + kSecond;
    while (!stopping_) {
      // Some inputs wake nobody. They are applied first, or a request would see them as a backlog.
      Duration wait = core_->step(host::Worker::kEngine);
      wait = run_posted() ? 0 : wait;
      const Time now = monotonic();
      wait = std::min(wait, heartbeat.step(*core_, now));
      if (now >= next_trim) {
        // Recovery, snapshots and a drained outbox leave much free heap, which glibc would keep.
        malloc_trim(0);
        next_trim = now + kMinute;
      }
      inline_applier_.rest(std::min(wait, kDay));
    }
  }

  // Returns whether there was any work.
  bool run_posted() {
    MutexLock lock(posted_mutex_);
    const std::vector<std::function<void(Core&)>> posted = std::exchange(posted_, {});
    lock.unlock();
    for (const auto& work : posted) {
      work(*core_);
    }
    return !posted.empty();
  }

  const std::string boot_id_ = read_boot_id();
  durability::CrashWatch crash_watch_;
  os::StallDetector stalls_{[this] { crash_watch_.look(); }};
  std::array<os::Bell, 3> bells_;
  InlineApplier inline_applier_{[this] { return core_->apply_readings(); },
                                bell(host::Worker::kEngine)};
  std::atomic<bool> stopping_ = false;
  Time stop_by_ = kNever;  // Monotonic; set if a stop was asked for during the start.
  Mutex posted_mutex_;
  std::vector<std::function<void(Core&)>> posted_ ABSL_GUARDED_BY(posted_mutex_);
  std::unique_ptr<Core> core_;
  std::vector<std::thread> threads_;
};

Result<std::unique_ptr<Daemon>> Daemon::open(std::shared_ptr<const plan::Plan> plan,
                                             const std::string& state_folder) {
  // With a heap for each thread, what one frees is of no use to another: a reload on the engine's
  // thread could not reuse the memory of the keys that this one restores.
  mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): before the daemon's threads begin.
  auto runtime = std::make_unique<Runtime>(state_folder);
  if (const Status opened = runtime->open(std::move(plan), state_folder); !opened) {
    return opened.error();
  }
  return std::unique_ptr<Daemon>(new Daemon(std::move(runtime)));
}

Daemon::Daemon(std::unique_ptr<Runtime> runtime) : runtime_(std::move(runtime)) {}

Daemon::~Daemon() = default;

void Daemon::start() { runtime_->start(); }

void Daemon::post(std::function<void(Core&)> work) { runtime_->post(std::move(work)); }

Status Daemon::stop() { return runtime_->stop(); }

}  // namespace weir::service

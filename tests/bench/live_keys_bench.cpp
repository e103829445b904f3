// What 100,000 keys take of the daemon's memory: at rest, and at the peak of each thing that
// handles them all at once. WEIR may name another program than the one built here.
#include <cstdlib>
#include <memory>
#include <string>

#include "bench/live.h"
#include "bench/report.h"

namespace weir::bench {
namespace {

constexpr int kDevices = 100'000;

class Site {
 public:
  Site() {
    broker_.start(kBrokerSettings);
    configure("avg_temp > -15");
    restart();
  }

  void configure(std::string_view when) const {
    broker_.files().write("weir.yaml", fmt::format(R"(
sources: {{sensors: {{topic: "sensors/{{device}}"}}}}
pipelines:
  warm:
    from: sensors
    steps:
      - aggregate: {{window: 2s, fields: {{avg_temp: avg(temp)}}}}
      - alert: {{when: {}}}
    to: alerts/{{device}}
)",
                                                   when));
  }

  void restart() {
    weir_.reset();
    // NOLINTNEXTLINE(modernize-make-unique): a Server cannot be moved.
    weir_.reset(new Server(Server::weir(broker_, program_)));
  }

  // Each device sends a reading, and the last one's raises an alert once its window has closed.
  void hear_all() const {
    Wire wire(broker_);
    wire.subscribe("alerts/#");
    for (int device = 1; device <= kDevices; ++device) {
      wire.publish(fmt::format("sensors/f{}", device),
                   reading(device == kDevices ? -14.5 : -20, false));
    }
    wire.receive();
  }

  void command(const std::string& name) const {
    const test::Workspace& files = broker_.files();
    if (!test::Child({program_, name, "--state-dir", files.path("state")}, files.path("said"))
             .wait()) {
      throw std::runtime_error(files.read("said"));
    }
  }

  double resident_mib() const { return weir_->mebibytes("VmRSS"); }
  // Since its start.
  double peak_mib() const { return weir_->mebibytes("VmHWM"); }

 private:
  static std::string program() {
    const char* named = std::getenv("WEIR");  // NOLINT(concurrency-mt-unsafe)
    return named != nullptr ? named : WEIR_PROGRAM;
  }

  const std::string program_ = program();
  test::Mosquitto broker_;
  std::unique_ptr<Server> weir_;
};

void measure_keys() {
  Site site;
  const double idle = site.resident_mib();
  site.hear_all();
  const double resident = site.resident_mib();
  heading("100,000 keys with a tumbling average and an alert");
  figure("resident memory", resident, "MiB", at_most(64));
  figure("a key", (resident - idle) * 1024 * 1024 / kDevices, "B");
  const auto report_peak = [&](std::string_view name) {
    ratio(name, site.peak_mib(), resident, "MiB", at_most(1.5));
  };
  site.command("snapshot");
  report_peak("peak after a snapshot");
  site.restart();
  report_peak("peak after a restart");
  site.configure("avg_temp > -16");
  site.command("reload");
  site.command("snapshot");
  report_peak("peak after a reload with a new limit");
}

}  // namespace
}  // namespace weir::bench

int main(int count, char** arguments) {
  return weir::bench::live_main({arguments, static_cast<std::size_t>(count)},
                                weir::bench::measure_keys);
}

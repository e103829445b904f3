#include <pthread.h>

#include <csignal>
#include <memory>
#include <utility>

#include "cli/commands.h"
#include "cli/configuration.h"
#include "cli/output.h"
#include "control/control.h"
#include "explain/past.h"
#include "host/log.h"
#include "plan/endpoint.h"
#include "service/daemon.h"
#include "service/notify.h"

namespace weir::cli {
namespace {

using host::Severity;

constexpr Option kBrokerOption{.name = "broker",
                               .value_name = "URL",
                               .help = "Use this URL for the configuration's first broker"};

constexpr Option kCheckOption{.name = "check",
                              .help = "Only check the configuration and its tables, and exit"};

config::Loaded load_to_run(const Arguments& arguments, BrokenTables broken,
                           const plan::Plan* earlier = nullptr) {
  config::Loaded loaded = load_with_tables(arguments, broken, earlier);
  if (!loaded.plan || !arguments.has(kBrokerOption)) {
    return loaded;
  }
  auto plan = std::make_shared<plan::Plan>(*loaded.plan);
  const Status set = plan::set_broker_url(plan->brokers.front(), arguments.value(kBrokerOption));
  if (!set) {
    loaded.diagnostics.push_back({.file = "--broker", .message = set.error().message});
  }
  loaded.plan = set ? std::move(plan) : nullptr;
  return loaded;
}

// A broken table, plugin or model must not keep every alarm from starting. The daemon reports it.
std::shared_ptr<const plan::Plan> plan_to_start(const Arguments& arguments) {
  const config::Loaded loaded = load_to_run(arguments, BrokenTables::kLeaveUnread);
  control::log_diagnostics(loaded);
  if (loaded.plan) {
    return loaded.plan;
  }
  const auto last = explain::running_plan(arguments.value(kStateDirOption));
  if (!last || (*last)->plugins.empty()) {
    return nullptr;
  }
  const config::Loaded spared = load_to_run(arguments, BrokenTables::kLeaveUnread, last->get());
  if (spared.plan) {
    host::write_log(Severity::kWarning,
                    "starting all the same, with the plugins and models of the last run");
  }
  return spared.plan;
}

// Blocked in every thread, these wait until the main one asks for them.
sigset_t block_handled_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) {
    sigaddset(&signals, number);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // A limit on file sizes is then a write error, as a full disk is.
  std::signal(SIGXFSZ, SIG_IGN);
  return signals;
}

Exit run_daemon(const Arguments& arguments) {
  if (arguments.has(kCheckOption)) {
    const config::Loaded loaded = load_to_run(arguments, BrokenTables::kRefuse);
    print_aside(config::format_diagnostics(loaded.diagnostics));
    return loaded.plan ? Exit::kSuccess : Exit::kUsage;
  }
  const sigset_t signals = block_handled_signals();
  std::shared_ptr<const plan::Plan> plan = plan_to_start(arguments);
  if (!plan) {
    return Exit::kUsage;
  }
  const std::string state_folder = arguments.value(kStateDirOption);
  const auto daemon = service::Daemon::open(std::move(plan), state_folder);
  if (!daemon) {
    return fail(Exit::kFailure, daemon.error().message);
  }
  // First, so that commands work by the time the log says `ready`.
  control::Control control(**daemon, state_folder,
                           [&] { return load_to_run(arguments, BrokenTables::kRefuse); });
  (*daemon)->start();
  service::notify_ready();
  for (int number = 0; sigwait(&signals, &number) == 0 && number == SIGHUP;) {
    control.reload();
  }
  service::notify_stopping();
  if (const Status stopped = (*daemon)->stop(); !stopped) {
    host::write_log(Severity::kError, stopped.error().message);
    return Exit::kFailure;
  }
  host::write_log(Severity::kInfo, "stopped, with the state saved");
  return Exit::kSuccess;
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "Run the pipelines against their brokers; SIGHUP reloads the configuration",
          .examples = {{"Run a configuration, keeping its state in a folder of your own",
                        "weir run -c weir.yaml --state-dir state"},
                       {"Try it against another broker",
                        "weir run -c weir.yaml --state-dir state --broker mqtt://localhost:1884"}},
          .options = {kConfigOption, kEncodingOption, kStateDirOption, kBrokerOption, kCheckOption},
          .run = run_daemon};
}

}  // namespace weir::cli

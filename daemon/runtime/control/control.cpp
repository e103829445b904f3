#include "control/control.h"

#include <atomic>
#include <utility>

#include "control/candidate.h"
#include "control/reload_json.h"
#include "control/request_runner.h"
#include "control/server.h"
#include "host/log.h"
#include "input/command_text.h"
#include "os/clocks.h"
#include "service/notify.h"

namespace weir::control {
namespace {

constexpr Duration kCheckRefusedEvery = 30 * kSecond;

bool is_awaited(const std::shared_ptr<Reply>& reply) {
  return reply && reply->phase() == Reply::Phase::kAwaited;
}

}  // namespace

class Control::Dispatcher final : public Handler {
 public:
  Dispatcher(service::Daemon& daemon, const std::string& state_folder, Loader load)
      : daemon_(daemon), load_(std::move(load)), server_(state_folder, *this) {}

  void want_reload() {
    reload_wanted_ = true;
    server_.wake();
  }

 private:
  void handle(std::string_view line, const std::string& peer,
              const std::shared_ptr<Reply>& reply) override {
    const Result<Document, Failure> request = read_request(line);
    if (!request) {
      reply->finish(request.error());
    } else if ((*request)["command"].as_text() != "reload") {
      daemon_.post([runner = runner_, document = *request, peer, reply](service::Core& core) {
        runner->answer(core, document, peer, reply);
      });
    } else if (const Status known = input::check_fields(request->root(), {"dry_run"}); !known) {
      reply->finish(Failure{Failure::Code::kBadRequest, known.error().message});
    } else {
      const Value dry_run = (*request)["dry_run"];
      reload(!dry_run.is_null() && dry_run != Value::boolean(false), reply);
    }
  }

  void stream_left() override {
    daemon_.post([runner = runner_](service::Core& core) { runner->review_streams(core); });
  }

  // Like a client, the signal has at most one piece of work waiting for the engine.
  Time step() override {
    if (!is_awaited(reloading_) && reload_wanted_.exchange(false)) {
      reloading_ = server_.make_reply();
      reload(false, reloading_);
    }
    if (os::monotonic_now() >= check_again_at_) {
      note_validity(load_());
    }
    return check_again_at_;
  }

  // A refused file is read again now and then, so that its problem ends once it is mended.
  void note_validity(const config::Loaded& loaded) {
    const bool refused = !loaded.plan;
    check_again_at_ = refused ? os::monotonic_now() + kCheckRefusedEvery : kNever;
    daemon_.post([refused](service::Core& core) { core.set_file_is_refused(refused); });
  }

  void reload(bool dry_run, const std::shared_ptr<Reply>& reply) {
    if (!dry_run) {
      service::notify_reloading();
    }
    const config::Loaded loaded = load_();
    const std::string diagnostics = config::format_diagnostics(loaded.diagnostics);
    if (!dry_run) {
      log_diagnostics(loaded);
      note_validity(loaded);
    }
    if (loaded.plan) {
      ReloadRequest request{loaded.plan, dry_run, diagnostics,
                            dry_run ? candidate_json(loaded) : ""};
      daemon_.post([runner = runner_, request = std::move(request), reply](service::Core& core) {
        runner->reload(core, request, reply);
      });
      return;
    }
    if (!dry_run) {
      host::write_log(host::Severity::kError, "the reload is refused, and nothing has changed");
      service::notify_ready();
    }
    reply->finish(refused_reload_json(diagnostics));
  }

  service::Daemon& daemon_;
  Loader load_;
  std::shared_ptr<RequestRunner> runner_ = std::make_shared<RequestRunner>();
  std::atomic<bool> reload_wanted_ = false;
  std::shared_ptr<Reply> reloading_;
  Time check_again_at_ = kNever;
  Server server_;  // Last, as its thread calls back from the start.
};

Control::Control(service::Daemon& daemon, const std::string& state_folder, Loader load)
    : dispatcher_(std::make_unique<Dispatcher>(daemon, state_folder, std::move(load))) {}

Control::~Control() = default;

void Control::reload() { dispatcher_->want_reload(); }

void log_diagnostics(const config::Loaded& loaded) {
  if (!loaded.diagnostics.empty()) {
    host::write_log_verbatim(loaded.plan ? host::Severity::kWarning : host::Severity::kError,
                             config::format_diagnostics(loaded.diagnostics));
  }
}

}  // namespace weir::control

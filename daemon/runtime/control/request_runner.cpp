#include "control/request_runner.h"

#include <utility>

#include "base/text.h"
#include "base/value_text.h"
#include "control/queries.h"
#include "control/reload_json.h"
#include "host/log.h"
#include "input/command_text.h"
#include "os/clocks.h"
#include "service/notify.h"

namespace weir::control {
namespace {

Outcome run_command(service::Core& core, const Document& request, const std::string& peer) {
  const Result<engine::Command> command = input::read_command(request.root(), peer);
  if (!command) {
    return Failure{Failure::Code::kBadRequest, command.error().message};
  }
  const Result<std::optional<std::size_t>> changed = core.command(*command);
  if (!changed) {
    return Failure{Failure::Code::kRefused, changed.error().message};
  }
  return object_of({{"changed", Value::integer(static_cast<std::int64_t>(changed->value_or(0)))},
                    {"by", Value::text(command->who)},
                    {"waiting", *changed ? Value::absent() : Value::boolean(true)}});
}

void take_snapshot(service::Core& core, const std::shared_ptr<Reply>& reply) {
  core.request_snapshot([reply](const Result<std::uint64_t>& written) {
    if (written) {
      reply->finish(
          object_of({{"bytes_written", Value::integer(static_cast<std::int64_t>(*written))}}));
    } else {
      reply->finish(Failure{Failure::Code::kRefused,
                            "the snapshot could not be saved: " + written.error().message});
    }
  });
}

void hand_over(service::Core& core, const std::shared_ptr<Reply>& reply) {
  core.hand_over([reply](const Result<std::string>& active) {
    if (active) {
      reply->finish(object_of({{"active", Value::text(*active)}}));
    } else {
      reply->finish(Failure{Failure::Code::kRefused, active.error().message});
    }
  });
}

}  // namespace

void RequestRunner::answer(service::Core& core, const Document& request, const std::string& peer,
                           const std::shared_ptr<Reply>& reply) {
  const std::string_view command = request["command"].as_text();
  if (is_query(command)) {
    if (command == "unstored") {
      core.apply(input::TickInput{});  // This brings the engine's clocks up to the present.
    }
    reply->finish(answer_query(request, {.machine = core.machine(),
                                         .state_folder = core.folder().path(),
                                         .status = [&] { return core.status(); },
                                         .earlier = &core.earlier_status(),
                                         .wall = os::wall_now()}));
  } else if (input::verb_named(command)) {
    reply->finish(run_command(core, request, peer));
  } else if (command == "snapshot") {
    take_snapshot(core, reply);
  } else if (command == "handover") {
    hand_over(core, reply);
  } else if (command == "tap") {
    streams_->add(core, to_text(request["name"]), reply);
  } else if (command == "record") {
    streams_->add(core, std::nullopt, reply);
  } else {
    reply->finish(Failure{Failure::Code::kBadRequest,
                          "the daemon knows no command '" + printable(command) + "'"});
  }
}

void RequestRunner::reload(service::Core& core, const ReloadRequest& request,
                           const std::shared_ptr<Reply>& reply) {
  if (const Status allowed = core.may_reload(*request.plan); !allowed) {
    if (!request.dry_run) {
      host::write_log(host::Severity::kError, "the reload is refused: " + allowed.error().message);
      service::notify_ready();
    }
    reply->finish(refused_reload_json(request.diagnostics + allowed.error().message + "\n"));
    return;
  }
  std::string result = reload_json(core, request);
  if (request.dry_run) {
    reply->finish(result);
    return;
  }
  core.reload(request.plan);
  streams_->review(core);
  core.when_subscribed([reply, result = std::move(result)] {
    service::notify_ready();
    reply->finish(result);
  });
}

}  // namespace weir::control

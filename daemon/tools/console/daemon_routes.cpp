// The routes that pass a question or an operator's action on to the daemon.
#include <array>

#include "base/value_text.h"
#include "console/routes.h"
#include "explain/words.h"

namespace weir::console {
namespace {

using control::Outcome;
using control::request_line;

Outcome describe_session(Value /*request*/, const Context& context) {
  return control::object_of({{"may_act", Value::boolean(context.granted == Right::kAct)},
                             {"time_limit", Value::real(to_seconds(context.settings.time_limit))}});
}

Outcome ask_status(Value /*request*/, const Context& context) {
  return context.daemon.look(request_line("status"));
}

// The page draws the sources and pipelines, so the text of the configuration is left out.
Outcome ask_plan(Value /*request*/, const Context& context) {
  const Outcome whole = context.daemon.look(request_line("plan"));
  const auto plan = control::Document::parse(whole ? *whole : "");
  if (!plan) {
    return whole ? control::Failure{.message = plan.error().message} : whole.error();
  }
  return control::object_of({{"sources", (*plan)["sources"]}, {"pipelines", (*plan)["pipelines"]}});
}

Outcome ask_alerts(Value /*request*/, const Context& context) {
  return context.daemon.look(request_line("alerts"));
}

Outcome ask_notices(Value /*request*/, const Context& context) {
  return context.daemon.look(request_line("alerts", {{"history", Value::boolean(true)}}));
}

Outcome ask_keys(Value request, const Context& context) {
  constexpr std::int64_t kKeysOnAPage = 50;
  return context.daemon.look(
      request_line("keys", {{"pipeline", request.member("pipeline")},
                            {"search", request.member("search")},
                            {"skip", parse_number(explain::text_in(request, "skip"))},
                            {"limit", Value::integer(kKeysOnAPage)}}));
}

Outcome ask_told(Value request, const Context& context) {
  return context.daemon.look(
      request_line("notify", {{"alert", Value::text(explain::text_in(request, "alert"))},
                              {"key", request.member("key")}}));
}

Outcome act_on_alarm(std::string_view verb, Value request, const Context& context) {
  return context.daemon.act(request_line(verb, {{"alert", request.member("alert")},
                                                {"key", request.member("key")},
                                                {"alert_id", request.member("alert_id")},
                                                {"for", request.member("for")},
                                                {"why", request.member("why")},
                                                {"by", operator_of(request)}}));
}

Outcome acknowledge(Value request, const Context& context) {
  return act_on_alarm("ack", request, context);
}

Outcome shelve(Value request, const Context& context) {
  return act_on_alarm("shelve", request, context);
}

constexpr auto kDaemonRoutes = std::to_array<Route>({
    {.name = "session", .needs = Right::kLook, .answer = describe_session},
    {.name = "status", .needs = Right::kLook, .answer = ask_status},
    {.name = "plan", .needs = Right::kLook, .answer = ask_plan},
    {.name = "alerts", .needs = Right::kLook, .answer = ask_alerts},
    {.name = "history", .needs = Right::kLook, .answer = ask_notices},
    {.name = "keys", .needs = Right::kLook, .answer = ask_keys},
    {.name = "told", .needs = Right::kLook, .answer = ask_told},
    {.name = "ack", .needs = Right::kAct, .answer = acknowledge},
    {.name = "shelve", .needs = Right::kAct, .answer = shelve},
});

}  // namespace

std::span<const Route> daemon_routes() { return kDaemonRoutes; }

}  // namespace weir::console

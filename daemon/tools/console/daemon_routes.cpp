// The routes that pass a question or an operator's action on to the daemon.
#include <array>

#include "base/hash.h"
#include "base/value_text.h"
#include "console/routes.h"
#include "explain/words.h"

namespace weir::console {
namespace {

using control::Outcome;
using control::request_line;

constexpr std::int64_t kKeysOnAPage = 50;

Outcome describe_session(Value /*request*/, const Context& context) {
  return control::object_of({{"may_act", Value::boolean(context.granted == Right::kAct)},
                             {"look_token", Value::text(context.access.look_token())},
                             {"time_limit", Value::real(to_seconds(context.settings.time_limit))}});
}

Outcome ask_status(Value /*request*/, const Context& context) {
  return context.daemon.look(request_line("status"));
}

// Writes each of `items` with only the named members, and with those that `more` writes.
template <typename More>
void write_only(Value items, std::initializer_list<std::string_view> names, JsonWriter& json,
                const More& more) {
  json.begin_list();
  for (const Value item : explain::items_of(items)) {
    json.begin_object();
    for (const std::string_view name : names) {
      json.key(name).value(item.member(name).present());
    }
    more(item);
    json.end_object();
  }
  json.end_list();
}

// Only what the graph draws. The text of the configuration and the outputs' payloads are not for a
// token that can only look.
Outcome ask_plan(Value /*request*/, const Context& context) {
  const Outcome whole = context.daemon.look(request_line("plan"));
  if (!whole) {
    return whole.error();
  }
  const Result<control::Document> plan = control::Document::parse(*whole);
  if (!plan) {
    return control::Failure{.message = plan.error().message};
  }
  const auto no_more = [](Value /*item*/) {};
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  // It tells a page that there was a reload.
  json.key("edition").text(
      std::to_string(stable_hash(explain::text_in(plan->root(), "configuration"))));
  write_only((*plan)["sources"], {"name", "topics"}, json.key("sources"), no_more);
  write_only(
      (*plan)["pipelines"], {"name", "from", "key", "steps"}, json.key("pipelines"),
      [&](Value each) { write_only(each.member("to"), {"topic"}, json.key("to"), no_more); });
  json.end_object();
  return text;
}

Outcome ask_alerts(Value /*request*/, const Context& context) {
  return context.daemon.look(request_line("alerts"));
}

Outcome ask_notices(Value /*request*/, const Context& context) {
  return context.daemon.look(request_line("alerts", {{"history", Value::boolean(true)}}));
}

Value skip_of(Value request) { return parse_number(explain::text_in(request, "skip")); }

Outcome ask_keys(Value request, const Context& context) {
  return context.daemon.look(request_line("keys", {{"pipeline", request.member("pipeline")},
                                                   {"search", request.member("search")},
                                                   {"skip", skip_of(request)},
                                                   {"limit", Value::integer(kKeysOnAPage)}}));
}

Outcome ask_devices(Value request, const Context& context) {
  return context.daemon.look(request_line("devices", {{"only", request.member("only")},
                                                      {"order", request.member("order")},
                                                      {"search", request.member("search")},
                                                      {"group_by", request.member("by")},
                                                      {"group", request.member("group")},
                                                      {"skip", skip_of(request)},
                                                      {"limit", Value::integer(kKeysOnAPage)}}));
}

Outcome ask_state(Value request, const Context& context) {
  return context.daemon.look(request_line(
      "state", {{"pipeline", request.member("pipeline")}, {"key", request.member("key")}}));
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
    {.name = "devices", .needs = Right::kLook, .answer = ask_devices},
    {.name = "state", .needs = Right::kLook, .answer = ask_state},
    {.name = "told", .needs = Right::kLook, .answer = ask_told},
    {.name = "ack", .needs = Right::kAct, .answer = acknowledge},
    {.name = "shelve", .needs = Right::kAct, .answer = shelve},
});

}  // namespace

std::span<const Route> daemon_routes() { return kDaemonRoutes; }

}  // namespace weir::console

#include "console/site.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "base/value_text.h"
#include "console/assets.h"
#include "console/metrics.h"

namespace weir::console {
namespace {

using control::Failure;
using control::request_line;

constexpr std::string_view kApi = "/api/";
constexpr const char* kPlainText = "text/plain; charset=utf-8";

// The browser itself then refuses outside code, and any text that a script would turn into markup.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types default";

bool say(httplib::Response& response, int status, const std::string& text) {
  response.status = status;
  response.set_content(text + "\n", kPlainText);
  return true;
}

bool answer(httplib::Response& response, const control::Outcome& outcome) {
  if (outcome) {
    response.status = 200;
    response.set_content(*outcome, "application/json");
    return true;
  }
  const Failure::Code code = outcome.error().code;
  const bool is_away = code == Failure::Code::kUnavailable || code == Failure::Code::kNoDaemon;
  return say(response, is_away ? 503 : 422, outcome.error().message);
}

std::string_view api_name(const httplib::Request& request) {
  return request.path.starts_with(kApi) ? std::string_view(request.path).substr(kApi.size()) : "";
}

const Asset* asset_at(const std::string& path) {
  const std::string wanted = path == "/" ? "/index.html" : path;
  const auto found = std::ranges::find_if(
      assets(), [&](const Asset& asset) { return wanted == fmt::format("/{}", asset.name); });
  return found == assets().end() ? nullptr : &*found;
}

std::string type_of(const Asset& asset) {
  static const std::map<std::string_view, std::string> types = {{".html", "text/html"},
                                                                {".css", "text/css"},
                                                                {".js", "text/javascript"},
                                                                {".svg", "image/svg+xml"}};
  return types.at(asset.name.substr(asset.name.rfind('.'))) + "; charset=utf-8";
}

bool send_asset(httplib::Response& response, int status, const Asset& asset) {
  response.status = status;
  response.set_content(std::string(asset.content), type_of(asset));
  return true;
}

// A health check, and the page that asks for the token.
bool needs_no_token(std::string_view path) {
  constexpr auto kPaths =
      std::to_array<std::string_view>({"/healthz", "/signin.html", "/signin.js", "/token.js",
                                       "/theme.css", "/controls.css", "/base.css", "/icon.svg"});
  return std::ranges::count(kPaths, path) > 0;
}

bool ask_for_token(const httplib::Request& request, httplib::Response& response) {
  response.set_header("WWW-Authenticate", "Bearer");
  return request.path == "/"
             ? send_asset(response, 401, *asset_at("/signin.html"))
             : say(response, 401, "Open the link that `weir console` printed; it holds the token.");
}

bool refuse_body(const httplib::Request& request, const Route& route, httplib::Response& response) {
  const Value length = parse_number(request.get_header_value("Content-Length"));
  if (!length.is(Type::kInt) || length.as_int() < 0 || request.has_header("Transfer-Encoding") ||
      request.has_header("Content-Encoding") ||
      !request.get_header_value("Content-Type").starts_with("application/json")) {
    return say(response, 415, "Send plain application/json, with its length.");
  }
  const std::size_t most = route.job != nullptr ? kLargestBody : control::kLongestRequest / 2;
  return std::cmp_greater(length.as_int(), most) &&
         say(response, 413, fmt::format("this is larger than {} KiB", most >> 10U));
}

}  // namespace

Site::Site(const Settings& settings, const std::string& token, HttpServer& server)
    : settings_(settings),
      access_(token, settings.hosts),
      daemon_(settings.state_folder),
      workers_(settings) {
  server.set_default_headers({{"Content-Security-Policy", kContentPolicy},
                              {"X-Content-Type-Options", "nosniff"},
                              {"Referrer-Policy", "same-origin"},
                              {"Cross-Origin-Resource-Policy", "same-origin"},
                              {"Cache-Control", "no-store"}});
  server.set_pre_routing_handler(
      [this](const httplib::Request& request, httplib::Response& response) {
        using Handling = httplib::Server::HandlerResponse;
        return refuse(request, response) || get(request, response) ? Handling::Handled
                                                                   : Handling::Unhandled;
      });
  server.Post("/api/[a-z]+", [this](const httplib::Request& request, httplib::Response& response) {
    post(request, response);
  });
}

std::optional<Right> Site::right_of(const httplib::Request& request) const {
  constexpr std::string_view kScheme = "Bearer ";
  const std::string header = request.get_header_value("Authorization");
  return access_.right_of(header.starts_with(kScheme) ? header.substr(kScheme.size()) : "");
}

Context Site::context_of(const httplib::Request& request) {
  return {daemon_, settings_, access_, right_of(request).value_or(Right::kLook)};
}

bool Site::refuse(const httplib::Request& request, httplib::Response& response) const {
  const std::string host = request.get_header_value("Host");
  if (!access_.allows_host(host)) {
    return say(response, 403, "The console does not go by this name; add it to --hosts.");
  }
  if (request.has_header("Origin") &&
      !Access::is_own_origin(request.get_header_value("Origin"), host)) {
    return say(response, 403, "Only the console's own pages may ask it.");
  }
  const bool is_link =
      request.path == "/" && access_.right_of(request.get_param_value("token")).has_value();
  const bool is_page_file =
      asset_at(request.path) != nullptr && access_.has_cookie(request.get_header_value("Cookie"));
  const std::optional<Right> right = right_of(request);
  // A link with a wrong token is refused whatever the cookie, or the page would keep that token.
  const bool is_open =
      request.has_param("token") ? is_link : is_page_file || needs_no_token(request.path);
  if (!is_open && !right) {
    return ask_for_token(request, response);
  }
  if (is_link) {
    response.set_header("Set-Cookie",
                        access_.cookie() + "; Path=/; HttpOnly; SameSite=Lax; Max-Age=31536000");
  }
  const Route* route = route_named(api_name(request));
  if (route != nullptr && route->needs == Right::kAct && right != Right::kAct) {
    return say(response, 403, "This token can only look.");
  }
  if (request.method == "GET" || request.method == "HEAD") {
    return false;
  }
  if (request.method != "POST" || route == nullptr || route->takes_get()) {
    return say(response, 405, "That cannot be done here.");
  }
  return refuse_body(request, *route, response);
}

bool Site::get(const httplib::Request& request, httplib::Response& response) {
  if (request.method == "POST") {
    return false;
  }
  if (const Asset* asset = asset_at(request.path)) {
    return send_asset(response, 200, *asset);
  }
  if (request.path == "/healthz") {
    return daemon_.look(request_line("status")) ? say(response, 200, "ok")
                                                : say(response, 503, "the daemon does not answer");
  }
  if (request.path == "/metrics") {
    const control::Outcome status = daemon_.look(request_line("status"));
    const auto parsed = control::Document::parse(status ? *status : "");
    response.status = 200;
    response.set_content(metrics_text(parsed ? parsed->root() : Value()),
                         "text/plain; version=0.0.4; charset=utf-8");
    return true;
  }
  const Route* route = route_named(api_name(request));
  if (route == nullptr || !route->takes_get()) {
    return say(response, 404, "There is no such page.");
  }
  std::vector<Member> parameters;
  for (const auto& [name, value] : request.params) {
    parameters.push_back({name, Value::text(value)});
  }
  return answer(response, route->answer(Value::map(parameters), context_of(request)));
}

void Site::post(const httplib::Request& request, httplib::Response& response) {
  const Route& route = *route_named(api_name(request));
  if (route.job != nullptr) {
    answer(response, workers_.run(route.name, request.body));
    return;
  }
  const Result<control::Document> given = control::Document::parse(request.body);
  if (!given) {
    say(response, 400, given.error().message);
    return;
  }
  answer(response, route.answer(given->root(), context_of(request)));
}

}  // namespace weir::console

// weir-console: `weir console` starts it as the server, and the server starts it for each job.
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <exception>
#include <span>
#include <system_error>

#include "console/routes.h"
#include "console/site.h"

namespace weir::console {
namespace {

int give_up(int code, std::string_view message) {
  fmt::print(stderr, "weir: {}\n", message);
  return code;
}

void print_link(const Settings& settings, int port, const std::string& token,
                const std::string& look_token) {
  const std::string& address = settings.address;
  std::string host = address.find(':') == std::string::npos ? address : "[" + address + "]";
  host = address == "0.0.0.0" || address == "::" ? "localhost" : host;
  // A token that lasts is a secret, and what is no terminal may be a log.
  const bool shown = settings.token_file.empty() || ::isatty(STDOUT_FILENO) == 1;
  fmt::print("http://{}:{}/?token={}\n", host, port,
             shown ? token : "<the content of " + settings.token_file + ">");
  if (shown) {
    fmt::print("http://{}:{}/?token={}  (can only look)\n", host, port, look_token);
  }
  std::fflush(stdout);
  if (!address.starts_with("127.") && address != "::1" && address != "localhost") {
    fmt::print(stderr,
               "warning: the console has no TLS, so the network can read its token; prefer an SSH "
               "tunnel or a proxy\n");
  }
}

int serve(const Settings& settings) {
  const Result<std::string> token = obtain_token(settings.token_file);
  if (!token) {
    return give_up(2, token.error().message);
  }
  HttpServer server;
  Site site(settings, *token, server);
  int port = settings.port;
  errno = EADDRNOTAVAIL;  // A name that cannot be resolved sets none.
  if (port == 0) {
    port = server.bind_to_any_port(settings.address);
  } else if (!server.bind_to_port(settings.address, port)) {
    port = -1;
  }
  if (port < 0) {
    return give_up(1, fmt::format("cannot listen on port {} of {}: {}; see --listen", settings.port,
                                  settings.address, std::generic_category().message(errno)));
  }
  print_link(settings, port, *token, site.look_token());
  return server.listen_after_bind() ? 0 : give_up(1, "the console can take no more connections");
}

int run(std::span<char*> words) {
  const std::string_view role = words.size() == 3 ? words[1] : "";
  const Result<Settings> settings =
      Settings::parse(role == "serve" || is_job(role) ? words[2] : "");
  if (!settings) {
    return give_up(2, settings.error().message);
  }
  if (role == "serve") {
    return serve(*settings);
  }
  work(*settings, role);
  return 0;
}

}  // namespace
}  // namespace weir::console

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    return weir::console::run({argv, static_cast<std::size_t>(argc)});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "weir: %s\n", error.what());
    return 1;
  }
}

// An input that takes the body of each POST or PUT as a message.
#include <array>
#include <cmath>
#include <fstream>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <sstream>
#include <string>

#include "server.h"

namespace weir::http {
namespace {

using shipped::number_option;
using shipped::text_option;

constexpr double kUsualTimeout = 10;
constexpr double kUsualConnections = 256;

constexpr std::array<WeirOption, 8> kHttpOptions{
    {{"listen", WEIR_OPTION_TEXT, WEIR_OPTION_REQUIRED},
     {"path", WEIR_OPTION_TEXT},
     {"token_file", WEIR_OPTION_PATH},
     {"cert_file", WEIR_OPTION_PATH},
     {"key_file", WEIR_OPTION_PATH},
     {"timeout", WEIR_OPTION_DURATION},
     {"max_connections", WEIR_OPTION_NUMBER},
     {}}};

PathPattern path_of(const WeirValue& options) {
  const WeirValue path = member_of(options, "path");
  return PathPattern(path.type == WEIR_TEXT ? text_of(path) : "{device}");
}

// Empty if the option is not given.
std::string file_of(const WeirValue& options, std::string_view name) {
  const std::string path = text_option(options, name);
  if (path.empty()) {
    return "";
  }
  const std::ifstream file(path);
  if (!file) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  }
  std::ostringstream text;
  text << file.rdbuf();
  shipped::require(!text.view().empty(), path + " is empty");
  return text.str();
}

std::string token_of(const WeirValue& options) {
  const std::string path = text_option(options, "token_file");
  if (path.empty()) {
    return "";
  }
  std::string token(shipped::trimmed(shipped::read_secret(path)));
  shipped::require(!token.empty(), path + " holds nothing on its first line");
  return token;
}

ServerSettings settings_of(const WeirValue& options) {
  const std::chrono::duration<double> timeout(number_option(options, "timeout", kUsualTimeout));
  return {file_of(options, "cert_file"), file_of(options, "key_file"),
          std::chrono::round<Clock::duration>(timeout),
          static_cast<std::size_t>(number_option(options, "max_connections", kUsualConnections))};
}

// While it lives, the route is served at that address. The first starts the server, and the last
// stops it.
class Share {
 public:
  Share(const Address& address, const ServerSettings& settings, RoutePtr route)
      : address_(address.text()), route_(std::move(route)) {
    const std::scoped_lock lock(mutex);
    const auto [server, is_new] = servers.try_emplace(address_, address, settings, route_);
    server_ = &server->second;
    if (!is_new) {
      server_->add(route_, settings);
    }
  }
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;
  ~Share() {
    const std::scoped_lock lock(mutex);
    if (!server_->remove(route_)) {
      servers.erase(address_);
    }
  }

  void set_token(std::optional<std::string> token) {
    server_->set_token(*route_, std::move(token));
  }

 private:
  static inline std::mutex mutex;
  static inline std::map<std::string, Server> servers;  // By address.

  std::string address_;
  RoutePtr route_;
  Server* server_ = nullptr;
};

struct Http {
  static constexpr About about{.name = "http",
                               .help = "Takes the body of each POST or PUT as a message",
                               .options = kHttpOptions.data()};

  static void check(const WeirValue& options, Checker checker) {
    const auto has = [&](std::string_view name) { return !text_option(options, name).empty(); };
    const auto demand = [&](bool holds, const std::string& option, const std::string& otherwise) {
      if (!holds) {
        checker.refuse({option}, "`" + option + "` " + otherwise);
      }
    };
    const PathPattern path = path_of(options);
    checker.set_levels(path.text());
    demand(!path.has_empty_level() && path.text().find('?') == std::string::npos, "path",
           "cannot have an empty level or a query");
    const std::optional<Address> address = Address::parse(text_option(options, "listen"));
    demand(address.has_value(), "listen",
           "must be an IP address and a port, such as 127.0.0.1:8781, 0.0.0.0:8781 or [::]:8781");
    demand(!address || address->is_loopback() || has("token_file"), "listen",
           "is open to other machines, so it needs `token_file`");
    demand(!has("cert_file") || has("key_file"), "cert_file", "needs `key_file`");
    demand(!has("key_file") || has("cert_file"), "key_file", "needs `cert_file`");
    const double timeout = number_option(options, "timeout", kUsualTimeout);
    demand(timeout >= 0.1 && timeout <= 600, "timeout", "must be from 100ms to 10m");
    const double most = number_option(options, "max_connections", kUsualConnections);
    demand(most >= 1 && most <= 10'000 && most == std::floor(most), "max_connections",
           "must be a whole number from 1 to 10000");
    Microhttpd::get();
  }

  static void run(const WeirValue& options, Inlet inlet) {
    Share share(*Address::parse(text_option(options, "listen")), settings_of(options),
                std::make_shared<Route>(Route{.source = std::string(inlet.source()),
                                              .path = path_of(options),
                                              .inlet = inlet,
                                              .token = std::nullopt}));
    // The file is read again, so a token can be renewed or withdrawn under a running daemon.
    do {
      try {
        share.set_token(token_of(options));
        inlet.link_up();
      } catch (const std::exception& failure) {
        share.set_token(std::nullopt);
        inlet.link_down(failure.what());
      }
    } while (inlet.wait(std::chrono::seconds(1)));
  }
};

}  // namespace
}  // namespace weir::http

WEIR_PLUGIN(WEIR_VERSION, weir::http::Http);

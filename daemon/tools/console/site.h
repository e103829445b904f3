// What the console answers to each request.
#pragma once

#include <optional>
#include <string>

#include "console/access.h"
#include "console/daemon_line.h"
#include "console/http_server.h"
#include "console/routes.h"
#include "console/worker.h"

namespace weir::console {

class Site {
 public:
  // It becomes the handler of `server`, and must outlive its threads.
  Site(const Settings& settings, const std::string& token, HttpServer& server);

  const std::string& look_token() const { return access_.look_token(); }

 private:
  // These come before any body is read. Each says whether it has answered.
  bool refuse(const httplib::Request& request, httplib::Response& response) const;
  bool get(const httplib::Request& request, httplib::Response& response);

  std::optional<Right> right_of(const httplib::Request& request) const;
  // For a request that has a token.
  Context context_of(const httplib::Request& request);
  void post(const httplib::Request& request, httplib::Response& response);

  const Settings& settings_;
  Access access_;
  DaemonLine daemon_;
  Workers workers_;
};

}  // namespace weir::console

// What the console answers to each request.
#pragma once

#include "console/access.h"
#include "console/daemon_line.h"
#include "console/http_server.h"
#include "console/worker.h"

namespace weir::console {

class Site {
 public:
  // It becomes the handler of `server`, and must outlive its threads.
  Site(const Settings& settings, const std::string& token, HttpServer& server);

 private:
  // These come before any body is read. Each says whether it has answered.
  bool refuse(const httplib::Request& request, httplib::Response& response) const;
  bool get(const httplib::Request& request, httplib::Response& response);

  bool has_token(const httplib::Request& request) const;
  void post(const httplib::Request& request, httplib::Response& response);

  const Settings& settings_;
  Access access_;
  DaemonLine daemon_;
  Workers workers_;
};

}  // namespace weir::console

// One request, from its head to its answer. It decides the answer and leaves sending to the server.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <weir/plugin.hpp>

#include "form.h"
#include "library.h"
#include "path.h"

namespace weir::http {

using Clock = std::chrono::steady_clock;

// One source's share of a server. The server's mutex guards it.
struct Route {
  std::string source;
  PathPattern path;
  std::optional<Inlet> inlet;  // Empty once the source has stopped.
  // Empty if it needs none, and nothing while its file cannot be read.
  std::optional<std::string> token;
  Clock::time_point kept_until = Clock::time_point::max();
};

using RoutePtr = std::shared_ptr<Route>;

// One whose source has not stopped, or null.
RoutePtr any_running(std::span<const RoutePtr> routes);

struct Answer {
  unsigned status = 0;
  std::string_view text;  // A constant, for people.
};

inline constexpr Answer kTryLater{MHD_HTTP_SERVICE_UNAVAILABLE,
                                  "Weir cannot take it now; try again"};

class Request {
 public:
  // Judges the head. `buffered` counts the bytes that all of the server's requests hold.
  Request(MHD_Connection* connection, std::string_view method, std::string_view path,
          std::span<const RoutePtr> routes, std::size_t& buffered);
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  ~Request() { drop_body(); }

  // Nothing while the request may go on.
  const std::optional<Answer>& answer() const { return answer_; }
  void add_to_body(std::string_view bytes);
  // Submits the whole body, unless it has an answer. It has one afterwards.
  void submit();
  // Whether its answer has to wait until a standby has the message.
  bool awaits_standby() const;
  // In that case, tells the sender to try again.
  void give_up_waiting();

 private:
  std::optional<Answer> judge_head(std::string_view method);
  std::string_view header(const char* name) const;
  bool has_token(std::string_view token) const;
  std::optional<Form> read_multipart() const;
  void submit_payload(std::string_view payload);
  // Also tells the log, since few devices show their answers to anybody.
  Answer refuse(unsigned status, std::string_view text) const;
  void drop_body();

  const Microhttpd& mhd_ = Microhttpd::get();
  MHD_Connection* connection_;
  std::size_t& buffered_;
  RoutePtr route_;
  std::string levels_;
  std::size_t limit_ = 0;
  std::string body_;
  std::optional<Answer> answer_;
  std::optional<std::uint64_t> mark_;
};

}  // namespace weir::http

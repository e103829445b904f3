// cpp-httplib's server, with the bounds that it lacks: on a request's head, on its whole size, and
// on the time that a client may take. Each connection carries one request.
#pragma once

#include <httplib.h>

#include <cstddef>

namespace weir::console {

inline constexpr std::size_t kLargestHead = std::size_t{16} << 10U;
inline constexpr std::size_t kLargestBody = std::size_t{8} << 20U;

class HttpServer final : public httplib::Server {
 public:
  HttpServer();

 private:
  bool process_and_close_socket(socket_t socket) override;
  template <typename Self>
  static bool serve_one(Self& self, httplib::Stream& stream);
};

}  // namespace weir::console

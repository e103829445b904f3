// Who may use the console.
//
// The link's token opens everything. A page keeps it in storage that only its own origin can read,
// and sends it with each request for data. The cookie opens only the page's own files, because a
// browser sends a cookie to every port of a host.
//
// A second token can only look. It is a hash of the first, so it lasts as long and needs no file,
// and the first cannot be worked out from it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace weir::console {

// What a token grants, and what a route needs. Whatever changes something, takes a configuration or
// shows its text needs `kAct`.
enum class Right : std::uint8_t { kLook, kAct };

// From that file, which is made if it is missing. With no file, a new one.
Result<std::string> obtain_token(const std::string& file);

class Access {
 public:
  Access(std::string token, std::vector<std::string> hosts);

  // A page of a stranger's can point its own name at us, but not `localhost` or an address.
  bool allows_host(std::string_view header) const;
  static bool is_own_origin(std::string_view origin, std::string_view host);

  // None if it is neither token.
  std::optional<Right> right_of(std::string_view given) const;
  const std::string& look_token() const { return look_token_; }
  // As `name=value`. Each console has a name of its own.
  const std::string& cookie() const { return cookie_; }
  bool has_cookie(std::string_view header) const;

 private:
  std::string token_;
  std::string look_token_;
  std::string cookie_;
  std::vector<std::string> hosts_;
};

}  // namespace weir::console

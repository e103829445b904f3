// The addresses in the options of the output `email`.
#pragma once

#include <string>
#include <string_view>

namespace weir::shipped::email {

struct Mailbox {
  std::string name;     // May be empty. It has no control character.
  std::string address;  // ASCII, with one `@`, and safe in a header and in an SMTP command.
};

// Reads `ops@example.com` or `Night shift <ops@example.com>`. Throws, naming `option`, if it is
// anything else.
Mailbox read_mailbox(std::string_view text, const std::string& option);

}  // namespace weir::shipped::email

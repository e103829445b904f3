// Hands e-mails to one SMTP server.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "curl_transfer.h"

namespace weir::shipped::email {

struct Reply {
  int code = 0;      // 0 if the server fell silent or hung up.
  std::string text;  // With the code.

  bool accepts() const { return code / 100 == 2; }
  bool is_final_refusal() const { return code / 100 == 5; }
  bool knows_no_such_mailbox() const;
};

// It reads the options `server`, `tls`, `user` and `password_file`, and those of CurlTransfer.
class Smtp {
 public:
  static void check(const WeirValue& options);

  // `sender` is also the user's name, unless the options give another.
  Smtp(const WeirValue& options, const std::string& sender);

  // The server's verdict on this mail for this recipient. Throws if it would be the same for any,
  // as when the server is out of reach or refuses the login.
  Reply send(std::string_view mail, const std::string& recipient);

 private:
  static std::size_t give_mail(char* bytes, std::size_t size, std::size_t count, void* context);
  static std::size_t take_reply(char* bytes, std::size_t size, std::size_t count, void* context);

  CurlTransfer transfer_;
  std::string password_file_;
  std::string_view unsent_;
  Reply last_;
};

}  // namespace weir::shipped::email

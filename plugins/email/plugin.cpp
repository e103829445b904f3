// An output that sends each message as an e-mail.
//
// Each recipient has an instance and a queue of its own. In a shared one, a single full mailbox
// would either keep an alarm from everybody, or be passed over without a word.
#include <array>
#include <string>
#include <vector>

#include "email/compose.h"
#include "email/mailbox.h"
#include "email/smtp.h"

namespace weir::shipped::email {
namespace {

constexpr std::array<WeirOption, 11> kEmailOptions{
    {{"to", WEIR_OPTION_ANY, WEIR_OPTION_REQUIRED | WEIR_OPTION_RECIPIENTS},
     {"from", WEIR_OPTION_TEXT, WEIR_OPTION_REQUIRED},
     {"server", WEIR_OPTION_TEXT, WEIR_OPTION_REQUIRED | WEIR_OPTION_SECRET},
     {"user", WEIR_OPTION_TEXT},
     {"password_file", WEIR_OPTION_PATH},
     {"tls", WEIR_OPTION_BOOLEAN},
     {"timeout", WEIR_OPTION_DURATION},
     {"ca_file", WEIR_OPTION_PATH},
     {"cert_file", WEIR_OPTION_PATH},
     {"key_file", WEIR_OPTION_PATH},
     {}}};

std::vector<Mailbox> read_recipients(const WeirValue& options) {
  constexpr std::size_t kMost = 50;
  const WeirValue to = member_of(options, "to");
  std::vector<Mailbox> recipients;
  for (const WeirValue& each : to.type == WEIR_LIST ? items_of(to) : Values(&to, 1)) {
    recipients.push_back(read_mailbox(text_of(each), "to"));
  }
  require(!recipients.empty() && recipients.size() <= kMost, "`to` takes from 1 to 50 addresses");
  return recipients;
}

class Email {
 public:
  static constexpr About about{
      .name = "email", .help = "Sends each message as an e-mail", .options = kEmailOptions.data()};

  static void check(const WeirValue& options) {
    read_recipients(options);
    read_mailbox(text_option(options, "from"), "from");
    Smtp::check(options);
  }

  explicit Email(const WeirValue& options)
      : from_(read_mailbox(text_option(options, "from"), "from")),
        to_(read_recipients(options).front()),
        is_one_of_several_(member_of(options, "to").type == WEIR_LIST),
        smtp_(options, from_.address) {}

  std::string send(const WeirMessage& message) {
    const Reply reply = smtp_.send(compose(message, from_, to_), to_.address);
    if (reply.accepts()) {
      return "the server answered " + reply.text;
    }
    // A reply's words may differ each time, and each new cause is a line in the log.
    const bool has_words = (message.flags & WEIR_MESSAGE_TEST) != 0 || reply.code == 0;
    const std::string cause = "the server answered " +
                              (has_words ? reply.text : std::to_string(reply.code)) + " for " +
                              to_.address;
    if (!reply.is_final_refusal()) {
      throw Later(cause);
    }
    // A lone address may yet be corrected. The queue of one among several is named by it.
    if (is_one_of_several_ && reply.knows_no_such_mailbox()) {
      throw Refused(cause + ", as there is no such mailbox");
    }
    throw Declined(cause);
  }

 private:
  Mailbox from_;
  Mailbox to_;
  bool is_one_of_several_;
  Smtp smtp_;
};

}  // namespace
}  // namespace weir::shipped::email

WEIR_PLUGIN(WEIR_VERSION, weir::shipped::email::Email);

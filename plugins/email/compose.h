// Writes a message as an e-mail. Whatever comes from the message is encoded, so it can add no
// header and cannot end the body. The same message always gives the same bytes.
#pragma once

#include <weir/plugin.h>

#include <string>

#include "email/mailbox.h"

namespace weir::shipped::email {

// ASCII, in lines that end with CR LF.
std::string compose(const WeirMessage& message, const Mailbox& from, const Mailbox& to);

}  // namespace weir::shipped::email

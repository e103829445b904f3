#include "email/mailbox.h"

#include "output_support.h"

namespace weir::shipped::email {
namespace {

bool is_address(std::string_view text) {
  constexpr std::size_t kLongest = 254;
  constexpr std::string_view kLocal = "abcdefghijklmnopqrstuvwxyz0123456789.-_!#$%&'*+/=?^`|~";
  constexpr std::string_view kDomain = kLocal.substr(0, kLocal.find('_'));
  const std::string lower = lower_case(text);
  const std::size_t at = lower.find_first_not_of(kLocal);
  return lower.size() <= kLongest && at != std::string::npos && at > 0 && lower[at] == '@' &&
         at + 1 < lower.size() && lower.find_first_not_of(kDomain, at + 1) == std::string::npos;
}

}  // namespace

Mailbox read_mailbox(std::string_view text, const std::string& option) {
  require(text.find_first_of("{}") == std::string_view::npos,
          "`" + option + "` is no template, so that no message can change it");
  std::string_view address = trimmed(text);
  std::string_view name;
  if (const std::size_t open = address.find('<');
      open != std::string_view::npos && address.ends_with('>')) {
    name = trimmed(address.substr(0, open));
    address = address.substr(open + 1, address.size() - open - 2);
  }
  if (name.size() >= 2 && name.starts_with('"') && name.ends_with('"')) {
    name = name.substr(1, name.size() - 2);
  }
  // A name with an `@` is likely to be another address, which would get nothing.
  require(is_address(address) && !has_controls(name) && name.find('@') == std::string_view::npos,
          "`" + option + "` must be an address such as ops@example.com or Ops <ops@example.com>" +
              (option == "to" ? ", or a list of them" : ""));
  return {std::string(name), std::string(address)};
}

}  // namespace weir::shipped::email

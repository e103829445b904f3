#include "console/access.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "base/text.h"
#include "os/descriptor.h"

namespace weir::console {
namespace {

template <std::size_t Size>
std::string hexadecimal(const std::array<unsigned char, Size>& bytes) {
  return absl::BytesToHexString(std::string(bytes.begin(), bytes.end()));
}

std::string digest_of(std::string_view text) {
  const std::vector<unsigned char> bytes(text.begin(), text.end());
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(bytes.data(), bytes.size(), digest.data());
  return hexadecimal(digest);
}

bool is_same_secret(std::string_view given, std::string_view secret) {
  return given.size() == secret.size() &&
         CRYPTO_memcmp(given.data(), secret.data(), secret.size()) == 0;
}

Result<std::string> fresh_token() {
  std::array<unsigned char, 16> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) {
    return Error{"there is no randomness to make a token from"};
  }
  return hexadecimal(bytes);
}

Error token_file_error(const std::string& file) {
  return {fmt::format("cannot use {}: {}", file, std::generic_category().message(errno))};
}

Result<std::string> read_token(const std::string& file) {
  constexpr std::size_t kShortest = 16;
  constexpr std::size_t kLongest = 256;
  const os::Descriptor stored(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 2 * kLongest> bytes{};
  const ssize_t size = stored.valid() ? ::read(stored.fd(), bytes.data(), bytes.size()) : -1;
  if (size < 0) {
    return token_file_error(file);
  }
  const std::string token(trim({bytes.data(), static_cast<std::size_t>(size)}));
  const bool fits_a_link = to_lower(token).find_first_not_of(
                               "abcdefghijklmnopqrstuvwxyz0123456789-_") == std::string::npos;
  if (token.size() < kShortest || token.size() > kLongest || !fits_a_link) {
    return Error{
        fmt::format("{} must hold {} to {} letters, digits, - or _; remove it to get a new one",
                    file, kShortest, kLongest)};
  }
  return token;
}

bool is_address(int family, std::string_view text) {
  in6_addr room{};
  return ::inet_pton(family, std::string(text).c_str(), &room) == 1;
}

}  // namespace

Result<std::string> obtain_token(const std::string& file) {
  Result<std::string> token = fresh_token();
  if (!token || file.empty()) {
    return token;
  }
  const os::Descriptor made(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!made.valid()) {
    return errno == EEXIST ? read_token(file) : token_file_error(file);
  }
  const std::string line = *token + "\n";
  if (::write(made.fd(), line.data(), line.size()) != std::ssize(line) || ::fsync(made.fd()) != 0) {
    const Error failure = token_file_error(file);
    ::unlink(file.c_str());
    return failure;
  }
  return token;
}

Access::Access(std::string token, std::vector<std::string> hosts)
    : token_(std::move(token)),
      look_token_(digest_of("look " + token_).substr(0, 32)),
      hosts_(std::move(hosts)) {
  const std::string digest = digest_of(token_);
  cookie_ = fmt::format("weir-{}={}", digest.substr(0, 8), digest.substr(8));
}

bool Access::allows_host(std::string_view header) const {
  if (const std::size_t end = header.find_last_not_of("0123456789");
      end != std::string_view::npos && header[end] == ':') {
    header = header.substr(0, end);
  }
  if (header.starts_with('[') && header.ends_with(']')) {
    return is_address(AF_INET6, header.substr(1, header.size() - 2));
  }
  const std::string name = to_lower(header);
  return name == "localhost" || is_address(AF_INET, name) || std::ranges::count(hosts_, name) > 0;
}

bool Access::is_own_origin(std::string_view origin, std::string_view host) {
  // Behind a proxy that adds TLS, the page has the other scheme.
  return equal_ignoring_case(origin, fmt::format("http://{}", host)) ||
         equal_ignoring_case(origin, fmt::format("https://{}", host));
}

std::optional<Right> Access::right_of(std::string_view given) const {
  if (is_same_secret(given, token_)) {
    return Right::kAct;
  }
  return is_same_secret(given, look_token_) ? std::optional(Right::kLook) : std::nullopt;
}

bool Access::has_cookie(std::string_view header) const {
  const std::vector<std::string> cookies = absl::StrSplit(std::string(header), ';');
  return std::ranges::any_of(
      cookies, [&](const std::string& cookie) { return is_same_secret(trim(cookie), cookie_); });
}

}  // namespace weir::console

#include "config/environment.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace weir::config {
namespace {

constexpr std::string_view kOpening = "${";
constexpr std::string_view kEscapedOpening = "$${";
constexpr std::string_view kDefaultSign = ":-";
constexpr int kDeepestBraces = 16;
constexpr std::size_t kLongestSubstituted = std::size_t{8} << 20;

// The reference that `text` starts with; empty if it does not end. A default may hold braces.
std::string_view leading_reference(std::string_view text) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size() && depth <= kDeepestBraces; ++i) {
    if (text[i] == '{') {
      ++depth;
    } else if (text[i] == '}' && --depth == 0) {
      return text.substr(0, i + 1);
    }
  }
  return {};
}

Result<std::string, expr::SyntaxError> resolve(std::string_view reference, std::size_t offset,
                                               const Variables& given, bool reads_environment) {
  const std::string_view inside =
      reference.empty() ? reference : reference.substr(2, reference.size() - 3);
  const std::size_t sign = inside.find(kDefaultSign);
  const std::string name(inside.substr(0, sign));
  if (!is_variable_name(name)) {
    return expr::SyntaxError{offset, "this is neither ${NAME} nor ${NAME:-default}",
                             "write $${ for the two characters ${"};
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe): never set here.
  const char* value = reads_environment ? std::getenv(name.c_str()) : nullptr;
  if (const auto found = given.find(name); found != given.end()) {
    value = found->second.c_str();
  }
  const bool has_default = sign != std::string_view::npos;
  if (value != nullptr && (*value != '\0' || !has_default)) {
    return std::string(value);
  }
  if (!has_default && !given.empty()) {
    return expr::SyntaxError{offset,
                             fmt::format("{} is neither under `with` nor in the environment", name),
                             fmt::format("add it, or give a default: ${{{}:-value}}", name)};
  }
  if (!has_default) {
    return expr::SyntaxError{offset, fmt::format("the environment variable {} is not set", name),
                             fmt::format("set it, or give a default: ${{{}:-value}}", name)};
  }
  const auto fallback =
      substitute(inside.substr(sign + kDefaultSign.size()), given, reads_environment);
  if (!fallback) {
    return expr::SyntaxError{offset, fallback.error().message, fallback.error().mend};
  }
  return fallback->text;
}

}  // namespace

bool is_variable_name(std::string_view name) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, [&](char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  });
}

Result<Substituted, expr::SyntaxError> substitute(std::string_view text, const Variables& given,
                                                  bool reads_environment) {
  Substituted result;
  const auto splice = [&](std::string_view written, std::string_view value) {
    const std::size_t begin = result.text.size();
    result.text += value;
    result.splices.push_back({begin, result.text.size(), std::string(written)});
    return written.size();
  };
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with(kEscapedOpening)) {
      at += splice(kEscapedOpening, kOpening);
    } else if (rest.starts_with(kOpening)) {
      const std::string_view reference = leading_reference(rest);
      const auto value = resolve(reference, at, given, reads_environment);
      if (!value) {
        return value.error();
      }
      if (result.text.size() + value->size() > kLongestSubstituted) {
        return expr::SyntaxError{at, "the variables make this value longer than 8 MiB"};
      }
      at += splice(reference, *value);
    } else {
      result.text += text[at++];
    }
  }
  return result;
}

std::string protect_from_substitution(std::string_view text) {
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with(kOpening)) {
      escaped += '$';
    }
    escaped += text[i];
  }
  return escaped;
}

std::string text_as_written(std::string_view text, std::span<const Splice> splices,
                            std::size_t length) {
  std::string written;
  std::size_t at = 0;
  for (const Splice& splice : splices) {
    if (length < splice.end) {
      length = std::min(length, splice.begin);
      break;
    }
    written.append(text.substr(at, splice.begin - at)).append(splice.written);
    at = splice.end;
  }
  return written.append(text.substr(at, length - at));
}

}  // namespace weir::config

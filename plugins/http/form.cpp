#include "form.h"

#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <cstddef>

#include "output_support.h"

namespace weir::http {
namespace {

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// A serial number such as 007, or one too long for a double, stays text.
bool is_plain_number(std::string_view text) {
  constexpr std::size_t kMostWholeDigits = 15;
  text.remove_prefix(text.starts_with('-') ? 1 : 0);
  const std::string_view whole = text.substr(0, text.find('.'));
  return is_digits(whole) && whole.size() <= kMostWholeDigits &&
         (whole.size() == 1 || whole.front() != '0') &&
         (whole.size() == text.size() || is_digits(text.substr(whole.size() + 1)));
}

void append_text(std::string_view text, std::string& json) {
  constexpr std::string_view kHex = "0123456789abcdef";
  const bool is_utf8 = simdjson::validate_utf8(text.data(), text.size());
  json += '"';
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < ' ' || letter == '"' || letter == '\\' || (byte >= 0x80 && !is_utf8)) {
      json.append("\\u00").append(1, kHex[byte / 16]).append(1, kHex[byte % 16]);
    } else {
      json += letter;
    }
  }
  json += '"';
}

void append_value(std::string_view value, std::string& json) {
  if (is_plain_number(value) || value == "true" || value == "false") {
    json += value;
  } else {
    append_text(value, json);
  }
}

std::string form_decoded(std::string_view part) {
  std::string text(part);
  std::ranges::replace(text, '+', ' ');
  return percent_decoded(text);
}

}  // namespace

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const char* const digits = text.data() + at + 1;
    if (text[at] == '%' && at + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      decoded += static_cast<char>(byte);
      at += 2;
    } else {
      decoded += text[at];
    }
  }
  return decoded;
}

std::optional<Form> read_form(std::string_view body) {
  body = shipped::trimmed(body);
  const std::size_t first_sign = body.find('=');
  // These marks before the first `=` are those of JSON, XML, CSV or InfluxDB's lines.
  if (first_sign == std::string_view::npos || body.starts_with('[') ||
      body.find_first_of("{\"<,; \t") < first_sign || shipped::has_controls(body)) {
    return std::nullopt;
  }
  Form form;
  while (!body.empty()) {
    const std::string_view pair = body.substr(0, body.find('&'));
    body.remove_prefix(std::min(pair.size() + 1, body.size()));
    if (const std::string_view name = pair.substr(0, pair.find('=')); !name.empty()) {
      form[form_decoded(name)].push_back(
          form_decoded(pair.substr(std::min(name.size() + 1, pair.size()))));
    }
  }
  return form;
}

std::string json_of(const Form& form) {
  std::string json = "{";
  for (const auto& [name, values] : form) {
    json += json.size() > 1 ? "," : "";
    append_text(name, json);
    json += values.size() > 1 ? ":[" : ":";
    for (const std::string& value : values) {
      json += &value != values.data() ? "," : "";
      append_value(value, json);
    }
    json += values.size() > 1 ? "]" : "";
  }
  return json + "}";
}

}  // namespace weir::http

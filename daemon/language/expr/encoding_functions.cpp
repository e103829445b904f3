// Hexadecimal, base64, percent-encoding and JSON.
#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>

#include "base/digits.h"
#include "base/json_parser.h"
#include "base/text.h"
#include "expr/builtin.h"

namespace weir::expr {
namespace {

std::string_view without_hex_prefix(std::string_view text) {
  text = trim(text);
  return text.substr(text.starts_with("0x") || text.starts_with("0X") ? 2 : 0);
}

Value as_hex(const Call& call) {
  std::string& out = scratch_text();
  const bool bytes = call[0].is(Type::kList);
  for (const Value item : bytes ? call.list(0) : call.arguments) {
    const Value number = to_integer(item);
    if (number.is_null() || (bytes && (number.as_int() < 0 || number.as_int() > 0xff))) {
      return {};
    }
    fmt::format_to(std::back_inserter(out), "{:0{}X}", static_cast<std::uint64_t>(number.as_int()),
                   bytes ? 2 : 1);
  }
  return bounded_text(out, call.arena);
}

Value hex_number(const Call& call) {
  const auto bits = parse_digits<std::uint64_t>(without_hex_prefix(call.text(0)), 16);
  return bits ? Value::integer(static_cast<std::int64_t>(*bits)) : Value();
}

Value byte_list(std::string_view bytes, Arena& arena) {
  if (bytes.size() > kLongestList) {
    return refuse_long_list();
  }
  const std::span<Value> items = arena.allocate<Value>(bytes.size());
  std::ranges::transform(bytes, items.begin(), [](char byte) {
    return Value::integer(static_cast<unsigned char>(byte));
  });
  return Value::list(items);
}

// Appends the byte whose two digits start `text`, if they do.
bool append_hex_byte(std::string& out, std::string_view text) {
  const auto byte = parse_digits<std::uint8_t>(text.substr(0, 2), 16);
  if (!byte || text.size() < 2) {
    return false;
  }
  out += static_cast<char>(*byte);
  return true;
}

Value hex_byte_list(const Call& call) {
  std::string& bytes = scratch_text();
  for (std::string_view rest = without_hex_prefix(call.text(0)); !rest.empty();) {
    const bool separator = rest.front() == ' ' || rest.front() == ':' || rest.front() == '-';
    if (!separator && !append_hex_byte(bytes, rest)) {
      return {};
    }
    rest.remove_prefix(separator ? 1 : 2);
  }
  return byte_list(bytes, call.arena);
}

// In either alphabet, padded or not. Borrows from the scratch text.
std::optional<std::string_view> read_base64(std::string_view text) {
  std::string& bytes = scratch_text();
  const absl::string_view encoded(text.data(), text.size());
  const bool read =
      absl::Base64Unescape(encoded, &bytes) || absl::WebSafeBase64Unescape(encoded, &bytes);
  return read ? std::optional<std::string_view>(bytes) : std::nullopt;
}

Value base64_byte_list(const Call& call) {
  const std::optional<std::string_view> bytes = read_base64(call.text(0));
  return bytes ? byte_list(*bytes, call.arena) : Value();
}

Value base64_text(const Call& call) {
  const std::optional<std::string_view> bytes = read_base64(call.text(0));
  return bytes && is_utf8(*bytes) ? bounded_text(*bytes, call.arena) : Value();
}

Value as_base64(const Call& call) {
  std::string& out = scratch_text();
  absl::Base64Escape({call.text(0).data(), call.text(0).size()}, &out);
  return bounded_text(out, call.arena);
}

Value url_text(const Call& call) {
  std::string& out = scratch_text();
  const std::string_view text = call.text(0);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '%' && append_hex_byte(out, text.substr(at + 1))) {
      at += 2;
    } else {
      out += text[at];
    }
  }
  return is_utf8(out) ? bounded_text(out, call.arena) : Value();
}

Value json_value(const Call& call) {
  constexpr std::size_t kDeepest = 64;
  static thread_local JsonParser parser(kDeepest);
  const Result<Value, Unreadable> value = parser.parse(call.text(0), call.arena);
  if (value) {
    return *value;
  }
  return value.error().reason == Drop::kUnreadable
             ? Value()
             : refuse("`from_json` would read text that nests deeper than 64 levels");
}

constexpr auto kEncodingFunctions = std::to_array<Builtin>({
    {"hex", "v", as_hex},
    {"from_hex", "s", hex_number},
    {"hex_bytes", "s", hex_byte_list},
    {"base64_bytes", "s", base64_byte_list},
    {"from_base64", "s", base64_text},
    {"to_base64", "s", as_base64},
    {"from_json", "s", json_value},
    {"url_decode", "s", url_text},
});

}  // namespace

std::span<const Builtin> encoding_functions() { return kEncodingFunctions; }

}  // namespace weir::expr

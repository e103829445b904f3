#include "base/json_writer.h"

#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "base/time_text.h"

namespace weir {
namespace {

template <typename... Arguments>
void append_number(std::string& out, Arguments... arguments) {
  std::array<char, 40> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), arguments...).ptr);
}

// The fewest digits that read back the same, with an exponent only where people expect one.
void append_double(std::string& out, double number) {
  const double size = std::abs(number);
  if (size == 0) {
    out += '0';
    return;
  }
  const bool plain = size >= 1e-6 && size < 1e16;
  append_number(out, number, plain ? std::chars_format::fixed : std::chars_format::scientific);
}

void append_escape(std::string& out, char c) {
  constexpr std::string_view kShort = "\"\\\n\r\t";
  constexpr std::string_view kLetters = "\"\\nrt";
  constexpr std::string_view kDigits = "0123456789abcdef";
  const auto byte = static_cast<std::uint8_t>(c);
  if (const std::size_t at = kShort.find(c); at != std::string_view::npos) {
    out += {'\\', kLetters[at]};
  } else {
    out += {'\\', 'u', '0', '0', kDigits[byte >> 4U], kDigits[byte & 15U]};
  }
}

}  // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  separate();
  quote(name);
  out_ += ':';
  follows_value_ = false;
  return *this;
}

void JsonWriter::value(Value value) {
  switch (value.type()) {
    case Type::kNull:
      raw("null");
      break;
    case Type::kBool:
      raw(value.as_bool() ? "true" : "false");
      break;
    case Type::kInt:
      separate();
      append_number(out_, value.as_int());
      break;
    case Type::kDouble:
      separate();
      append_double(out_, value.as_double());
      break;
    case Type::kText:
      separate();
      quote(value.as_text());
      break;
    case Type::kTime:
      raw("\"");
      append_time(out_, value.as_time());
      out_ += '"';
      break;
    case Type::kList:
      begin_list();
      for (const Value item : value.as_list()) {
        this->value(item);
      }
      end_list();
      break;
    case Type::kMap:
      begin_object();
      for (const Member& member : value.as_map()) {
        if (!member.value.is_absent()) {
          key(member.name).value(member.value);
        }
      }
      end_object();
      break;
  }
}

void JsonWriter::raw(std::string_view json) {
  separate();
  out_ += json;
}

void JsonWriter::open(char bracket) {
  separate();
  out_ += bracket;
  follows_value_ = false;
}

void JsonWriter::close(char bracket) {
  out_ += bracket;
  follows_value_ = true;
}

void JsonWriter::separate() {
  if (follows_value_) {
    out_ += ',';
  }
  follows_value_ = true;
}

void JsonWriter::quote(std::string_view text) {
  out_ += '"';
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    const auto byte = static_cast<std::uint8_t>(text[at]);
    const bool escaped = byte < 0x20 || byte == '"' || byte == '\\' || byte == 0x7f;
    const std::size_t length = byte < 0x80 ? 1 : utf8_length(text.substr(at));
    if (!escaped && length > 0) {
      at += length;
      continue;
    }
    out_ += text.substr(copied, at - copied);
    if (escaped) {
      append_escape(out_, text[at]);
    } else {
      out_ += "\xef\xbf\xbd";
    }
    copied = ++at;
  }
  out_ += text.substr(copied);
  out_ += '"';
}

std::string to_json(Value value) {
  std::string json;
  JsonWriter(json).value(value);
  return json;
}

}  // namespace weir

#include "email/compose.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string_view>

#include "json_object.h"
#include "output_support.h"

namespace weir::shipped::email {
namespace {

struct Content {
  std::string subject;
  std::string body;
  std::string thread;  // Equal for the messages that belong together.
};

Content content_of(const WeirMessage& message) {
  const std::string_view payload(message.payload, message.payload_size);
  const std::string key(message.key, message.key_size);
  const std::string origin = message.topic + (key.empty() ? "" : " " + key);
  const JsonObject json(payload);
  if (!json.is_object()) {
    const std::string_view text = trimmed(payload);
    return {text.empty() ? origin : std::string(trimmed(text.substr(0, text.find('\n')))),
            std::string(payload), origin};
  }
  const std::optional<std::string> state = json.at("/state");
  Content content{json.at("/title").value_or(state ? origin + ": " + *state : origin),
                  json.at("/text").value_or(std::string(payload)), origin};
  if (const std::optional<std::string> link = json.at("/link"); link && json.at("/text")) {
    content.body += "\n\n" + *link;
  }
  if (const std::optional<std::string> group = json.at("/group"); group && json.at("/notify")) {
    content.thread = *json.at("/notify") + " " + *group;
  }
  return content;
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U; }

// At most `size` bytes, and no part of a character.
std::string_view start_of(std::string_view text, std::size_t size) {
  constexpr std::size_t kLongestTail = 3;
  const std::size_t least = size - kLongestTail;
  while (size < text.size() && size > least && continues_character(text[size])) {
    --size;
  }
  return text.substr(0, size);
}

std::string escaped(unsigned char byte) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  return {'=', kDigits[byte >> 4U], kDigits[byte & 0xfU]};
}

bool is_letter_or_digit(char byte) {
  return (byte >= '0' && byte <= '9') || (byte >= 'A' && byte <= 'Z') ||
         (byte >= 'a' && byte <= 'z');
}

// As the encoded words of RFC 2047, each of whole characters and on a line of its own.
std::string encoded_words(std::string_view text) {
  constexpr std::size_t kBytesInWord = 18;  // Even if all are escaped, the line is short enough.
  std::string words;
  while (!text.empty()) {
    const std::string_view part = start_of(text, kBytesInWord);
    words += words.empty() ? "=?UTF-8?Q?" : "\r\n =?UTF-8?Q?";
    for (const char byte : part) {
      words += is_letter_or_digit(byte) ? std::string(1, byte)
                                        : escaped(static_cast<unsigned char>(byte));
    }
    words += "?=";
    text.remove_prefix(part.size());
  }
  return words;
}

bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; }) &&
         text.find("=?") == std::string_view::npos;
}

std::string subject_line(std::string_view subject) {
  constexpr std::size_t kLongest = 250;
  std::string line(start_of(subject, kLongest));
  std::ranges::replace_if(line, is_control, ' ');
  return is_plain(line) ? line : encoded_words(line);
}

std::string mailbox_text(const Mailbox& mailbox) {
  if (mailbox.name.empty()) {
    return mailbox.address;
  }
  const bool fits_quotes =
      is_plain(mailbox.name) && mailbox.name.find_first_of("\"\\") == std::string::npos;
  return (fits_quotes ? '"' + mailbox.name + '"' : encoded_words(mailbox.name)) + " <" +
         mailbox.address + ">";
}

// Dots that start a line are escaped too, so nothing depends on how libcurl doubles them.
std::string quoted_printable(std::string_view text) {
  constexpr std::size_t kFullLine = 72;
  std::string encoded;
  std::size_t line_start = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("\r\n")) {
      continue;
    }
    const auto byte = static_cast<unsigned char>(rest.front());
    if (byte == '\n' || encoded.size() - line_start >= kFullLine) {
      encoded += byte == '\n' ? "\r\n" : "=\r\n";
      line_start = encoded.size();
    }
    const bool is_last_space = rest == " " || rest.starts_with(" \n") || rest.starts_with(" \r");
    const bool is_first_dot = byte == '.' && encoded.size() == line_start;
    if (byte != '\n') {
      const bool is_safe = byte < 0x80 && !is_control(byte) && byte != '=';
      encoded +=
          is_safe && !is_last_space && !is_first_dot ? std::string(1, rest.front()) : escaped(byte);
    }
  }
  return encoded.ends_with("\r\n") ? encoded : encoded + "\r\n";
}

// Not by `strftime`, whose names follow the locale, and whose time ends in 2038 on 32-bit machines.
std::string date_text(std::int64_t microseconds) {
  namespace chrono = std::chrono;
  constexpr auto kMonths = std::to_array(
      {"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"});
  constexpr auto kDays = std::to_array({"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"});
  const chrono::sys_seconds time{chrono::seconds(microseconds / 1'000'000)};
  const chrono::sys_days day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const auto second = static_cast<int>((time - day).count());
  std::array<char, 96> text{};
  std::snprintf(text.data(), text.size(), "%s, %u %s %d %02d:%02d:%02d +0000",
                kDays.at(chrono::weekday(day).c_encoding()), static_cast<unsigned>(date.day()),
                kMonths.at(static_cast<unsigned>(date.month()) - 1), static_cast<int>(date.year()),
                second / 3600, second / 60 % 60, second % 60);
  return text.data();
}

// FNV-1a, which is the same on every machine, so a thread survives a takeover.
std::string digest(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) {
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  }
  return std::to_string(hash);
}

}  // namespace

std::string compose(const WeirMessage& message, const Mailbox& from, const Mailbox& to) {
  const Content content = content_of(message);
  const std::string domain = from.address.substr(from.address.find('@'));
  // Each message answers one that was never sent, so a thread needs no state.
  const std::string thread =
      "<weir.thread." + digest(from.address + " " + content.thread) + domain + ">";
  std::string mail;
  const auto header = [&](std::string_view name, std::string_view value) {
    mail.append(name).append(": ").append(value).append("\r\n");
  };
  header("Date", date_text(message.time));
  header("From", mailbox_text(from));
  header("To", mailbox_text(to));
  header("Subject", subject_line(content.subject));
  header("Message-ID", std::string("<weir.") + message.id + domain + ">");
  header("In-Reply-To", thread);
  header("References", thread);
  header("Auto-Submitted", "auto-generated");
  header("MIME-Version", "1.0");
  header("Content-Type", "text/plain; charset=utf-8");
  header("Content-Transfer-Encoding", "quoted-printable");
  return mail + "\r\n" + quoted_printable(content.body);
}

}  // namespace weir::shipped::email

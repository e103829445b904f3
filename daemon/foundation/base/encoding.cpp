#include "base/encoding.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "base/text.h"

namespace weir {
namespace {

using namespace std::string_view_literals;

constexpr auto kByteOrderMarks =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"\xEF\xBB\xBF", ""},
                                                                  {"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                                                  {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                                                  {"\xFF\xFE", "UTF-16LE"},
                                                                  {"\xFE\xFF", "UTF-16BE"}});
constexpr std::size_t kLongestMark = 4;

// Null if there is no such encoding.
std::shared_ptr<void> open_iconv(const std::string& name) {
  iconv_t opened = ::iconv_open("UTF-8", name.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    return nullptr;
  }
  return {opened, ::iconv_close};
}

}  // namespace

Status check_encoding(const std::string& name) {
  if (name.empty() || open_iconv(name)) {
    return {};
  }
  return Error{fmt::format("this machine knows no encoding `{}`; `iconv -l` lists those it does",
                           printable(name))};
}

TextConverter::TextConverter(Encoding encoding) : encoding_(std::move(encoding)) {
  if (const std::string name = to_lower(encoding_.name); name == "utf-8" || name == "utf8") {
    encoding_.name.clear();
  }
}

bool TextConverter::append(std::string& out, std::string_view bytes) {
  const std::size_t from = out.size();
  bool is_sound = true;
  if (has_begun_ && encoding_.name.empty()) {
    out += bytes;
  } else {
    held_ += bytes;
    if (!has_begun_ && (held_.size() >= kLongestMark || bytes.empty())) {
      read_mark();
    }
    is_sound = !has_begun_ || convert(out, bytes.empty());
  }
  mend_line_ends(out, from);
  return is_sound;
}

// iconv cannot copy its state, so in the few encodings that shift, a branch starts unshifted.
TextConverter TextConverter::branch() const {
  TextConverter copy = *this;
  copy.iconv_ = nullptr;
  return copy;
}

Error TextConverter::error_at(std::uint64_t line) const {
  if (const Status known = check_encoding(encoding_.name); !known) {
    return known.error();
  }
  const std::string fault = fmt::format(
      "line {} is not {}", line, encoding_.name.empty() ? "UTF-8" : printable(encoding_.name));
  if (has_mark_) {
    return {fault + ", although the file's byte order mark says so"};
  }
  return {fmt::format("{}; save the file as UTF-8, or name its encoding with {}{}", fault,
                      encoding_.setting,
                      encoding_.name.empty() ? ", such as windows-1252 or utf-16le" : "")};
}

void TextConverter::read_mark() {
  has_begun_ = true;
  for (const auto& [mark, name] : kByteOrderMarks) {
    if (held_.starts_with(mark)) {
      has_mark_ = true;
      encoding_.name = name;
      held_.erase(0, mark.size());
      return;
    }
  }
}

bool TextConverter::convert(std::string& out, bool at_end) {
  if (encoding_.name.empty()) {
    out += std::exchange(held_, {});
    return true;
  }
  iconv_ = iconv_ ? iconv_ : open_iconv(encoding_.name);
  if (!iconv_) {
    return false;
  }
  char* input = held_.data();
  std::size_t left = held_.size();
  int cause = E2BIG;
  // With no input, iconv gives up a last letter that it kept in case an accent followed.
  for (bool is_flushed = !at_end; cause == E2BIG || (cause == 0 && !is_flushed);) {
    is_flushed = is_flushed || left == 0;
    std::array<char, 4096> block{};
    char* output = block.data();
    std::size_t room = block.size();
    const std::size_t result =
        ::iconv(iconv_.get(), at_end && left == 0 ? nullptr : &input, &left, &output, &room);
    cause = result == static_cast<std::size_t>(-1) ? errno : 0;
    out.append(block.data(), output);
  }
  held_.erase(0, held_.size() - left);
  return cause == 0 || (cause == EINVAL && !at_end);  // The next piece completes a character.
}

void TextConverter::mend_line_ends(std::string& out, std::size_t from) {
  if (!after_return_ && out.find('\r', from) == std::string::npos) {
    return;
  }
  std::size_t kept = from;
  for (const char c : std::string_view(out).substr(from)) {
    if (!std::exchange(after_return_, c == '\r') || c != '\n') {
      out[kept++] = c == '\r' ? '\n' : c;
    }
  }
  out.resize(kept);
}

bool is_text_line(std::string_view line, std::uint64_t number) {
  return is_utf8(line) && (number > 2 || line.find('\0') == std::string_view::npos);
}

Result<std::string> decode_text(std::string_view bytes, const Encoding& encoding) {
  std::string text;
  TextConverter converter(encoding);
  if (!converter.append(text, bytes) || !converter.append(text, {})) {
    return converter.error_at(1 + std::ranges::count(text, '\n'));
  }
  std::uint64_t number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    if (!is_text_line(line, ++number)) {
      return converter.error_at(number);
    }
    rest.remove_prefix(line.size());
  }
  return text;
}

}  // namespace weir

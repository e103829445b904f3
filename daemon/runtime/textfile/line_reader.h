// Reads a file, a pipe or bytes in memory a line at a time, in memory that only the longest line
// decides. Lines come as a TextConverter leaves them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/encoding.h"
#include "base/result.h"

namespace weir::textfile {

class LineReader {
 public:
  struct Line {
    std::string_view text;  // Without its `\n`. Lasts until the next call.
    bool too_long = false;  // Then the text is lost.
  };

  // How far `ahead` can see in a pipe, whose bytes must be held until they are read again.
  static constexpr std::size_t kPipeSight = std::size_t{16} << 20U;

  // `-` is standard input. `before_read` is called whenever the reader may wait for more bytes.
  // One option names the encoding of all of a command's files, so it may not be meant for this
  // one: the file is read as UTF-8 up to the first line that is not, and from there in `fallback`.
  static Result<LineReader> open(const std::string& path, std::size_t max_line,
                                 Encoding fallback = {}, std::function<void()> before_read = {});
  // `bytes` must outlive the reader.
  explicit LineReader(std::string_view bytes, Encoding encoding = {});

  // From here on, a line that is not UTF-8 is a failure. Only a capture may hold other bytes.
  void require_text() { requires_text_ = true; }
  // Fails if the start of the file shows that it is not text in its encoding, and says what to do.
  Status check_start() const;

  // None at the end, and after a failure.
  std::optional<Line> next();
  // A second reader from this place on, which takes nothing from this one. Use it up before this
  // one reads again.
  LineReader ahead() const;

  const Status& status() const;
  std::size_t max_line() const { return max_line_; }
  std::uint64_t line_number() const { return line_number_; }  // Of the last line given, from 1.
  std::uint64_t bytes_read() const { return offset_; }
  std::optional<std::uint64_t> size() const;  // None for a pipe.

 private:
  class Bytes;

  LineReader(std::shared_ptr<Bytes> bytes, std::size_t max_line, Encoding encoding);

  std::string_view unread() const { return std::string_view(buffer_).substr(start_); }
  // The length of the next line, once it is all in the buffer or has proved too long.
  std::size_t buffer_line();
  // Whether the file starts like UTF-16 or UTF-32 with no mark.
  bool starts_with_zeros() const;
  void fall_back();

  std::shared_ptr<Bytes> bytes_;
  std::size_t max_line_;
  TextConverter converter_;
  std::optional<Encoding> fallback_;  // Until a line has needed it.
  std::string buffer_;
  std::size_t start_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t line_number_ = 0;
  bool looks_ahead_ = false;
  bool requires_text_ = false;
  bool ended_ = false;
};

}  // namespace weir::textfile

// The bytes of a file, to UTF-8 with `\n` line ends. A file is in the encoding that its byte order
// mark says, else in the one that the user names, else in UTF-8. Nothing is guessed, because code
// pages look alike: `цех/+` read as Windows-1252 is a valid filter that matches nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

namespace weir {

struct Encoding {
  std::string name;                         // As iconv knows it; empty if none was named.
  std::string_view setting = "--encoding";  // Where the user names it, for an error.
};

// Fails if this machine cannot convert from it.
Status check_encoding(const std::string& name);

// Drops a byte order mark, converts, and turns CRLF and CR into LF. UTF-8 passes unchecked, since a
// capture may hold binary payloads; `is_text_line` is the check.
class TextConverter {
 public:
  explicit TextConverter(Encoding encoding = {});

  // Takes a file in pieces of any size, and then an empty one. False at bytes that are not in its
  // encoding; `out` then ends just before them.
  [[nodiscard]] bool append(std::string& out, std::string_view bytes);
  // A converter that goes on from here, and leaves this one as it is.
  TextConverter branch() const;
  // Says that the line is not in the file's encoding, and what to do.
  Error error_at(std::uint64_t line) const;

 private:
  void read_mark();
  bool convert(std::string& out, bool at_end);
  void mend_line_ends(std::string& out, std::size_t from);

  Encoding encoding_;  // UTF-8 has the empty name.
  bool has_begun_ = false;
  bool has_mark_ = false;
  bool after_return_ = false;
  std::string held_;  // Bytes that cannot be converted yet.
  std::shared_ptr<void> iconv_;
};

// Whether a converted line is UTF-8. UTF-16 or UTF-32 with no mark can pass for that, but for the
// zeros that its first line end puts into one of the first two lines.
bool is_text_line(std::string_view line, std::uint64_t number);

// A whole file. An error names the line.
Result<std::string> decode_text(std::string_view bytes, const Encoding& encoding = {});

}  // namespace weir

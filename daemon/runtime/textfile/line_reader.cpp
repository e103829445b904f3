#include "textfile/line_reader.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <system_error>
#include <utility>

#include "base/text.h"
#include "codec/capture.h"
#include "os/descriptor.h"

namespace weir::textfile {
namespace {

constexpr std::size_t kReadBytes = 65'536;

Error system_error() { return {std::generic_category().message(errno)}; }

// The encodings that shift between alphabets have only ASCII's bytes, but among them an escape. A
// captured payload may have any bytes.
bool is_in_other_encoding(std::string_view line) {
  return line.find('\x1B') != std::string_view::npos ||
         (!is_utf8(line) && !codec::CaptureReader(DateOrder::kDayFirst).read(line));
}

}  // namespace

// What a reader shares with those that look ahead of it.
class LineReader::Bytes {
 public:
  explicit Bytes(std::string_view memory) : memory_(memory), size_(memory.size()) {}
  Bytes(int descriptor, std::function<void()> before_read)
      : descriptor_(descriptor), before_read_(std::move(before_read)) {
    struct stat facts{};
    if (::fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode)) {
      origin_ = ::lseek(descriptor, 0, SEEK_CUR);
      size_ = facts.st_size - origin_;
    }
  }

  // Some bytes from `offset` on, until the next call; none at the end. With `again`, the earlier
  // ones will be asked for again.
  std::string_view at(std::uint64_t offset, bool again) {
    if (!descriptor_.valid()) {
      return memory_.substr(static_cast<std::size_t>(offset), kReadBytes);
    }
    if (size_ || (!again && offset == held_from_ + held_.size())) {
      held_.clear();
      held_from_ = offset;
    }
    const auto skipped = static_cast<std::size_t>(offset - held_from_);
    if (skipped == held_.size() && skipped < kPipeSight) {
      read_more();
    }
    return std::string_view(held_).substr(skipped, kReadBytes);
  }

  const Status& status() const { return status_; }
  void fail(Error error) { status_ = status_ ? Status(std::move(error)) : status_; }
  std::optional<std::uint64_t> size() const { return size_; }

 private:
  void read_more() {
    if (before_read_) {
      before_read_();
    }
    const std::size_t held = held_.size();
    held_.resize(held + kReadBytes);
    ssize_t count = 0;
    do {
      count = size_ ? ::pread(descriptor_.fd(), &held_[held], kReadBytes,
                              origin_ + static_cast<off_t>(held_from_))
                    : ::read(descriptor_.fd(), &held_[held], kReadBytes);
    } while (count < 0 && errno == EINTR);
    if (count < 0) {
      status_ = system_error();
    }
    held_.resize(held + std::max<ssize_t>(count, 0));
  }

  std::string_view memory_;
  os::Descriptor descriptor_;
  std::function<void()> before_read_;
  off_t origin_ = 0;
  std::optional<std::uint64_t> size_;
  std::string held_;
  std::uint64_t held_from_ = 0;
  Status status_;
};

Result<LineReader> LineReader::open(const std::string& path, std::size_t max_line,
                                    Encoding fallback, std::function<void()> before_read) {
  const int descriptor =
      path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    return system_error();
  }
  LineReader lines(std::make_shared<Bytes>(descriptor, std::move(before_read)), max_line, {});
  if (fallback.name.empty() || lines.starts_with_zeros()) {
    lines.converter_ = TextConverter(std::move(fallback));
  } else {
    lines.fallback_ = std::move(fallback);
  }
  return lines;
}

LineReader::LineReader(std::string_view bytes, Encoding encoding)
    : LineReader(std::make_shared<Bytes>(bytes), std::numeric_limits<std::size_t>::max(),
                 std::move(encoding)) {}

LineReader::LineReader(std::shared_ptr<Bytes> bytes, std::size_t max_line, Encoding encoding)
    : bytes_(std::move(bytes)), max_line_(max_line), converter_(std::move(encoding)) {}

std::optional<LineReader::Line> LineReader::next() {
  std::size_t length = buffer_line();
  if (fallback_ && length <= max_line_ && is_in_other_encoding(unread().substr(0, length))) {
    fall_back();
    length = buffer_line();
  }
  if (unread().empty() || !status()) {
    return std::nullopt;
  }
  const bool too_long = length > max_line_;
  while (length == unread().size() && !ended_) {
    start_ = buffer_.size();
    length = buffer_line();
  }
  const std::string_view text = unread().substr(0, too_long ? 0 : length);
  start_ = std::min(start_ + length + 1, buffer_.size());
  ++line_number_;
  if (requires_text_ && !is_text_line(text, line_number_)) [[unlikely]] {
    bytes_->fail(converter_.error_at(line_number_));
    return std::nullopt;
  }
  return Line{text, too_long};
}

void LineReader::fall_back() {
  converter_ = TextConverter(*std::exchange(fallback_, std::nullopt));
  const std::string bytes(unread());
  buffer_.clear();
  start_ = 0;
  if (!converter_.append(buffer_, bytes) || (ended_ && !converter_.append(buffer_, {}))) {
    bytes_->fail(converter_.error_at(line_number_ + 1 + std::ranges::count(buffer_, '\n')));
    ended_ = true;
  }
}

// Such a file has a zero in its first line, or just after it.
bool LineReader::starts_with_zeros() const {
  LineReader lines = ahead();
  return lines.next().value_or(Line{}).text.find('\0') != std::string_view::npos ||
         lines.unread().starts_with('\0');
}

LineReader LineReader::ahead() const {
  LineReader copy = *this;
  copy.converter_ = converter_.branch();
  copy.looks_ahead_ = true;
  return copy;
}

const Status& LineReader::status() const { return bytes_->status(); }

std::optional<std::uint64_t> LineReader::size() const { return bytes_->size(); }

std::size_t LineReader::buffer_line() {
  std::size_t searched = 0;
  while (true) {
    const std::size_t end = unread().find('\n', searched);
    if (end != std::string_view::npos) {
      return end;
    }
    searched = unread().size();
    if (ended_ || searched > max_line_) {
      return searched;
    }
    buffer_.erase(0, std::exchange(start_, 0));
    const std::string_view more = bytes_->at(offset_, looks_ahead_);
    if (!converter_.append(buffer_, more)) {
      bytes_->fail(converter_.error_at(line_number_ + 1 + std::ranges::count(buffer_, '\n')));
    }
    offset_ += more.size();
    ended_ = more.empty() || !status();
  }
}

Status LineReader::check_start() const {
  LineReader lines = ahead();
  const std::string_view start = lines.next().value_or(Line{}).text;
  if (start.starts_with("PK\x03\x04") || start.starts_with("\xD0\xCF\x11\xE0")) {
    return Error{"it is a workbook or an archive; save the sheet as CSV, or unpack it"};
  }
  if (start.starts_with("\x1F\x8B") || start.starts_with("\x28\xB5\x2F\xFD")) {
    return Error{"it is compressed; unpack it"};
  }
  if (starts_with_zeros()) {
    return converter_.error_at(1);
  }
  return status();
}

}  // namespace weir::textfile

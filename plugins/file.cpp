// An output that appends each payload to a file, as one line.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <weir/plugin.hpp>

namespace {

class AppendedFile {
 public:
  explicit AppendedFile(const std::string& path)
      : path_(path),
        descriptor_(::open(path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666)) {
    require(descriptor_ >= 0, "cannot open ");
  }
  AppendedFile(const AppendedFile&) = delete;
  AppendedFile& operator=(const AppendedFile&) = delete;
  ~AppendedFile() { ::close(descriptor_); }

  // A pipe or a terminal has no size, and so never is.
  bool is_empty() const { return ::lseek(descriptor_, 0, SEEK_END) == 0; }

  // As after a full disk or a power cut.
  bool ends_within_line() const {
    char last = '\n';
    const off_t size = ::lseek(descriptor_, 0, SEEK_END);
    return size > 0 && ::pread(descriptor_, &last, 1, size - 1) == 1 && last != '\n';
  }

  void write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
      require(written >= 0 || errno == EINTR, "cannot write to ");
      bytes.remove_prefix(written > 0 ? static_cast<std::size_t>(written) : 0);
    }
  }

  // A pipe or a terminal has nothing to sync.
  void sync() const { require(::fdatasync(descriptor_) == 0 || errno == EINVAL, "cannot sync "); }

 private:
  void require(bool done, const char* failure) const {
    if (!done) {
      const std::error_code cause(errno, std::generic_category());
      throw std::system_error(cause, failure + path_);
    }
  }

  std::string path_;
  int descriptor_;
};

// All that some reader takes for the end of a line, each with its escape in a JSON string.
constexpr auto kLineBreaks = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\n", "\\n"},
    {"\r", "\\r"},
    {"\v", "\\u000b"},
    {"\f", "\\f"},
    {"\x1c", "\\u001c"},
    {"\x1d", "\\u001d"},
    {"\x1e", "\\u001e"},
    {"\xc2\x85", "\\u0085"},
    {"\xe2\x80\xa8", "\\u2028"},
    {"\xe2\x80\xa9", "\\u2029"},
});

// A payload may end its own line, as one written in a block of YAML does.
void append_line(std::string_view text, std::string& lines) {
  text.remove_suffix(text.ends_with('\n') ? 1 : 0);
  while (!text.empty()) {
    const auto plain =
        std::ranges::find_if(text, [](unsigned char byte) { return byte < 0x20 || byte > 0x7f; });
    lines.append(text.begin(), plain);
    text = {plain, text.end()};
    const auto found = std::ranges::find_if(
        kLineBreaks, [&](const auto& line_break) { return text.starts_with(line_break.first); });
    const auto [from, to] =
        found != kLineBreaks.end() ? *found : std::pair(text.substr(0, 1), text.substr(0, 1));
    lines += to;
    text.remove_prefix(from.size());
  }
  lines += '\n';
}

constexpr std::array<WeirOption, 4> kFileOptions{{{"path", WEIR_OPTION_PATH, WEIR_OPTION_REQUIRED},
                                                  {"sync", WEIR_OPTION_BOOLEAN},
                                                  {"header", WEIR_OPTION_TEXT},
                                                  {}}};

class FileOutput {
 public:
  static constexpr weir::About about{.name = "file",
                                     .help = "Appends each payload to a file, as one line",
                                     .options = kFileOptions.data()};

  explicit FileOutput(const WeirValue& options)
      : path_(weir::text_of(weir::member_of(options, "path"))),
        header_(weir::text_of(weir::member_of(options, "header"))) {
    const WeirValue sync = weir::member_of(options, "sync");
    sync_ = sync.type == WEIR_NULL || sync.as.integer != 0;
    const AppendedFile trial(path_);  // So that a wrong path shows before the first message.
  }

  // The file is opened each time, so it can be rotated or removed under a running daemon.
  void send(weir::Messages messages, std::size_t& /*sent*/) const {
    const AppendedFile file(path_);
    std::string lines = file.ends_within_line() ? "\n" : "";
    if (!header_.empty() && file.is_empty()) {
      append_line(header_, lines);
    }
    for (const WeirMessage* message : messages) {
      append_line({message->payload, message->payload_size}, lines);
    }
    file.write(lines);
    if (sync_) {
      file.sync();
    }
  }

 private:
  std::string path_;
  std::string header_;
  bool sync_ = true;
};

}  // namespace

WEIR_PLUGIN(WEIR_VERSION, FileOutput);

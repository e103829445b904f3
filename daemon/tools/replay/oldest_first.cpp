// Utilities export the newest row first.
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <system_error>
#include <utility>

#include "replay/timed_rows.h"

namespace weir::replay {
namespace {

// Last in, first out, in a temporary file. Each item is followed by its size.
class FileStack {
 public:
  bool empty() const { return end_ == 0; }

  // Both are false after a failure, whose cause is in `errno`.
  bool push(std::string_view item) {
    const std::uint64_t size = item.size();
    end_ += static_cast<off_t>(size + sizeof size);
    return file_ && std::fwrite(item.data(), 1, item.size(), file_.get()) == item.size() &&
           std::fwrite(&size, sizeof size, 1, file_.get()) == 1;
  }

  bool pop(std::string& item) {
    std::uint64_t size = 0;
    if (!take(&size, sizeof size)) {
      return false;
    }
    item.resize(static_cast<std::size_t>(size));
    return take(item.data(), item.size());
  }

 private:
  struct Closer {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  bool take(void* room, std::size_t size) {
    end_ -= static_cast<off_t>(size);
    return ::fseeko(file_.get(), end_, SEEK_SET) == 0 &&
           std::fread(room, 1, size, file_.get()) == size;
  }

  std::unique_ptr<std::FILE, Closer> file_{std::tmpfile()};
  off_t end_ = 0;
};

class OldestFirst final : public TimedRows {
 public:
  OldestFirst(std::unique_ptr<TimedRows> rows, bool is_pipe,
              std::function<void(std::string_view)> warn)
      : rows_(std::move(rows)), is_pipe_(is_pipe), warn_(std::move(warn)) {}

  Next next() override {
    scope_.emplace(arena_);
    while (!ended_ && (is_sampling_ || reversed_)) {
      Next read = rows_->next();
      if (!read) {
        return read;
      }
      ended_ = !*read;
      if (!hold(*read)) {
        return spool_flaw();
      }
    }
    if (reversed_ && !reversed_->empty()) {
      return reversed_->pop(given_) ? Next(TimedRow::unpack(given_, arena_)) : spool_flaw();
    }
    if (!sample_.empty()) {
      given_ = std::move(sample_.front());
      sample_.pop_front();
      return std::optional(TimedRow::unpack(given_, arena_));
    }
    return ended_ ? Next(std::nullopt) : rows_->next();
  }

 private:
  static constexpr int kSureLead = 16;
  static constexpr std::size_t kMostSampleBytes = std::size_t{4} << 20U;

  static textfile::Flaw spool_flaw() {
    return {"the newest row is first, and the rows cannot be turned round in a temporary file: " +
                std::generic_category().message(errno),
            true};
  }

  // Takes a row, or the end.
  bool hold(const std::optional<TimedRow>& timed) {
    if (reversed_) {
      return !timed || reversed_->push(timed->packed());
    }
    if (timed) {
      sample_bytes_ += sample_.emplace_back(timed->packed()).size();
    }
    if (timed && timed->time) {
      const Time before = last_.value_or(*timed->time);
      rises_ += *timed->time > before ? 1 : 0;
      falls_ += *timed->time < before ? 1 : 0;
      last_ = timed->time;
      repeats_ = repeats_ || timed->repeat > 0;
    }
    is_sampling_ = timed && sample_bytes_ < kMostSampleBytes && falls_ - rises_ < kSureLead &&
                   rises_ - falls_ < (is_pipe_ ? 1 : kSureLead);
    // Where the clocks go back, one fall is to be expected.
    return is_sampling_ || falls_ <= std::max(repeats_ ? 1 : 0, 2 * rises_) || turn_round();
  }

  bool turn_round() {
    warn_("the newest row is first, so the rows are replayed from the last one up");
    reversed_.emplace();
    for (; !sample_.empty(); sample_.pop_front()) {
      if (!reversed_->push(sample_.front())) {
        return false;
      }
    }
    return true;
  }

  std::unique_ptr<TimedRows> rows_;
  bool is_pipe_;
  std::function<void(std::string_view)> warn_;
  bool is_sampling_ = true;
  bool ended_ = false;
  std::deque<std::string> sample_;
  std::size_t sample_bytes_ = 0;
  std::optional<Time> last_;
  int rises_ = 0;
  int falls_ = 0;
  bool repeats_ = false;  // The sample has a row in a repeated hour.
  std::optional<FileStack> reversed_;
  std::string given_;
  Arena arena_;
  std::optional<Arena::Scope> scope_;
};

}  // namespace

std::unique_ptr<TimedRows> oldest_first(std::unique_ptr<TimedRows> rows, bool is_pipe,
                                        std::function<void(std::string_view)> warn) {
  return std::make_unique<OldestFirst>(std::move(rows), is_pipe, std::move(warn));
}

}  // namespace weir::replay

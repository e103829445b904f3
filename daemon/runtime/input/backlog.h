// The inputs that have been taken and not yet applied, in order.
//
// An engine that keeps up gets them from memory. Once it is behind by more than a small buffer,
// further inputs are only counted here, and it reads them back from the journal when their turn
// comes, so memory stays flat. What the journal could not take stays in memory.
//
// Nothing is ever dropped from it. As it nears its limit, `flow` asks the senders to wait: at three
// quarters they are read only for their answers to Weir's own requests, and at the limit not at
// all.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "base/mutex.h"
#include "base/result.h"
#include "mqtt/flow.h"
#include "store/journal.h"
#include "store/journal_reader.h"

namespace weir::input {

// Consecutive inputs.
struct InputSpan {
  store::Position first = 0;
  store::Position end = 0;
  Time time = 0;            // Steady, of the first.
  std::uint64_t bytes = 0;  // As the journal stores them.

  bool empty() const { return first == end; }
  void add(const store::JournalRecord& record);
};

class Backlog {
 public:
  // The limit for inputs that only memory holds.
  static constexpr std::uint64_t kMemoryLimit = std::uint64_t{16} << 20;

  struct Entry {
    store::JournalRecord record;
    bool journalled = false;
    bool unacknowledged = false;  // A message that its sender does not keep, as at QoS 0.
    bool awaited = true;          // Whether the engine must be woken for it.
    // A short message for the pipelines, or a delivery mark. Unlike a reload, a table or a command,
    // it does not visit every key.
    bool is_light = false;
  };

  Backlog(store::FileSystem& files, std::string state_folder, store::Journal& journal);

  // Any thread, but only one `add` at a time.

  // Sets the limit for inputs that the journal holds.
  void set_limit(std::uint64_t limit);
  // Returns whether the engine has to be woken.
  bool add(const Entry& entry);
  // Inputs that an earlier run left in the journal.
  void add(const InputSpan& span);

  mqtt::Flow flow() const { return flow_.load(std::memory_order_relaxed); }
  // Unacknowledged messages cannot be made to wait, so they get a share of the limit, and no more.
  bool has_room_for_unacknowledged() const;
  std::uint64_t bytes() const;

  // The rest is for the engine's thread.

  // The body is valid until the next call. Nothing if no input waits, or if `is_unreadable`.
  // With `only_light`, also nothing if it or one near it is not light, or only the journal has it.
  std::optional<store::JournalRecord> next(bool only_light = false);
  // Frees the room of the inputs that `next` has given, and lets the journal trim them.
  void release();
  // Whether `next` has given every input.
  bool empty() const;
  // The steady time of the oldest input that waits, or of the one just before it.
  Time front_time() const;

  // Whether the journal failed to give the next input back. `next` tries again.
  bool is_unreadable() const { return unreadable_; }
  // Goes on at the first input that can be read. Returns how many are lost.
  std::uint64_t skip_unreadable();

  // At a stop: adds to the journal's folder the inputs that only memory holds.
  Status save_unjournalled();

 private:
  enum class Place : std::uint8_t { kBoth, kJournal, kMemory };

  struct Part {
    InputSpan span;
    Place place = Place::kBoth;
    bool is_light = false;  // All of its inputs.
    std::uint64_t unacknowledged_bytes = 0;
    std::string packed;  // The records, unless only the journal has them.
  };

  void pin_if_first(store::Position position) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void close_last_part() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void update_flow() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool take_part();
  void release_locked() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::optional<store::JournalRecord> read_back();
  Status save(const Part& part, std::size_t offset);

  store::FileSystem& files_;
  const std::string state_folder_;
  store::Journal& journal_;
  std::atomic<mqtt::Flow> flow_ = mqtt::Flow::kOpen;

  mutable Mutex mutex_;
  std::uint64_t limit_ ABSL_GUARDED_BY(mutex_) = 0;
  std::deque<Part> closed_ ABSL_GUARDED_BY(mutex_);
  Part last_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t journalled_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::uint64_t unjournalled_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::uint64_t unacknowledged_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  bool engine_woken_ ABSL_GUARDED_BY(mutex_) = false;

  Part current_;  // Its span begins at the next input, and counts the bytes not yet released.
  std::size_t offset_ = 0;
  std::uint64_t given_bytes_ = 0;
  std::optional<store::JournalReader> reader_;
  bool unreadable_ = false;
};

}  // namespace weir::input
